package chain

import (
	"context"
	"errors"
	"net/url"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/pinbuy/pinbuy/internal/remote"
)

const (
	// slowBurst plus a second of the first slow pace stays under 10 calls, the
	// tightest limit of a known plan.
	slowBurst = 2
	// The pace halves at most this often, and then is about one call a second.
	maxHalvings = 3
	// After this many doublings, one for each quiet window, there is no pace at all.
	maxDoublings = 3
	// Triton rejects every call for a whole window.
	longestBlock = window + 2*time.Second
	// A longer Retry-After binds only the call that drew it.
	maxHold = 15 * time.Second
)

// A pacer spaces the calls to one host. It holds none back until the host answers
// 429. From then on all of them are slowed, more if it objects again and less
// while it does not.
type pacer struct {
	quota *quota              // nil unless the host is a public node
	queue *semaphore.Weighted // calls leave in the order of their arrival
	calls *rate.Limiter
	polls *rate.Limiter // where status polls gather into one call
	notes rate.Sometimes

	mu        sync.Mutex
	objection *Error     // the latest 429; nil while there is no pace
	firstPace rate.Limit // what the first 429 brought
	changed   time.Time  // when the pace last did
	quiet     time.Time  // since when it has drawn no 429; in the future while Retry-After holds all calls
	answered  time.Time  // when a call last got through, or else when the pace began
}

func newPacer(public bool) *pacer {
	p := &pacer{
		queue: semaphore.NewWeighted(1), calls: rate.NewLimiter(rate.Inf, slowBurst),
		polls: rate.NewLimiter(rate.Inf, 14), notes: rate.Sometimes{Interval: window},
	}
	if public {
		p.quota = newQuota()
		p.setPace(rate.Inf)
	}
	return p
}

// setPace gives status polls a third of the calls, and no more than a public node's quota lets through.
func (p *pacer) setPace(calls rate.Limit) {
	polls := calls
	if calls != rate.Inf {
		polls /= 3
	}
	if p.quota != nil {
		polls = min(polls, 2.5)
	}
	p.calls.SetLimit(calls)
	p.polls.SetLimit(polls)
}

// A host counts by address or by key, so all of a process's clients share its pacer.
var pacers = struct {
	sync.Mutex
	byHost map[string]*pacer
}{byHost: map[string]*pacer{}}

func pacerOf(u *url.URL) *pacer {
	pacers.Lock()
	defer pacers.Unlock()
	if pacers.byHost[u.Host] == nil {
		pacers.byHost[u.Host] = newPacer(isPublic(u.Hostname()))
	}
	return pacers.byHost[u.Host]
}

// errNoRoom is a wait for the quota that outlasted the caller.
var errNoRoom = errors.New("time ran out while keeping to the node's rate limit")

// admit returns when a call may leave. The caller calls done once it is answered.
func (p *pacer) admit(ctx context.Context, method string) (done func(), _ *Error) {
	if method == "sendTransaction" {
		return func() {}, p.admitSend()
	}
	done, err := p.quota.take(ctx, method)
	if err != nil {
		return nil, p.explainWait(ctx)
	}
	if objection, _ := p.state(); objection != nil && !p.queueUp(ctx) {
		done()
		return nil, p.explainWait(ctx)
	}
	return done, nil
}

func (p *pacer) queueUp(ctx context.Context) bool {
	if p.queue.Acquire(ctx, 1) != nil {
		return false
	}
	defer p.queue.Release(1)
	for p.calls.Wait(ctx) == nil {
		_, held := p.state()
		if held <= 0 {
			return true
		}
		select {
		case <-time.After(held):
		case <-ctx.Done():
		}
	}
	return false
}

// admitSend lets a send leave ahead of the queue, or rejects it. It never waits:
// bytes that have waited may be stale, which is for the caller to judge.
func (p *pacer) admitSend() *Error {
	objection, held := p.state()
	if held > 0 {
		rejection := *objection
		rejection.retryAfter = held
		return &rejection
	}
	p.calls.Reserve()
	return nil
}

// explainWait explains a wait that outlasted the caller's context. It quotes the host's 429, if there was one.
func (p *pacer) explainWait(ctx context.Context) *Error {
	e := Error{Message: errNoRoom.Error()}
	if objection, _ := p.state(); objection != nil {
		e = *objection
	}
	e.cause = errors.Join(errNoRoom, ctx.Err())
	return &e
}

// state returns the latest 429 and how long calls are still held, after easing
// the pace for the quiet windows that have passed.
func (p *pacer) state() (*Error, time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.objection != nil && time.Since(p.quiet) >= window {
		p.quiet = p.quiet.Add(window)
		pace := 2 * p.calls.Limit()
		if pace > p.firstPace*(1<<maxDoublings) {
			pace, p.objection = rate.Inf, nil
		}
		p.setPace(pace)
	}
	if p.objection == nil {
		return nil, 0
	}
	return p.objection, time.Until(p.quiet)
}

// record takes note of how the host answered. gap is the time between calls
// that a first objection brings.
func (p *pacer) record(ctx context.Context, failure *Error, gap time.Duration) {
	limited := failure != nil && failure.overLimit()
	if limited {
		p.notes.Do(func() { remote.Note(ctx, "waiting out a rate limit: "+failure.Host+" says "+failure.Message) })
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !limited {
		if failure == nil {
			p.answered = time.Now()
		}
		return
	}
	now, pace := time.Now(), p.calls.Limit()
	switch {
	case p.objection == nil:
		p.firstPace, p.answered = rate.Every(gap), now
		pace = p.firstPace
	case now.Sub(p.changed) <= time.Second: // the host still counts calls from before the change
	case failure.Method == "sendTransaction": // sends have a limit of their own
	case !p.answered.After(p.changed) && now.Sub(p.answered) < longestBlock: // no pace would get through
	default:
		pace = min(max(pace/2, p.firstPace/(1<<maxHalvings)), p.firstPace)
	}
	if pace != p.calls.Limit() {
		p.setPace(pace)
		p.changed = now
	}
	if failure.retryAfter <= maxHold {
		now = now.Add(failure.retryAfter)
	}
	if now.After(p.quiet) {
		p.quiet = now
	}
	p.objection = new(*failure)
}
