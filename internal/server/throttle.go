package server

import (
	"context"
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
)

// A refusal costs the caller nothing and the home a record, so a caller that is
// only ever refused is slowed. After freeRefusals in a row, each further one
// spaces its calls by slowdownStep more, up to longestSlowdown. A call for approval,
// and an outage after the pin, cost the home as much and count as refusals here.
const (
	freeRefusals    = 50
	slowdownStep    = 100 * time.Millisecond
	longestSlowdown = 10 * time.Second
)

// A throttle slows the calls that could pay. The zero value is ready for use.
type throttle struct {
	mu      sync.Mutex
	streaks map[string]*streak // by agent; only config.toml can add a name
}

// A streak is a caller's refusals since its last call that got somewhere.
type streak struct {
	refusals int
	lastTurn time.Time
}

// wait returns when it is the agent's turn. If too many of its calls are
// waiting already, it returns a problem that says when to come back.
func (t *throttle) wait(ctx context.Context, agent string) error {
	delay, refusals := t.takeTurn(agent)
	if delay > longestSlowdown {
		p := problem(http.StatusTooManyRequests, "refused_too_often",
			"your last %d requests all ended unpaid, so new ones are slowed; read why, "+
				"and wait or change the request before you repeat it", refusals)
		p.retryAfter = int(math.Ceil((delay - longestSlowdown).Seconds()))
		return p
	}
	if delay <= 0 {
		return nil
	}
	callOf(ctx).note("slowed", delay.Round(time.Millisecond).String())
	waitFor(ctx, time.After(delay))
	return ctx.Err()
}

func (t *throttle) takeTurn(agent string) (delay time.Duration, refusals int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.streaks[agent]
	if s == nil {
		return 0, 0
	}
	gap := min(time.Duration(max(s.refusals-freeRefusals, 0))*slowdownStep, longestSlowdown)
	delay = max(time.Until(s.lastTurn.Add(gap)), 0)
	if delay <= longestSlowdown {
		s.lastTurn = time.Now().Add(delay)
	}
	return delay, s.refusals
}

// observe counts a refusal. A new signature or a free answer ends the streak.
func (t *throttle) observe(o buyer.Outcome) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case o.Sent && !o.Stored, o.Kind == buyer.Free:
		delete(t.streaks, o.Agent)
	case o.Kind == buyer.Refused, o.Kind == buyer.GeckoRefused, leavesUnpaidPin(o):
		if t.streaks == nil {
			t.streaks = map[string]*streak{}
		}
		if t.streaks[o.Agent] == nil {
			t.streaks[o.Agent] = &streak{}
		}
		t.streaks[o.Agent].refusals++
	}
}

// leavesUnpaidPin reports whether a call has added an id or a record that the home keeps
// for good, and paid nothing. Asking again under the same id, as a poll does, adds neither.
func leavesUnpaidPin(o buyer.Outcome) bool {
	unpaid := o.Kind == buyer.AwaitingApproval || o.Kind == buyer.Unavailable
	return unpaid && o.Pin != nil && (o.Attempt == 1 || o.Repeats == 0)
}
