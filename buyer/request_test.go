package buyer_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

func TestRow51RepeatedRequest(t *testing.T) {
	w := newWorld(t)
	first := w.buy(buyer.Config{}, one("a"), buyer.Landed)
	offline := w.node(fault.Unavailable())
	again := w.buy(buyer.Config{Chain: offline}, one("a"), buyer.Landed)
	if *again.Signature != *first.Signature || !again.Stored || first.Stored {
		t.Errorf("the repeat gave %s, stored %v; the first gave %s", again.Signature, again.Stored, first.Signature)
	}
	w.refuse(buyer.Config{}, buyer.Request{Ask: "one tip", ID: "a"}, `request: asked "one tip", found "one espresso"`)
	w.refuse(buyer.Config{}, buyer.Request{Ask: "one espresso", ID: "a", Table: 3}, `request: asked "table 3", found "table 0"`)
	w.buy(buyer.Config{}, one("a"), buyer.Landed) // the refusals left the id as it was
	w.accounts(espresso, 0)
}

func TestRow51CallersWithOneIDPayOnce(t *testing.T) {
	w := newWorld(t)
	var callers sync.WaitGroup
	for range 8 {
		b := w.open(buyer.Config{})
		callers.Go(func() {
			if o, err := b.Buy(t.Context(), one("a")); err != nil || o.Kind != buyer.Landed {
				t.Errorf("%s, %v", o.Kind, err)
			}
		})
	}
	callers.Wait()
	w.accounts(espresso, 0)
}

// signerHook runs a function between the check and the signature.
type signerHook struct {
	buyer.Signer
	before func()
}

func (s signerHook) Sign(ctx context.Context, c verify.Checked) ([]byte, error) {
	s.before()
	return s.Signer.Sign(ctx, c)
}

func (w *world) beforeSigning(hook func()) buyer.Signer {
	return signerHook{wallet.FromPrivate(w.BuyerKey()), sync.OnceFunc(hook)}
}

func TestTheCommitDecidesWhenClaimsFail(t *testing.T) {
	w := newWorld(t)
	var winner buyer.Outcome
	loser := w.buy(buyer.Config{Signer: w.beforeSigning(func() {
		if err := os.RemoveAll(filepath.Join(w.home, "claims")); errors.Join(err, os.RemoveAll(filepath.Join(w.home, "queue"))) != nil {
			t.Skip("this system cannot remove a held claim")
		}
		w.must(w.Advance(1))
		winner = w.buy(buyer.Config{}, one("a"), buyer.Landed)
	})}, one("a"), buyer.Landed)
	if *loser.Signature != *winner.Signature {
		t.Errorf("the loser reports %s, not the winner's %s", loser.Signature, winner.Signature)
	}
	w.accounts(espresso, 0)
}

func TestAHeldRequestIsPending(t *testing.T) {
	w := newWorld(t)
	w.buy(buyer.Config{Signer: w.beforeSigning(func() {
		ctx, giveUp := context.WithCancel(t.Context())
		req := one("a")
		req.OnNote = func(buyer.Note) { giveUp() }
		o, err := w.open(buyer.Config{}).Buy(ctx, req)
		w.must(err)
		w.expect(o, buyer.Pending)
		w.accounts(0, espresso) // and the journal is free while a purchase is in flight
	})}, one("a"), buyer.Landed)
}

func TestAnUnsignedEndMayBeTriedAgain(t *testing.T) {
	w := newWorld(t)
	w.buy(buyer.Config{Chain: w.node(fault.Unavailable())}, one("a"), buyer.Unavailable)
	w.buy(buyer.Config{}, buyer.Request{Ask: "one espresso", ID: "a", DryRun: true}, buyer.Checked)
	if o := w.buy(buyer.Config{}, one("a"), buyer.Landed); o.Attempt != 3 {
		t.Errorf("attempt %d, want 3", o.Attempt)
	}
	w.accounts(espresso, 0)
}

func TestWithNoIDAPendingTwinIsSettled(t *testing.T) {
	w := newWorld(t)
	first := w.strand(buyer.Config{}, one(""))
	w.must(w.Advance(1))
	w.buy(buyer.Config{}, buyer.Request{Ask: "one espresso", DryRun: true}, buyer.Checked)
	w.accounts(0, espresso)
	if o := w.buy(buyer.Config{}, buyer.Request{Ask: " One  espresso"}, buyer.Landed); o.ID != first.ID || *o.Signature != *first.Signature {
		t.Errorf("bought %s anew, and %s was pending", o.ID, first.ID)
	}
	w.accounts(espresso, 0)
	w.buy(buyer.Config{}, one(""), buyer.Landed)
	w.accounts(2*espresso, 0)
}

func TestRow52TwinsGetTheirOwnSignatures(t *testing.T) {
	w := newWorld(t)
	var same []byte // a preparer can repeat itself for as long as a blockhash lives
	repeating := preparerFunc(func(ctx context.Context, p pin.Pin) (_ []byte, err error) {
		if same == nil {
			same, err = w.honest(ctx, p)
		}
		return same, err
	})
	first := w.buy(buyer.Config{Preparer: repeating}, one("a"), buyer.Landed)
	req, waited := one("b"), false
	req.OnNote = func(note buyer.Note) {
		if strings.Contains(note.Text, "new blockhash") {
			waited, same = true, nil
		}
	}
	if second := w.buy(buyer.Config{Preparer: repeating}, req, buyer.Landed); !waited || *second.Signature == *first.Signature {
		t.Errorf("waited %v; signatures %s and %s", waited, first.Signature, second.Signature)
	}
	w.accounts(2*espresso, 0)
}

func TestIDsAreCheckedAndPrivate(t *testing.T) {
	w := newWorld(t)
	w.configure("[[agent]]\nname = 'ada'\nkeyid = 'solana:devnet:Dt8quRFWgTMrrDgVa4GGFRJWksncskbs1tpYAQHkEPwJ'\n")
	for _, id := range []string{"ada/a", "a b", "a\x1b", "..", strings.Repeat("a", 129)} {
		if o := w.buy(buyer.Config{}, one(id), buyer.Refused); o.Refusal.Field != pin.FieldRequest {
			t.Errorf("id %q: %v", id, o.Refusal)
		}
	}
	theirs := w.buy(buyer.Config{}, buyer.Request{Ask: "one espresso", ID: "a", Agent: "ada"}, buyer.Landed)
	b := w.open(buyer.Config{})
	if _, err := b.Lookup("a"); !errors.Is(err, buyer.ErrNotFound) || theirs.Pin.Requester != "ada" {
		t.Errorf("the operator's id a: %v; requester %q", err, theirs.Pin.Requester)
	}
	if o, err := b.Lookup("ada/a"); err != nil || fmt.Sprint(o.Signature) != fmt.Sprint(theirs.Signature) {
		t.Errorf("ada/a: %v, %v", o.Signature, err)
	}
	if _, err := b.Buy(t.Context(), buyer.Request{Ask: "one espresso", Agent: "eve"}); err == nil {
		t.Error("an unknown agent may buy")
	}
}

func TestAPreparerIsNeverSilentlyIgnored(t *testing.T) {
	w := newWorld(t)
	asked := false
	preparer := preparerFunc(func(ctx context.Context, p pin.Pin) ([]byte, error) { asked = true; return w.honest(ctx, p) })
	if _, err := buyer.Open(buyer.Config{Home: w.home, Preparer: preparer, PrepareWith: buyer.BuildLocal}); err == nil || !strings.Contains(err.Error(), "BuildLocal") {
		t.Error(err)
	}
	w.configure(`preparer = "local"`)
	if w.buy(buyer.Config{Preparer: preparer}, one("a"), buyer.Landed); !asked {
		t.Error("config.toml overruled the caller's Preparer")
	}
}
