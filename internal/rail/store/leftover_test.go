package store_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/verify"
)

const pastExpiry = 250 // blocks

// leaveGuard ends the purchase a as failed, with a signer that will not revoke its guard.
func (w *world) leaveGuard() fault.Merchant {
	w.t.Helper()
	m := w.merchant()
	w.node(w.inFlight(func() error { return m.Reprice("Espresso", price+1) }))
	w.config.Signer = editedKey{wallet.FromPrivate(w.BuyerKey()), verify.ForRevoke, func([]byte) ([]byte, error) {
		return nil, errors.New("the signer is away")
	}}
	w.want(w.buy(buyer.Request{ID: "a"}), buyer.Failed, "its guard may still limit", "the signer is away")
	w.config.Signer = nil
	w.node()
	w.wantLanded("guard purchase")
	return m
}

func (w *world) resume() (outcomes []buyer.Outcome, notes string) {
	w.t.Helper()
	outcomes, err := w.open().Resume(w.t.Context(), func(note buyer.Note) { notes += note.String() + "\n" })
	check(w.t, err)
	return outcomes, notes
}

func TestWhatALowerPriceLeavesIsRevokedOnceItIsFinal(t *testing.T) {
	w := newWorld(t, sandbox.Profile{FinalityGap: 32})
	m := w.merchant()
	check(t, w.Advance(33))
	var early []string
	sealOnceConfirmed := func(note buyer.Note) {
		if strings.HasPrefix(note.Text, "confirmed") {
			early = w.landed()
			_ = w.Advance(33)
		}
	}
	w.node(w.inFlight(func() error { return m.Reprice("Espresso", price/4) }))
	o := w.buy(buyer.Request{Progress: buyer.Progress{OnNote: sealOnceConfirmed}})
	w.want(o, buyer.Mismatch, `"revoke":"`, `"fee_lamports":15000`)
	w.wantLeft(sandbox.StartTokenRaw - price/4)
	if len(early) != 2 {
		t.Errorf("before the purchase was final, the chain had %q", early)
	}
}

// A purchase that only failed its preflight can still land, and a Revoke would let it overcharge.
func TestAGuardStaysUntilItsPurchaseIsDead(t *testing.T) {
	w := newWorld(t, sandbox.Profile{})
	m := w.merchant()
	reprice := fault.On(fault.Payments().Nth(1), fault.Before(func(fault.Call) { _ = m.Reprice("Espresso", 500*price) }))
	w.want(w.briefly(buyer.Request{ID: "a"}, reprice), buyer.Pending)
	_, err := w.open().Abandon("a")
	check(t, err)
	w.resume()
	check(t, m.List("Tea", 7))
	w.want(w.briefly(buyer.Request{Ask: "one tea"}), buyer.Unavailable, "still in flight", `"signed":false`)
	w.wantLanded("guard")

	check(t, w.Advance(pastExpiry))
	w.resume()
	w.wantLanded("guard revoke")
	w.wantLeft(sandbox.StartTokenRaw)
}

func TestAnExpiredPurchaseHasItsGuardRevoked(t *testing.T) {
	for name, settle := range map[string]func(*world) buyer.Outcome{
		"by its own id": func(w *world) buyer.Outcome { return w.buy(buyer.Request{ID: "a"}) },
		"by resume":     func(w *world) buyer.Outcome { outcomes, _ := w.resume(); return outcomes[0] },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, sandbox.Profile{})
			w.strand()
			check(t, w.Advance(pastExpiry))
			w.want(settle(w), buyer.Expired, `"revoke":"`, `"fee_lamports":10000`)
			w.wantLanded("guard revoke")
		})
	}
}

func TestAGuardThatNeverLandedNeedsNoRevoke(t *testing.T) {
	w := newWorld(t, sandbox.Profile{})
	w.want(w.interrupt(buyer.Request{ID: "a"}, fault.Guards()), buyer.Pending)
	check(t, w.Advance(pastExpiry))
	w.want(w.buy(buyer.Request{ID: "a"}), buyer.Expired, `"fee_lamports":0`)
	w.want(w.buy(buyer.Request{ID: "a"}), buyer.Landed)
	w.wantLanded("guard purchase")
}

func TestALeftOverGuardIsRevoked(t *testing.T) {
	for name, test := range map[string]struct {
		next func(*world, fault.Merchant)
		then string
	}{
		"by resume": {func(w *world, _ fault.Merchant) {
			if _, notes := w.resume(); !strings.Contains(notes, "revoked") {
				w.t.Errorf("resume said %q", notes)
			}
		}, ""},
		"before a dearer purchase, which Gecko cannot simulate": {func(w *world, _ fault.Merchant) {
			w.want(w.buy(buyer.Request{}), buyer.Landed)
		}, " guard purchase"},
		"before the id's next attempt": {func(w *world, m fault.Merchant) {
			check(w.t, m.Reprice("Espresso", price))
			w.want(w.buy(buyer.Request{ID: "a"}), buyer.Landed, `"attempt":2`)
		}, " guard purchase"},
		"before a small transfer": {func(w *world, _ fault.Merchant) { w.payLink("0.1") }, " purchase"},
		"before a large transfer": {func(w *world, _ fault.Merchant) { w.payLink("1.5") }, " purchase"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, sandbox.Profile{})
			test.next(w, w.leaveGuard())
			w.wantLanded("guard purchase revoke" + test.then)
			first, err := journal.New(w.config.Home).At(t.Context(), 1)
			check(t, err)
			if first.Revoke == nil || first.Hold() != payment.HoldNone || first.FeeLamports() != 15_000 || w.tokens().Delegate != nil {
				t.Errorf("the journal has %+v", first.Milestones)
			}
		})
	}
}

func (w *world) payLink(amount string) {
	w.t.Helper()
	check(w.t, w.SetBalance(program.ClassAuthority, program.ClassMint, 0))
	w.config.Budget = "2"
	link := fmt.Sprintf("solana:%s?amount=%s&spl-token=%s", program.ClassAuthority, amount, program.ClassMint)
	o, err := w.open().Pay(w.t.Context(), buyer.PayRequest{Link: link})
	check(w.t, err)
	w.want(o, buyer.Landed)
}

func TestNeitherARefusalNorADryRunRevokes(t *testing.T) {
	w := newWorld(t, sandbox.Profile{})
	w.leaveGuard()
	w.want(w.buy(buyer.Request{Ask: "two espressos"}), buyer.Refused, `"field":"quantity"`)
	w.want(w.buy(buyer.Request{DryRun: true}), buyer.Refused, "an allowance of 1000000", "buyer resume")
	w.wantLanded("guard purchase")
}

func TestResumeWithoutAKeySaysThatAGuardIsLeft(t *testing.T) {
	w := newWorld(t, sandbox.Profile{})
	w.leaveGuard()
	w.config.Keypair = w.config.Home + "/missing.json"
	if _, notes := w.resume(); !strings.Contains(notes, "its guard may still limit the token account to 1000000") {
		t.Errorf("resume said %q", notes)
	}
}

func TestARevokeLeavesAnotherDelegateAlone(t *testing.T) {
	w := newWorld(t, sandbox.Profile{})
	w.leaveGuard()
	w.approve(program.ClassAuthority, 7)
	w.resume()
	if w.tokens().DelegatedAmount != 7 || w.saved().Hold() != payment.HoldNone {
		t.Errorf("the allowance is %d, and the hold %q", w.tokens().DelegatedAmount, w.saved().Hold())
	}
}

// A Revoke that landed after the next guard would leave that purchase bare.
func TestNothingStartsWhileARevokeCanLand(t *testing.T) {
	w := newWorld(t, sandbox.Profile{})
	check(t, w.leaveGuard().Reprice("Espresso", price))
	lost := fault.On(testkit.Revokes(), fault.Swallow())
	w.want(w.briefly(buyer.Request{}, lost), buyer.Unavailable, "Revoke", `"signed":false`)
	first := w.saved().Revoke

	// Not even once the allowance is gone.
	owner := w.BuyerKey().PublicKey()
	w.approve(owner, 0)
	w.elsewhere(program.TransferChecked(program.ATA(owner, program.ClassMint), program.ClassMint, program.ATA(owner, program.ClassMint), owner, 0, 6))
	w.want(w.briefly(buyer.Request{}, lost), buyer.Unavailable, `"signed":false`)
	if w.saved().Revoke.Signature != first.Signature {
		t.Error("a second Revoke was signed while the first could land")
	}

	check(t, w.Advance(pastExpiry))
	w.want(w.buy(buyer.Request{}), buyer.Landed)
	w.wantLeft(sandbox.StartTokenRaw - price)
}

func TestAPendingPurchaseWithADeadBlockhashBlocksNobody(t *testing.T) {
	withEachPreparer(t, sandbox.Profile{}, func(t *testing.T, w *world) {
		w.strand()
		release, err := journal.New(w.config.Home).Claim(payment.Key{ID: "a"}) // as a stopped process has it
		check(t, err)
		defer release()
		w.want(w.briefly(buyer.Request{ID: "b"}), buyer.Unavailable, "still in flight", `"signed":false`)

		check(t, w.Advance(pastExpiry))
		w.want(w.buy(buyer.Request{ID: "b"}), buyer.Landed)
		w.wantLeft(sandbox.StartTokenRaw - price)
		if phase := w.saved().Phase(); phase != payment.PhaseReleased {
			t.Errorf("the first purchase is in phase %d", phase)
		}
	})
}

// loseHome leaves the purchase a pending under its guard, and goes on in an empty home.
func (w *world) loseHome() (purchase []byte) {
	w.t.Helper()
	w.strand()
	purchase = w.saved().Signed.Bytes
	w.config.Home = w.t.TempDir()
	return purchase
}

const pastGuardLife = 350 // slots

// Any payment would remove that guard, and the lost home's purchase would then land bare.
func TestNothingIsSignedWhileALostHomesPurchaseCanLand(t *testing.T) {
	withEachPreparer(t, sandbox.Profile{}, func(_ *testing.T, w *world) {
		preparer := w.config.PrepareWith
		w.config.PrepareWith = buyer.BuildGecko
		purchase := w.loseHome()
		w.config.PrepareWith = preparer
		for _, ask := range []string{"one espresso", "beans"} {
			w.want(w.briefly(buyer.Request{Ask: ask}), buyer.Unavailable, "guards a purchase that can land", `"signed":false`)
		}
		w.want(w.buy(buyer.Request{Ask: "one latte"}), buyer.Refused, `"field":"price_raw"`) // a refusal does not wait
		w.wantLanded("guard")

		landMeanwhile := func(note buyer.Note) {
			if strings.Contains(note.Text, "another home's purchase") {
				_, _ = w.Send(purchase, ledger.SendOptions{})
			}
		}
		w.want(w.buy(buyer.Request{Progress: buyer.Progress{OnNote: landMeanwhile}}), buyer.Landed)
		w.wantLeft(sandbox.StartTokenRaw - 2*price)
		w.want(w.buy(buyer.Request{ID: "a"}), buyer.Refused, "paid in")
	})
}

func TestAPaymentThatWaitedOutALostHomesGuardGetsANewBlockhash(t *testing.T) {
	w := newWorld(t, sandbox.Profile{})
	w.loseHome()
	expireMeanwhile := func(note buyer.Note) {
		if strings.Contains(note.Text, "another home's purchase") {
			_ = w.Advance(pastGuardLife)
		}
	}
	w.want(w.buy(buyer.Request{ID: "a", Progress: buyer.Progress{OnNote: expireMeanwhile}}), buyer.Landed)
	w.wantLeft(sandbox.StartTokenRaw - price)
}

func TestALostHomesGuardIsRevokedByThePaymentThatItStops(t *testing.T) {
	for name, test := range map[string]struct {
		pay  func(*world)
		then string
	}{
		"a purchase": {func(w *world) {
			w.want(w.buy(buyer.Request{Ask: "beans"}), buyer.Landed, `"fee_lamports":15000`, "has no record of limits")
		}, "guard purchase"},
		"a transfer": {func(w *world) { w.payLink("1.5") }, "purchase"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, sandbox.Profile{})
			w.loseHome()
			check(t, w.Advance(pastGuardLife))
			w.want(w.buy(buyer.Request{Ask: "beans", DryRun: true}), buyer.Refused, "an allowance of 1000000", "no dry run")
			w.want(w.buy(buyer.Request{Ask: "two bags of beans"}), buyer.Refused, `"field":"quantity"`)
			w.wantLanded("guard")
			test.pay(w)
			w.wantLanded("guard revoke " + test.then)
			w.wantLeft(sandbox.StartTokenRaw - 1_500_000)
		})
	}
}

func TestTheRevokeOfALostHomesGuardOutlivesItsAttempt(t *testing.T) {
	w := newWorld(t, sandbox.Profile{})
	w.approve(w.BuyerKey().PublicKey(), price)
	lost := fault.On(testkit.Revokes(), fault.Swallow())
	w.want(w.interrupt(buyer.Request{Ask: "beans", ID: "a"}, testkit.Revokes()), buyer.Unavailable, "Revoke")
	w.want(w.briefly(buyer.Request{}, lost), buyer.Unavailable, "Revoke", `"signed":false`)

	w.resume()
	if saved := w.saved(); saved.Hold() != payment.HoldNone || saved.FeeLamports() != 5000 {
		t.Errorf("the journal has %+v", saved.StrayRevoke)
	}
	w.want(w.buy(buyer.Request{Ask: "beans", ID: "a"}), buyer.Landed, `"fee_lamports":10000`)
	w.wantLanded("purchase revoke guard purchase") // the first is the test's own approval
}

func TestAnAbandonedPurchaseKeepsItsSignatureBackUntilItsGuardIsDecided(t *testing.T) {
	w := newWorld(t, sandbox.Profile{})
	w.want(w.interrupt(buyer.Request{ID: "a"}, fault.Guards()), buyer.Pending)
	_, err := w.open().Abandon("a")
	check(t, err)
	w.resume()
	asked, err := json.Marshal(w.calls.Calls())
	check(t, err)
	if strings.Contains(string(asked), w.saved().Signed.Signature.String()) {
		t.Error("the node was asked about the purchase, and so could send it")
	}
}
