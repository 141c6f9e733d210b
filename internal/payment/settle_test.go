package payment_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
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
				s.recount()
				s.resume(test.want)
				s.saved("a", test.want)
				s.counted("deliver", test.deliveries)
				s.counted("sign", 0)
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
		s.unhook()

		s.strand(s.request("lost"))
		s.land(s.strand(s.request("forgotten")).Signed.Signature)
		s.move(price)
		s.slot, s.own.forgetful, s.witness = s.slot+999, true, nil
		start := time.Now()
		if s.resume(payment.PhaseReleased, payment.PhaseReleased); time.Since(start) > 0 {
			t.Error("it waited for what no wait could prove")
		}
		s.witness = witness
		s.pay("lost", payment.PhaseExpired)
		s.pay("forgotten", payment.PhaseLanded)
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
		s.recount()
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
		s.recount()
		s.resume(payment.PhaseReserved)
		s.counted("files", 0)
		release()
		s.resume(payment.PhaseClosed)
	})
}

func TestFilesAreRepairedNewestFirstUntilALimitOrTheCallersEnd(t *testing.T) {
	play(t, func(s *stage) {
		for _, id := range []string{"a", "b", "c"} {
			s.pay(id, payment.PhaseLanded)
		}
		repair := func(ctx context.Context, limit, wantWritten int, wantAll bool) {
			s.recount()
			if all, err := s.RepairFiles(ctx, limit, nil); all != wantAll || err != nil {
				t.Errorf("with a limit of %d: all %v, %v", limit, all, err)
			}
			s.counted("files", wantWritten)
		}
		repair(s.Context(), 3, 3, true)
		repair(s.Context(), 2, 2, false)
		ctx, interrupt := context.WithCancel(s.Context())
		s.once("files", func() error { interrupt(); return errDown })
		repair(ctx, 3, 1, false)
	})
}

// A brokenJournal cannot list all its attempts, and may be unable to save a verdict.
type brokenJournal struct {
	payment.Journal
	saves bool
}

func (brokenJournal) Each(context.Context, func(payment.State) bool) error { return errDown }

func (j brokenJournal) Apply(ctx context.Context, key payment.Key, events ...payment.Event) (payment.State, error) {
	if _, ends := events[len(events)-1].(payment.Verdict); ends && !j.saves {
		return payment.State{}, errDown
	}
	return j.Journal.Apply(ctx, key, events...)
}

func TestAnExpiryMustBeSavedButReadsNoOtherRecord(t *testing.T) {
	play(t, func(s *stage) {
		s.strand(s.request("a"))
		whole := s.Journal
		s.slot, s.Journal = s.slot+999, brokenJournal{whole, false}
		if r := s.pay("a", payment.PhaseReleased); !strings.Contains(r.Gap, errDown.Error()) {
			t.Error(r.Gap)
		}
		s.Journal = brokenJournal{whole, true}
		s.resume(payment.PhaseExpired)
	})
}
