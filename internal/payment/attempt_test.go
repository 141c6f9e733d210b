package payment_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
)

var errRefused = &pin.Refusal{Field: pin.FieldProduct}

func TestAnythingStopsAnAttemptBeforeItsRelease(t *testing.T) {
	for _, test := range []struct {
		at         string
		err        error
		want       payment.Kind // "" for an error of this machine
		recorded   bool
		signatures int
	}{
		{"key", errRefused, payment.Refused, false, 0},
		{"rail", errDown, "", false, 0},
		{"nodes", errDown, "", false, 0},
		{"folder", errDown, "", false, 0},
		{"screen", errRefused, payment.Refused, true, 0},
		{"pin", payment.Outage(errDown), payment.Unavailable, true, 0},
		{"pin", errDown, "", false, 0},
		{"files", errDown, "", true, 0},
		{"propose", &payment.Stop{Kind: "declined"}, "declined", true, 0},
		{"propose", &payment.Stop{Kind: payment.Refused, Contended: true}, payment.Refused, true, 0},
		{"permit", errRefused, payment.Refused, true, 0},
		{"permit", errDown, "", true, 0},
		{"sign", errDown, payment.Unavailable, true, 1},
		{"sign", errRefused, payment.Refused, true, 1},
		{"verify", errRefused, payment.Refused, true, 1},
	} {
		play(t, func(s *stage) {
			s.fail(test.at, test.err)
			r, err := s.try(s.request("a"))
			if (err != nil) != (test.want == "") || err == nil && (r.End.Kind != test.want || r.End.Discarded != (test.at == "verify")) {
				t.Errorf("%s fails with %v: %+v, %v", test.at, test.err, r.End, err)
			}
			s.saved("a", map[bool]payment.Phase{true: payment.PhaseClosed}[test.recorded])
			s.counted("sign", test.signatures)
			s.counted("deliver", 0)
			s.unhook()
			s.pay("a", payment.PhaseLanded)
		})
	}
}

func TestBytesCheckedAgainstAnotherPinAreNotSigned(t *testing.T) {
	play(t, func(s *stage) {
		s.checkedWith.Table++
		if _, err := s.try(s.request("a")); err == nil {
			t.Error("no error")
		}
		s.counted("sign", 0)
	})
}

func TestNothingIsSignedOverADailyTotalOrInADryRun(t *testing.T) {
	play(t, func(s *stage) {
		s.permit.Limits = []payment.DailyLimit{{payment.DailyScope{Network: tea.Network, Mint: tea.Mint}, 2*price - 1}}
		dry := s.request("dry")
		dry.DryRun = true
		if r := s.run(dry, payment.PhaseClosed); r.End.Kind != payment.Checked {
			t.Error(r.End)
		}
		s.pay("a", payment.PhaseLanded)
		for _, r := range []payment.Result{s.pay("b", payment.PhaseClosed), s.run(dry, payment.PhaseClosed)} {
			if r.End.Kind != payment.Refused || r.End.Mismatches[0].Field != pin.FieldBudget {
				t.Error(r.End)
			}
		}
		s.counted("sign", 1)
	})
}

func TestThePolicyCanStopBytesInTheirCommit(t *testing.T) {
	play(t, func(s *stage) {
		s.permit.Confirm = func(payment.Documents, payment.State) error { return errRefused }
		if r := s.pay("a", payment.PhaseClosed); !r.End.Discarded {
			t.Error(r.End)
		}
		s.counted("deliver", 0)
	})
}

func TestACallerWhoHasLeftGetsNoSignature(t *testing.T) {
	play(t, func(s *stage) {
		ctx, leave := context.WithCancel(s.Context())
		s.once("permit", func() error { leave(); return nil })
		if r, err := s.Pay(ctx, s.request("a")); err != nil || !strings.HasPrefix(r.End.Detail, "interrupted") {
			t.Error(r.End, err)
		}
		s.counted("sign", 0)
	})
}

func TestASlowSignerHasItsBlockhashTestedAgain(t *testing.T) {
	play(t, func(s *stage) {
		s.pay("quick", payment.PhaseLanded)
		s.counted("blockhash", 0)
		s.on("sign", func() error { time.Sleep(2 * time.Second); return nil })
		s.pay("slow", payment.PhaseLanded)
		s.once("verify", func() error { return errRefused })
		s.pay("slow and wrong", payment.PhaseClosed)
		s.once("blockhash", func() error { return errDown })
		s.pay("unanswered", payment.PhaseClosed)
		s.stale = true
		if r := s.pay("too slow", payment.PhaseClosed); r.End.Mismatches[0].Field != pin.FieldBlockhash || !r.End.Discarded {
			t.Error(r.End)
		}
		s.counted("deliver", 2)
	})
}

func TestAnAttemptThatWasClosedMeanwhileReleasesNothing(t *testing.T) {
	for _, at := range []string{"permit", "sign"} {
		play(t, func(s *stage) {
			s.once(at, func() error {
				_, err := s.Journal.Apply(s.Context(), key, payment.Closed{1, payment.End{Kind: payment.Unavailable}})
				return err
			})
			if r, err := s.try(s.request("a")); err != nil || r.Gap == "" {
				t.Errorf("%+v, %v", r, err)
			}
			s.counted("deliver", 0)
		})
	}
}

// A failingJournal reports an error for a release, which it may have saved all the same.
type failingJournal struct {
	payment.Journal
	saves bool
}

func (j failingJournal) Apply(ctx context.Context, key payment.Key, events ...payment.Event) (payment.State, error) {
	if _, releases := events[len(events)-1].(payment.Released); !releases {
		return j.Journal.Apply(ctx, key, events...)
	} else if j.saves {
		_, _ = j.Journal.Apply(ctx, key, events...)
	}
	return payment.State{}, errDown
}

func TestAFailedCommitIsPendingIfItReachedTheDisk(t *testing.T) {
	for saves, phase := range map[bool]payment.Phase{true: payment.PhaseReleased, false: payment.PhaseClosed} {
		play(t, func(s *stage) {
			s.Journal = failingJournal{s.Journal, saves}
			if r, err := s.try(s.request("a")); errors.Is(err, errDown) == saves || (r.Signed != nil) != saves {
				t.Errorf("%+v, %v", r, err)
			}
			s.saved("a", phase)
			s.counted("deliver", 0)
		})
	}
}

func TestIdenticalBytesWaitForANewBlockhash(t *testing.T) {
	play(t, func(s *stage) {
		s.pay("a", payment.PhaseLanded)
		s.nonce--
		s.pay("b", payment.PhaseLanded)
		s.on("propose", func() error { s.nonce = 1; return nil })
		s.pay("c", payment.PhaseClosed)
		s.counted("deliver", 2)
	})
}

func TestLockedBytesWaitForTheWallet(t *testing.T) {
	play(t, func(s *stage) {
		locked := func(id string) payment.Request {
			req := s.request(id)
			req.Exclusive = true
			return req
		}
		s.strand(s.request("a"))
		s.lost = true
		s.run(locked("b"), payment.PhaseClosed)
		s.counted("sign", 1)
		s.lost = false
		s.once("propose", func() error { return &payment.Stop{Kind: payment.Refused, Contended: true} })
		s.run(locked("b"), payment.PhaseLanded)
		s.saved("a", payment.PhaseLanded)

		s.recount()
		s.run(locked("c"), payment.PhaseLanded)
		s.counted("propose", 1)
		s.lost = true
		s.run(locked("e"), payment.PhaseReleased)
		s.lost = false
		s.recount()
		s.once("propose", func() error { s.run(locked("e"), payment.PhaseLanded); return nil })
		s.run(locked("d"), payment.PhaseLanded)
		s.counted("propose", 2) // d's balances were out of date, so it was checked again
	})
}

func TestAReadFromBeforeTheLastPaymentIsNotSignedOnceThatOneIsFinal(t *testing.T) {
	play(t, func(s *stage) {
		s.own.amend = statuses["confirmed"].amend
		s.pay("a", payment.PhaseReleased)
		s.recount()
		s.once("propose", func() error {
			s.own.amend, s.readLag = nil, 1
			s.pay("a", payment.PhaseLanded)
			s.once("propose", func() error { s.readLag = 0; return nil })
			return nil
		})
		locked := s.request("b")
		locked.Exclusive = true
		s.run(locked, payment.PhaseLanded)
		s.counted("propose", 2)
	})
}

func TestASlowProbeIsNoReasonToCheckAgain(t *testing.T) {
	play(t, func(s *stage) {
		s.witness = &toyNode{stage: s, host: "witness", network: pin.Devnet}
		s.on("witness cluster", func() error { time.Sleep(2 * time.Second); return nil })
		s.pay("a", payment.PhaseLanded)
		s.counted("propose", 1)
	})
}

func TestASlowLookBackIsFollowedByAFreshCheck(t *testing.T) {
	play(t, func(s *stage) {
		s.on("node listing", func() error { time.Sleep(5 * time.Second); return nil })
		s.pay("a", payment.PhaseLanded)
		s.counted("propose", 2)
		s.counted("sign", 1)
	})
}
