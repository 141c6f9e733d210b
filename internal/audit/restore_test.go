package audit

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
)

func (s *scene) open() *buyer.Buyer {
	b := must(buyer.Open(s.config))
	s.Cleanup(func() { _ = b.Close() })
	return b
}

func (s *scene) resume() (notes string) {
	must(s.open().Resume(s.Context(), func(note buyer.Note) { notes += note.Text + "\n" }))
	return notes
}

func TestAFolderThatCannotBeWrittenGetsIntoNoRecord(t *testing.T) {
	s := newScene(t, pin.Sandbox)
	dir := t.TempDir()
	s.write(filepath.Join(dir, "receipts"), "a file")
	for _, out := range []string{".", "receipts", "receipts/below", strings.Repeat("x", 300)} {
		s.config.Out = filepath.Join(dir, out)
		if _, err := s.open().Buy(t.Context(), buyer.Request{Ask: "one espresso"}); err == nil || !strings.Contains(err.Error(), "another folder with --out") {
			t.Errorf("%.20s: %v", out, err)
		}
	}
	if n := s.expect(t, "", "").Counts.Records; n != 0 || len(must(os.ReadDir(dir))) != 1 {
		t.Errorf("%d records, and %v", n, must(os.ReadDir(dir)))
	}
}

func TestResumeRestoresFilesThatTheirFolderWillNotTake(t *testing.T) {
	s := newScene(t, pin.Sandbox)
	s.config.Out = filepath.Join(t.TempDir(), "out")
	outcome, r := s.buy("one espresso")
	s.buy("two bags of beans")
	must(0, os.RemoveAll(s.config.Out))
	s.write(s.config.Out, "a file")
	s.expect(t, problemMissing, "`buyer resume` writes it")
	if first, second := s.resume(), s.resume(); strings.Count(first, "so they are in") != 2 || second != "" {
		t.Errorf("the first said %q, the second %q", first, second)
	}
	if n := s.expect(t, "", "").Counts.Files; n != 5 {
		t.Errorf("%d files", n)
	}
	if again, err := s.open().Buy(t.Context(), buyer.Request{Ask: "one espresso", ID: outcome.ID}); err != nil || again.Kind != buyer.Landed {
		t.Errorf("a paid id keeps its outcome: %+v, %v", again, err)
	}

	must(0, os.Remove(s.config.Out))
	if s.resume(); s.expect(t, "", "").Counts.Files != 10 {
		t.Error("the mended folder did not get its files")
	}

	// An earlier release wrote it there.
	r.Out = filepath.Join(t.TempDir(), "devnet")
	must(0, home.WriteEvidenceTo(r.Out, r))
	s.rewrite(r)
	s.config.Home = s.Settings.Home
	s.expect(t, problemMislabelled, "remove it")
	must(0, os.RemoveAll(r.Out))
	s.resume()
	s.expect(t, "", "")

	s.config.Out = filepath.Join(t.TempDir(), "Devnet")
	if o, _ := s.buy("beans"); o.Kind != buyer.Landed || len(o.Warnings) != 1 || !strings.Contains(o.Warnings[0], "pass a sandbox result off") {
		t.Errorf("a rehearsal into a folder named for a cluster: %+v", o)
	}
	s.expect(t, "", "")
}

func TestResumeWritesThePinOfAKilledPurchase(t *testing.T) {
	s := newScene(t, pin.Sandbox)
	_, r := s.buy("one espresso")
	key := payment.Key{ID: "killed"}
	must(journal.New(s.config.Home).Apply(t.Context(), key, payment.Opened{Attempt: 1, Key: key, Order: r.Order}, payment.Pinned{Attempt: 1, Pin: *r.Pin}))
	s.expect(t, "", "")
	s.resume()
	if n := s.expect(t, "", "").Counts.Files; n != 4 {
		t.Errorf("%d files", n)
	}
}

// withholding keeps a payment, but not its guard, from the chain, and then ends the wait.
type withholding struct {
	*chain.Client
	stop func()
}

func (w withholding) Send(ctx context.Context, signed []byte) error {
	if fault.IsGuard(signed) {
		return w.Client.Send(ctx, signed)
	}
	w.stop()
	return nil
}

func TestAnAbandonedPurchaseThatLandedIsCleanAfterResume(t *testing.T) {
	s := newScene(t, pin.Devnet)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	s.config.Chain = withholding{s.client, stop}
	b := s.open()
	must(b.Buy(ctx, buyer.Request{Ask: "one espresso", ID: "late"}))
	must(b.Abandon("late"))
	signed := must(journal.New(s.config.Home).Latest(t.Context(), payment.Key{ID: "late"})).Signed.Bytes
	must(s.box.Send(signed, ledger.SendOptions{}))

	s.expect(t, problemChain, "`buyer resume --devnet` gives it its receipt")
	s.config.Chain = nil
	s.resume()
	if n := s.expect(t, "", "").Counts; n.Confirmed != 1 || n.Files != 3 {
		t.Errorf("%+v", n)
	}
}
