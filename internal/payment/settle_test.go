package payment_test

import (
	"context"
	"strings"
	"testing"
	"time"

	. "github.com/pinbuy/pinbuy/internal/payment" //nolint:revive // The tests read as the rules do.
	"github.com/pinbuy/pinbuy/pin"
)

func TestSavedBytesAreDeliveredOnlyWhereAndWhileTheyCanLand(t *testing.T) {
	for name, test := range map[string]struct {
		change     func(*stage, Result)
		want       Phase
		deliveries int
	}{
		"not seen":            {func(*stage, Result) {}, PhaseLanded, 1},
		"lost again":          {func(s *stage, _ Result) { s.lost = true }, PhaseReleased, 3},
		"no status":           {func(s *stage, _ Result) { s.fail("node status", errDown) }, PhaseReleased, 3},
		"already landed":      {func(s *stage, r Result) { s.land(r.Signed.Signature) }, PhaseLanded, 0},
		"landed, no record":   {func(s *stage, r Result) { s.land(r.Signed.Signature); s.fail("node record", errDown) }, PhaseReleased, 0},
		"landed, no read":     {func(s *stage, r Result) { s.land(r.Signed.Signature); s.fail("node account", errDown) }, PhaseReleased, 0},
		"landed, no receipt":  {func(s *stage, r Result) { s.land(r.Signed.Signature); s.fail("reconcile", errDown) }, PhaseReleased, 0},
		"another cluster":     {func(s *stage, _ Result) { s.slot += 999; s.own.network = pin.Mainnet }, PhaseReleased, 0},
		"an unknown cluster":  {func(s *stage, _ Result) { s.fail("node cluster", errDown) }, PhaseReleased, 0},
		"no node":             {func(s *stage, _ Result) { s.fail("nodes", errDown) }, PhaseReleased, 0},
		"no rail":             {func(s *stage, _ Result) { s.fail("courier", errDown) }, PhaseReleased, 0},
		"expired":             {func(s *stage, _ Result) { s.slot += 999 }, PhaseExpired, 0},
		"expired, no status":  {func(s *stage, _ Result) { s.slot += 999; s.fail("node status", errDown) }, PhaseReleased, 0},
		"expired, no read":    {func(s *stage, _ Result) { s.slot += 999; s.fail("node account", errDown) }, PhaseReleased, 0},
		"expired, no horizon": {func(s *stage, _ Result) { s.slot += 999; s.lost = true; s.fail("node horizon", errDown) }, PhaseReleased, 3},
		"forgotten":           {func(s *stage, r Result) { s.land(r.Signed.Signature); s.slot += 999; s.own.forgetful = true }, PhaseReleased, 0},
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
		if r := s.pay("a", PhaseReleased); !strings.Contains(r.Gap, errRefused.Error()) {
			t.Error(r.Gap)
		}
		s.fail("node status", errDown)
		if r := s.pay("a", PhaseReleased); r.Gap != "timed out; down" {
			t.Error(r.Gap)
		}
	})
}

func TestASellersReplyIsSavedBeforeTheChainDecides(t *testing.T) {
	play(t, func(s *stage) {
		s.crash(s.request("a"), "node status")
		if reply := s.saved("a", PhaseReleased).Reply; reply.Status != 200 {
			t.Error(reply)
		}
	})
}

func TestTheWitnessOfTheSigningIsNotedAndHeard(t *testing.T) {
	play(t, func(s *stage) {
		s.witness = &toyNode{stage: s, host: "node", network: pin.Devnet}
		if r := s.pay("own witness", PhaseLanded); r.Signed.Witness != "" || len(r.Warnings) != 1 {
			t.Errorf("%q, %v", r.Signed.Witness, r.Warnings)
		}
		witness := &toyNode{stage: s, host: "witness", network: pin.Devnet}
		s.witness = witness
		s.fail("node record", errDown)
		s.pay("no record", PhaseLanded)
		clear(s.hooks)

		s.strand(s.request("lost"))
		s.land(s.strand(s.request("forgotten")).Signed.Signature)
		s.slot, s.balance, s.own.forgetful, s.witness = s.slot+999, s.balance+price, true, nil
		start := time.Now()
		if s.resume(PhaseReleased, PhaseReleased); time.Since(start) > 0 {
			t.Error("it waited for what no wait could prove")
		}
		s.witness = witness
		s.pay("lost", PhaseExpired)
		s.pay("forgotten", PhaseLanded)
	})
}

func TestOnlyThisAccountsPaymentsExplainAFall(t *testing.T) {
	elsewhere := map[string]func(*Asked){
		"network": func(a *Asked) { a.Network = pin.Mainnet }, "wallet": func(a *Asked) { a.Buyer[0]++ }, "mint": func(a *Asked) { a.Mint[0]++ },
	}
	for name, change := range elsewhere {
		play(t, func(s *stage) {
			s.land(s.strand(s.request("a")).Signed.Signature)
			other, p := order, tea
			change(&other.Asked)
			p.Network, p.Buyer, p.Mint = other.Asked.Network, other.Asked.Buyer, other.Asked.Mint
			state, err := s.Journal.Apply(s.Context(), Key{ID: name},
				Opened{1, Key{ID: name}, other}, Pinned{1, p}, Reserved{Attempt: 1}, Released{Attempt: 1, Signed: signedAt(99, 1000, funds)})
			seen := saw("node", *state.Signed, "")
			seen.Genesis = p.Network.Genesis()
			if _, err2 := s.Journal.Apply(s.Context(), state.Key, Judge(Evidence{Payment: state, Node: seen})); err != nil || err2 != nil {
				t.Fatal(err, err2)
			}
			s.slot, s.own.forgetful = s.slot+999, true
			s.pay("a", PhaseReleased)
		})
	}
}

func TestOtherPaymentsExplainAFallWhetherOrNotTheyAreSettled(t *testing.T) {
	play(t, func(s *stage) {
		earlier, abandoned := s.strand(s.request("earlier")), s.strand(s.request("abandoned"))
		s.strand(s.request("lost"))
		s.land(earlier.Signed.Signature)
		s.pay("earlier", PhaseLanded)
		if _, err := s.Abandon(s.Context(), abandoned.State, noon); err != nil {
			t.Fatal(err)
		}
		s.land(abandoned.Signed.Signature)
		s.crash(s.request("later"), "node status")
		s.strand(s.request("lost too"))
		s.slot += 999
		s.once("node record", func() error { return errDown })
		s.pay("lost", PhaseExpired)
	})
}

func TestResumeGivesAnAbandonedPaymentItsReceiptAndNothingElse(t *testing.T) {
	play(t, func(s *stage) {
		s.permit.Limits = []Limit{{Budget{Network: tea.Network, Mint: tea.Mint}, 3 * price}}
		for _, id := range []string{"lands", "lost"} {
			if _, err := s.Abandon(s.Context(), s.strand(s.request(id)).State, noon); err != nil {
				t.Fatal(err)
			}
		}
		s.calls["deliver"] = 0
		s.resume()
		s.land(s.saved("lands", PhaseAbandoned).Signed.Signature)
		s.slot, s.own.forgetful = s.slot+999, true
		s.resume()
		s.witness = &toyNode{stage: s, host: "witness", network: pin.Devnet}
		s.resume(PhaseLanded)
		s.saved("lost", PhaseAbandoned)
		s.counted("deliver", 0)
		s.own.forgetful = false
		s.pay("third", PhaseLanded) // the one that landed counts once
		s.pay("fourth", PhaseClosed)
	})
}

func TestResumeClosesOnlyWhatNobodyHolds(t *testing.T) {
	play(t, func(s *stage) {
		s.pay("ended", PhaseLanded)
		s.crash(s.request("a"), "sign")
		release, _ := s.Journal.Claim(key)
		s.calls["files"] = 0
		s.resume(PhaseReserved)
		s.counted("files", 2)
		release()
		s.resume(PhaseClosed)
	})
}

// Behind one URL, one node may have forgotten what the next one knows.
func TestAPaymentNeverExplainsItsOwnFall(t *testing.T) {
	play(t, func(s *stage) {
		s.land(s.strand(s.request("a")).Signed.Signature)
		s.slot, s.own.forgetful = s.slot+999, true
		s.once("node account", func() error { s.own.forgetful = false; return nil })
		s.pay("a", PhaseReleased)
		s.pay("a", PhaseLanded)
	})
}

// A brokenJournal cannot list its attempts, or cannot save a verdict.
type brokenJournal struct {
	Journal
	lists bool
}

func (j brokenJournal) Each(ctx context.Context, visit func(State) bool) error {
	if j.lists {
		return j.Journal.Each(ctx, visit)
	}
	return errDown
}

func (j brokenJournal) Apply(ctx context.Context, key Key, events ...Event) (State, error) {
	if _, ends := events[len(events)-1].(Verdict); ends && j.lists {
		return State{}, errDown
	}
	return j.Journal.Apply(ctx, key, events...)
}

func TestNothingExpiresWithoutTheJournal(t *testing.T) {
	for _, lists := range []bool{true, false} {
		play(t, func(s *stage) {
			s.strand(s.request("a"))
			s.slot, s.Journal = s.slot+999, brokenJournal{s.Journal, lists}
			if r := s.pay("a", PhaseReleased); !strings.Contains(r.Gap, errDown.Error()) {
				t.Error(r.Gap)
			}
		})
	}
}
