package payment_test

import (
	"sync"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
)

func TestAnIDPaysOnceWhereverItsProcessDied(t *testing.T) {
	for _, at := range []string{"pin", "propose", "permit", "sign", "verify", "deliver", "node status", "reconcile"} {
		play(t, func(s *stage) {
			s.crash(s.request("a"), at)
			s.pay("a", payment.PhaseLanded)
			s.fail("key", errRefused)
			s.fail("rail", errDown)
			again := s.request("a")
			again.Asked.Ask, again.Asked.Buyer = " One  TEA!", [32]byte{}
			if r := s.run(again, payment.PhaseLanded); !r.Stored || s.balance != funds-price {
				t.Errorf("after a crash at %s: stored %v, balance %d", at, r.Stored, s.balance)
			}
		})
	}
}

func TestAnIDNamesOneRequestAndStaysAbandoned(t *testing.T) {
	play(t, func(s *stage) {
		refused := func(req payment.Request) {
			t.Helper()
			if r := s.run(req, payment.PhaseUnused); r.End.Mismatches[0].Field != pin.FieldRequest {
				t.Error(r.End)
			}
		}
		other := s.request("a")
		other.Asked.Ask = "two teas"
		pending := s.strand(s.request("a"))
		refused(other)
		release, _ := s.Journal.Claim(key)
		if _, err := s.Abandon(s.Context(), pending.State, noon); err == nil {
			t.Error("abandoned while another process settles it")
		}
		release()
		if _, err := s.Abandon(s.Context(), pending.State, noon); err != nil {
			t.Error(err)
		}
		refused(s.request("a"))
		s.counted("sign", 1)
	})
}

func TestARequestWithNoIDSettlesOnlyItsOwnRepeat(t *testing.T) {
	play(t, func(s *stage) {
		s.crash(s.request("unsigned"), "sign")
		first := s.strand(s.request(""))
		other, agents, dry := s.request(""), s.request(""), s.request("")
		other.Asked.Table, agents.Key.Agent, dry.DryRun = 1, "ada", true
		s.run(other, payment.PhaseLanded)
		s.run(agents, payment.PhaseLanded)
		s.run(dry, payment.PhaseClosed)
		s.pay("named", payment.PhaseLanded)
		s.saved(first.Key.ID, payment.PhaseReleased)
		if r := s.pay("", payment.PhaseLanded); r.Key != first.Key || first.Key.ID == "unsigned" {
			t.Errorf("%s, after %s", r.Key, first.Key)
		}
		if r := s.pay("", payment.PhaseLanded); r.Stored {
			t.Error("a request adopted one that had ended")
		}
	})
}

func TestADryRunDeliversNothing(t *testing.T) {
	play(t, func(s *stage) {
		s.strand(s.request("a"))
		dry := s.request("a")
		dry.DryRun = true
		s.run(dry, payment.PhaseReleased)
		s.fail("rail", errDown)
		s.pay("a", payment.PhaseReleased)
	})
}

func TestACallerWhoWaitedGetsThatResultAndNoSecondTry(t *testing.T) {
	for _, id := range []string{"a", ""} {
		play(t, func(s *stage) {
			first := s.strand(s.request(id))
			release, _ := s.Journal.Claim(first.Key)
			if r := s.pay(id, payment.PhaseReleased); r.Gap != "another process holds this request" {
				t.Error(r.Gap)
			}
			var waiter sync.WaitGroup
			waiter.Go(func() { s.pay(id, payment.PhaseExpired) })
			time.Sleep(time.Second)
			if _, err := s.Journal.Apply(s.Context(), first.Key, payment.Judge(lost(first.State))); err != nil {
				t.Error(err)
			}
			release()
			waiter.Wait()
			s.counted("sign", 1)
			s.pay(first.Key.ID, payment.PhaseLanded)
		})
	}
}

func TestEachAgentHasItsOwnIDsAndItsOwnTotal(t *testing.T) {
	play(t, func(s *stage) {
		of := func(agent, id string) payment.Request {
			req := s.request(id)
			req.Key.Agent, s.permit.Limits = agent, []payment.DailyLimit{{payment.DailyScope{Network: tea.Network, Mint: tea.Mint, Agent: agent}, price}}
			return req
		}
		s.run(of("ada", "a"), payment.PhaseLanded)
		if r := s.run(of("bob", "a"), payment.PhaseLanded); r.Stored || payment.ParseKey("bob/a") != r.Key || payment.ParseKey("a").String() != "a" {
			t.Errorf("%s, stored %v", r.Key, r.Stored)
		}
		s.run(of("ada", "b"), payment.PhaseClosed)
		s.run(of("", "b"), payment.PhaseClosed) // everyone's total counts both
	})
}

func TestARepeatWithNoIDThatHasJustEndedIsNotTriedAgain(t *testing.T) {
	play(t, func(s *stage) {
		first := s.strand(s.request(""))
		req := s.request("")
		req.Progress.OnNote = func(payment.Note) { _, _ = s.Journal.Apply(s.Context(), first.Key, payment.Judge(lost(first.State))) }
		s.run(req, payment.PhaseExpired)
	})
}

func TestACallerWhoWaitedTriesAgainOnlyIfNothingNewWasSigned(t *testing.T) {
	for signs, want := range map[bool]payment.Phase{true: payment.PhaseExpired, false: payment.PhaseLanded} {
		play(t, func(s *stage) {
			first := s.strand(s.request("a"))
			_, err := s.Journal.Apply(s.Context(), key, payment.Judge(lost(first.State)))
			release, _ := s.Journal.Claim(key)
			var waiter sync.WaitGroup
			waiter.Go(func() { s.pay("a", want) })
			if time.Sleep(time.Second); signs && err == nil {
				second := []payment.Event{payment.Opened{2, key, order}, payment.Pinned{2, tea}, payment.Reserved{Attempt: 2}, payment.Released{Attempt: 2, Signed: signedAt(9, 1000, funds)}}
				_, err = s.Journal.Apply(s.Context(), key, append(second, payment.Judge(lost(after(after(first.State, payment.Judge(lost(first.State))), second...))))...)
			}
			release()
			if waiter.Wait(); err != nil {
				t.Error(err)
			}
		})
	}
}
