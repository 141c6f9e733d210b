package buyer_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/pin"
)

func (w *world) receipts() []string {
	files, err := filepath.Glob(filepath.Join(w.home, "evidence", "sandbox", "receipts", "*.json"))
	w.must(err)
	return files
}

func TestRow50CrashAtEachStep(t *testing.T) {
	for _, builder := range []buyer.Builder{buyer.BuildGecko, buyer.BuildLocal} {
		for _, step := range []buyer.StepName{"menu", "pin", "prepare", "check", "sign", "verify", "send", "submit", "receipt"} {
			t.Run(string(builder)+"/"+string(step), func(t *testing.T) {
				w := newWorld(t)
				config, req := buyer.Config{PrepareWith: builder}, one("a")
				doomed := config
				if req.Progress = crashAfter(step); step == "send" {
					doomed.Chain = crashesOnSend{w.node()}
				}
				if !crashable(func() { _, _ = w.open(doomed).Buy(t.Context(), req) }) {
					t.Fatal("the step was never reached")
				}
				w.must(w.Advance(1)) // new bytes would be another transaction
				w.buy(config, one("a"), buyer.Landed)
				w.accounts(espresso, 0)
				if files := w.receipts(); len(files) != 1 {
					t.Errorf("receipts: %v", files)
				}
			})
		}
	}
}

func TestEachStepIsDurableBeforeTheNext(t *testing.T) {
	w := newWorld(t)
	observer := w.open(buyer.Config{})
	node := w.node(fault.On(fault.Payments(), fault.Before(func(fault.Call) {
		if o, err := observer.Lookup("a"); err != nil || o.Signature == nil {
			t.Errorf("bytes left before the journal had them: %v", err)
		}
	})))
	w.buy(buyer.Config{Chain: node, Preparer: preparerFunc(func(ctx context.Context, p pin.Pin) ([]byte, error) {
		o, err := observer.Lookup("a")
		w.must(err)
		if _, err := os.Stat(filepath.Join(w.home, "evidence", "sandbox", *o.IntentPath)); err != nil || o.Pin.Digest != p.Digest() {
			t.Errorf("the preparer was asked before the pin was on disk: %v", err)
		}
		return w.honest(ctx, p)
	})}, one("a"), buyer.Landed)
}

func TestResumeClosesAnUnsignedOrphan(t *testing.T) {
	w := newWorld(t)
	req := one("a")
	req.Progress = crashAfter(buyer.StepSign)
	crashable(func() { _, _ = w.open(buyer.Config{}).Buy(t.Context(), req) })
	w.accounts(0, espresso)
	if o := w.resume(buyer.Config{}, buyer.Unavailable); o.Sent {
		t.Error("an unsigned attempt counts as sent")
	}
	w.accounts(0, 0)
}

func TestResumeWritesLostFiles(t *testing.T) {
	w := newWorld(t)
	w.buy(buyer.Config{}, one("a"), buyer.Landed)
	want, err := os.ReadFile(w.receipts()[0])
	w.must(errors.Join(err, os.Remove(w.receipts()[0])))
	_, err = w.open(buyer.Config{}).Resume(t.Context(), nil)
	w.must(err)
	if got, err := os.ReadFile(w.receipts()[0]); err != nil || string(got) != string(want) {
		t.Errorf("the receipt came back as %s, %v", got, err)
	}
}

func TestExpiryNeedsProof(t *testing.T) {
	statuses := fault.Method("getSignatureStatuses")
	pruned := fault.On(listings, fault.Result("[]"))
	noSend := fault.On(fault.Payments(), fault.Swallow())
	for name, test := range map[string]struct {
		blocks     uint64
		sameLands  bool // another request buys the same, which its line must explain
		node       []fault.NodeFault
		hasWitness bool
		witness    []fault.NodeFault
		want       buyer.Kind
	}{
		"inside the margin":             {blocks: 170, want: buyer.Pending},
		"an absurd height":              {blocks: 5, node: []fault.NodeFault{fault.On(fault.Method("getEpochInfo"), fault.Set("blockHeight", "99999999999"))}, want: buyer.Pending},
		"recent":                        {blocks: 190, sameLands: true, want: buyer.Expired},
		"recent, but the node lags":     {blocks: 190, node: []fault.NodeFault{fault.On(statuses, testkit.OldSlot(100))}, want: buyer.Pending},
		"recent, but the witness fails": {blocks: 190, hasWitness: true, witness: []fault.NodeFault{fault.Unavailable()}, want: buyer.Pending},
		"old, and the store agrees":     {blocks: 400, want: buyer.Expired},
		"old, with no witness":          {blocks: 400, sameLands: true, want: buyer.Expired},
		"old, and a node agrees":        {blocks: 400, sameLands: true, hasWitness: true, want: buyer.Expired},
		"old, and history is pruned":    {blocks: 400, node: []fault.NodeFault{pruned}, want: buyer.Pending},
		"pruned, and two others agree":  {blocks: 400, node: []fault.NodeFault{pruned}, hasWitness: true, want: buyer.Expired},
		"old, and the witness is pruned": {
			blocks: 400, sameLands: true, hasWitness: true, witness: []fault.NodeFault{pruned}, want: buyer.Expired,
		},
		"old, and history is off": {blocks: 400, node: []fault.NodeFault{fault.On(statuses, fault.RPCError(-32011, "no history"))}, want: buyer.Pending},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.strand(buyer.Config{}, one("a"))
			w.must(w.Advance(test.blocks))
			var paid uint64
			if test.sameLands {
				w.holding("a", func() { w.buy(buyer.Config{}, one("same"), buyer.Landed) })
				paid = espresso
			}
			config := buyer.Config{Chain: w.node(append(test.node, noSend)...)}
			if test.hasWitness {
				config.Witness = w.node(test.witness...)
			}
			if w.resume(config, test.want); test.want == buyer.Pending {
				w.accounts(paid, espresso)
				return
			}
			w.accounts(paid, 0)
			w.buy(buyer.Config{}, one("a"), buyer.Landed)
			w.accounts(paid+espresso, 0)
		})
	}
}

func TestAWitnessSuppliesALostLanding(t *testing.T) {
	w := newWorld(t)
	crashable(func() { _, _ = w.open(buyer.Config{Chain: crashesOnSend{w.node()}}).Buy(t.Context(), one("a")) })
	forgetful := w.node(losing(w.newest()))
	for range 2 { // while its null is recent, and after
		w.must(w.Advance(200))
		w.resume(buyer.Config{Chain: forgetful}, buyer.Pending)
	}
	w.resume(buyer.Config{Chain: forgetful, Witness: w.node()}, buyer.Landed)
	w.accounts(espresso, 0)
}

func TestAWitnessSuppliesALostRecord(t *testing.T) {
	w := newWorld(t)
	forgetful := w.node(fault.On(fault.Method("getTransaction"), testkit.NullResult()))
	w.buy(buyer.Config{Chain: forgetful, Witness: w.node()}, one("a"), buyer.Landed)
}

func TestASlowCheckDoesNotVouchForThePrice(t *testing.T) {
	w := newWorld(t)
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	slow := w.node(fault.On(fault.Method("isBlockhashValid"), testkit.Delay(2100*time.Millisecond)))
	o, err := w.open(buyer.Config{
		Chain: impatient{slow, giveUp, new(atomic.Int32), 3}, Signer: w.beforeSigning(func() { w.reprice(500 * espresso) }),
	}).Buy(ctx, one("a"))
	w.must(err)
	w.expect(o, buyer.Pending)
	w.accounts(0, espresso)
}

func TestResumeHoldsBytesWhileThePriceDiffers(t *testing.T) {
	w := newWorld(t)
	w.strand(buyer.Config{}, one("a"))
	w.reprice(sandbox.StartTokenRaw)
	if o := w.resume(buyer.Config{}, buyer.Pending); !strings.Contains(o.Detail, "the price is now 1000000000, not 1000000") {
		t.Errorf("detail: %s", o.Detail)
	}
	w.accounts(0, espresso)
	w.reprice(espresso)
	w.resume(buyer.Config{}, buyer.Landed)
}

func TestAbandon(t *testing.T) {
	w := newWorld(t)
	w.configure("daily_raw = 1000000")
	w.strand(buyer.Config{}, one("a"))
	b := w.open(buyer.Config{})
	if o, err := b.Abandon("a"); err != nil || !o.Abandoned {
		t.Fatalf("%+v, %v", o, err)
	}
	w.refuse(buyer.Config{}, one("a"), `request: asked "a", found an abandoned purchase`)
	w.refuse(buyer.Config{}, one("b"), "budget: asked at most 0, found 1000000")
	for _, id := range []string{"a", "b", "c"} {
		if _, err := b.Abandon(id); err == nil {
			t.Errorf("%s is not pending, and was abandoned", id)
		}
	}
}

func TestAnInterruptBeforeSigningSignsNothing(t *testing.T) {
	w := newWorld(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	req := one("a")
	req.OnStep = func(s buyer.Step) {
		if s.Name == buyer.StepCheck {
			interrupt()
		}
	}
	o, err := w.open(buyer.Config{}).Buy(ctx, req)
	w.must(err)
	if w.expect(o, buyer.Unavailable); o.Sent || o.Signed || !strings.HasPrefix(o.Detail, "interrupted") {
		t.Errorf("signed %v, sent %v: %s", o.Signed, o.Sent, o.Detail)
	}
	w.accounts(0, 0)
}

func TestRow54JournalLostMidPurchase(t *testing.T) {
	for name, damage := range map[string]func(path string) error{
		"deleted": os.Remove,
		"emptied": func(path string) error { return os.Truncate(path, 0) },
		"cut":     func(path string) error { return os.Truncate(path, 16<<10) },
	} {
		t.Run(name+" before the commit", func(t *testing.T) {
			w := newWorld(t)
			b := w.open(buyer.Config{Signer: w.beforeSigning(func() { w.must(damage(filepath.Join(w.home, "journal.db"))) })})
			for range 2 { // and it is no fresh start the next time
				if _, err := b.Buy(t.Context(), one("a")); !errors.Is(err, buyer.ErrJournal) || w.paid() != 0 {
					t.Errorf("paid %d, error %v", w.paid(), err)
				}
			}
		})
		t.Run(name+" after the commit", func(t *testing.T) {
			w := newWorld(t)
			node := w.node(fault.On(fault.Payments().Nth(1), fault.Before(func(fault.Call) {
				w.must(damage(filepath.Join(w.home, "journal.db")))
			})))
			if o := w.buy(buyer.Config{Chain: node}, one("a"), buyer.Pending); o.Signature == nil || !strings.Contains(o.Detail, "journal is damaged") {
				t.Errorf("signature %v: %s", o.Signature, o.Detail)
			}
		})
	}
}
