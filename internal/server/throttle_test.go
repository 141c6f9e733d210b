package server

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
)

func TestAnAgentThatIsOnlyRefusedIsSlowedUntilItPays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var th throttle
		took := func(agent string) time.Duration {
			start := time.Now()
			must(0, th.wait(t.Context(), agent))
			return time.Since(start)
		}
		refusals := 0
		for start := time.Now(); time.Since(start) < time.Hour; refusals++ {
			if delay := took("a"); (delay == 0) != (refusals <= freeRefusals) || delay > longestSlowdown {
				t.Fatalf("call %d waited %s", refusals, delay)
			}
			th.observe(buyer.Outcome{Agent: "a", Kind: buyer.Refused})
		}
		if refusals > 500 || took("b") != 0 {
			t.Errorf("%d refusals in an hour, and another agent waits %s", refusals, took("b"))
		}

		var calls sync.WaitGroup
		var turnedAway atomic.Int32
		for range 10 {
			calls.Go(func() {
				if p, ok := errors.AsType[*Problem](th.wait(t.Context(), "a")); ok && p.Status == 429 && p.retryAfter > 0 {
					turnedAway.Add(1)
				}
			})
		}
		calls.Wait()
		if turnedAway.Load() != 9 {
			t.Errorf("%d of 10 calls at once were turned away", turnedAway.Load())
		}

		th.observe(buyer.Outcome{Agent: "a", Kind: buyer.Landed, Sent: true, Stored: true})
		if took("a") == 0 {
			t.Error("repeating a paid id ended the streak")
		}
		th.observe(buyer.Outcome{Agent: "a", Kind: buyer.Landed, Sent: true})
		if took("a") != 0 {
			t.Error("a payment did not end the streak")
		}
	})
}

func TestOnlyUnpaidCallsThatGrowTheHomeAreSlowed(t *testing.T) {
	pinned := new(buyer.Pinned)
	for name, c := range map[string]struct {
		outcome buyer.Outcome
		slowed  bool
	}{
		"calls for approval under new ids": {buyer.Outcome{Kind: buyer.AwaitingApproval, Pin: pinned, Attempt: 1}, true},
		"polls of one call":                {buyer.Outcome{Kind: buyer.AwaitingApproval, Pin: pinned, Attempt: 9, Repeats: 8}, false},
		"one outage under new ids":         {buyer.Outcome{Kind: buyer.Unavailable, Pin: pinned, Attempt: 1, Repeats: 8}, true},
		"outages that each read anew":      {buyer.Outcome{Kind: buyer.Unavailable, Pin: pinned, Attempt: 9}, true},
		"outages before the pin":           {buyer.Outcome{Kind: buyer.Unavailable, Attempt: 1}, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			var th throttle
			for range 2 * freeRefusals {
				th.observe(c.outcome)
			}
			th.takeTurn("")
			if delay, _ := th.takeTurn(""); (delay > 0) != c.slowed {
				t.Errorf("%s: a delay of %s", name, delay)
			}
		})
	}
}
