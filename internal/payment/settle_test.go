package payment_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
	//nolint:revive // The tests read as the rules do.
)

func TestSavedBytesAreDeliveredOnlyWhereAndWhileTheyCanLand(t *testing.T) {
	for name, test := range map[string]struct {
		change     func(*stage, payment.Result)
		want       payment.Phase
		deliveries int
	}{
		"not seen":            {func(*stage, payment.Result) {}, payment.PhaseLanded, 1},
		"lost again":          {func(s *stage, _ payment.Result) { s.lost = true }, payment.PhaseReleased, 3},
		"no status":           {func(s *stage, _ payment.Result) { s.fail("node status", errDown) }, payment.PhaseReleased, 3},
		"already landed":      {func(s *stage, r payment.Result) { s.land(r.Signed.Signature) }, payment.PhaseLanded, 0},
		"landed, no record":   {func(s *stage, r payment.Result) { s.land(r.Signed.Signature); s.fail("node record", errDown) }, payment.PhaseReleased, 0},
		"landed, no read":     {func(s *stage, r payment.Result) { s.land(r.Signed.Signature); s.fail("node account", errDown) }, payment.PhaseReleased, 0},
		"landed, no receipt":  {func(s *stage, r payment.Result) { s.land(r.Signed.Signature); s.fail("reconcile", errDown) }, payment.PhaseReleased, 0},
		"another cluster":     {func(s *stage, _ payment.Result) { s.slot += 999; s.own.network = pin.Mainnet }, payment.PhaseReleased, 0},
		"an unknown cluster":  {func(s *stage, _ payment.Result) { s.fail("node cluster", errDown) }, payment.PhaseReleased, 0},
		"no node":             {func(s *stage, _ payment.Result) { s.fail("nodes", errDown) }, payment.PhaseReleased, 0},
		"no rail":             {func(s *stage, _ payment.Result) { s.fail("courier", errDown) }, payment.PhaseReleased, 0},
		"expired":             {func(s *stage, _ payment.Result) { s.slot += 999 }, payment.PhaseExpired, 0},
		"expired, no status":  {func(s *stage, _ payment.Result) { s.slot += 999; s.fail("node status", errDown) }, payment.PhaseReleased, 0},
		"expired, no read":    {func(s *stage, _ payment.Result) { s.slot += 999; s.fail("node account", errDown) }, payment.PhaseReleased, 0},
		"expired, no horizon": {func(s *stage, _ payment.Result) { s.slot += 999; s.lost = true; s.fail("node horizon", errDown) }, payment.PhaseReleased, 3},
		"forgotten":           {func(s *stage, r payment.Result) { s.land(r.Signed.Signature); s.slot += 999; s.own.forgetful = true }, payment.PhaseReleased, 0},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(s *stage) {
				test.change(s, s.strand(s.request("a")))
				s.calls["deliver"] = 0
				s.resume(test.want)
				s.saved("a", test.want)
				s.counted("deliver", test.deliveries)
				s.counted("sign", 1)
			})
		})
	}
}

func TestAFailedDeliveryNeverHidesAFailedStatus(t *testing.T) {
	play(t, func(s *stage) {
		s.fail("deliver", errRefused)
		if r := s.pay("a", payment.PhaseReleased); !strings.Contains(r.Gap, errRefused.Error()) {
			t.Error(r.Gap)
		}
		s.fail("node status", errDown)
		if r := s.pay("a", payment.PhaseReleased); r.Gap != "timed out; down" {
			t.Error(r.Gap)
		}
	})
}

func TestASellersReplyIsSavedBeforeTheChainDecides(t *testing.T) {
	play(t, func(s *stage) {
		s.crash(s.request("a"), "node status")
		if reply := s.saved("a", payment.PhaseReleased).Reply; reply.Code != 200 {
			t.Error(reply)
		}
	})
}

func TestTheWitnessOfTheSigningIsNotedAndHeard(t *testing.T) {
	play(t, func(s *stage) {
		s.witness = &toyNode{stage: s, host: "node", network: pin.Devnet}
		if r := s.pay("own witness", payment.PhaseLanded); r.Signed.Witness != "" || len(r.Warnings) != 1 {
			t.Errorf("%q, %v", r.Signed.Witness, r.Warnings)
		}
		witness := &toyNode{stage: s, host: "witness", network: pin.Devnet}
		s.witness = witness
		s.fail("node record", errDown)
		s.pay("no record", payment.PhaseLanded)
		clear(s.hooks)

		s.strand(s.request("lost"))
		s.land(s.strand(s.request("forgotten")).Signed.Signature)
		s.slot, s.balance, s.own.forgetful, s.witness = s.slot+999, s.balance+price, true, nil
		start := time.Now()
		if s.resume(payment.PhaseReleased, payment.PhaseReleased); time.Since(start) > 0 {
			t.Error("it waited for what no wait could prove")
		}
		s.witness = witness
		s.pay("lost", payment.PhaseExpired)
		s.pay("forgotten", payment.PhaseLanded)
	})
}

func TestOnlyThisAccountsPaymentsExplainAFall(t *testing.T) {
	elsewhere := map[string]func(*payment.Asked){
		"network": func(a *payment.Asked) { a.Network = pin.Mainnet }, "wallet": func(a *payment.Asked) { a.Buyer[0]++ }, "mint": func(a *payment.Asked) { a.Mint[0]++ },
	}
	for name, change := range elsewhere {
		play(t, func(s *stage) {
			s.land(s.strand(s.request("a")).Signed.Signature)
			other, p := order, tea
			change(&other.Asked)
			p.Network, p.Buyer, p.Mint = other.Asked.Network, other.Asked.Buyer, other.Asked.Mint
			state, err := s.Journal.Apply(s.Context(), payment.Key{ID: name},
				payment.Opened{1, payment.Key{ID: name}, other}, payment.Pinned{1, p}, payment.Reserved{Attempt: 1}, payment.Released{Attempt: 1, Signed: signedAt(99, 1000, funds)})
			seen := saw("node", *state.Signed, "")
			seen.Genesis = p.Network.Genesis()
			if _, err2 := s.Journal.Apply(s.Context(), state.Key, payment.Judge(payment.Evidence{Payment: state, Node: seen})); err != nil || err2 != nil {
				t.Fatal(err, err2)
			}
			s.slot, s.own.forgetful = s.slot+999, true
			s.pay("a", payment.PhaseReleased)
		})
	}
}

func TestOtherPaymentsExplainAFallWhetherOrNotTheyAreSettled(t *testing.T) {
	play(t, func(s *stage) {
		earlier, abandoned := s.strand(s.request("earlier")), s.strand(s.request("abandoned"))
		s.strand(s.request("lost"))
		s.land(earlier.Signed.Signature)
		s.pay("earlier", payment.PhaseLanded)
		if _, err := s.Abandon(s.Context(), abandoned.State, noon); err != nil {
			t.Fatal(err)
		}
		s.land(abandoned.Signed.Signature)
		s.crash(s.request("later"), "node status")
		s.strand(s.request("lost too"))
		s.slot += 999
		s.once("node record", func() error { return errDown })
		s.pay("lost", payment.PhaseExpired)
	})
}

func TestResumeGivesAnAbandonedPaymentItsReceiptAndNothingElse(t *testing.T) {
	play(t, func(s *stage) {
		s.permit.Limits = []payment.DailyLimit{{payment.DailyScope{Network: tea.Network, Mint: tea.Mint}, 3 * price}}
		for _, id := range []string{"lands", "lost"} {
			if _, err := s.Abandon(s.Context(), s.strand(s.request(id)).State, noon); err != nil {
				t.Fatal(err)
			}
		}
		s.calls["deliver"] = 0
		s.resume()
		s.land(s.saved("lands", payment.PhaseAbandoned).Signed.Signature)
		s.slot, s.own.forgetful = s.slot+999, true
		s.resume()
		s.witness = &toyNode{stage: s, host: "witness", network: pin.Devnet}
		s.resume(payment.PhaseLanded)
		s.saved("lost", payment.PhaseAbandoned)
		s.counted("deliver", 0)
		s.own.forgetful = false
		s.pay("third", payment.PhaseLanded) // the one that landed counts once
		s.pay("fourth", payment.PhaseClosed)
	})
}

func TestResumeClosesOnlyWhatNobodyHolds(t *testing.T) {
	play(t, func(s *stage) {
		s.pay("ended", payment.PhaseLanded)
		s.crash(s.request("a"), "sign")
		release, _ := s.Journal.Claim(key)
		s.calls["files"] = 0
		s.resume(payment.PhaseReserved)
		s.counted("files", 2)
		release()
		s.resume(payment.PhaseClosed)
	})
}

// Behind one URL, one node may have forgotten what the next one knows.
func TestAPaymentNeverExplainsItsOwnFall(t *testing.T) {
	play(t, func(s *stage) {
		s.land(s.strand(s.request("a")).Signed.Signature)
		s.slot, s.own.forgetful = s.slot+999, true
		s.once("node account", func() error { s.own.forgetful = false; return nil })
		s.pay("a", payment.PhaseReleased)
		s.pay("a", payment.PhaseLanded)
	})
}

// A brokenJournal cannot list its attempts, or cannot save a verdict.
type brokenJournal struct {
	payment.Journal
	lists bool
}

func (j brokenJournal) Each(ctx context.Context, visit func(payment.State) bool) error {
	if j.lists {
		return j.Journal.Each(ctx, visit)
	}
	return errDown
}

func (j brokenJournal) Apply(ctx context.Context, key payment.Key, events ...payment.Event) (payment.State, error) {
	if _, ends := events[len(events)-1].(payment.Verdict); ends && j.lists {
		return payment.State{}, errDown
	}
	return j.Journal.Apply(ctx, key, events...)
}

func TestNothingExpiresWithoutTheJournal(t *testing.T) {
	for _, lists := range []bool{true, false} {
		play(t, func(s *stage) {
			s.strand(s.request("a"))
			s.slot, s.Journal = s.slot+999, brokenJournal{s.Journal, lists}
			if r := s.pay("a", payment.PhaseReleased); !strings.Contains(r.Gap, errDown.Error()) {
				t.Error(r.Gap)
			}
		})
	}
}
