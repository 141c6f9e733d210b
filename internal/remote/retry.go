// Package remote holds what the clients of nodes, Gecko and the faucet have in
// common: when to ask again, and how to quote a server safely.
package remote

import (
	"context"
	"errors"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// UntilDeadline is the number of attempts for a failure that is waited out.
const UntilDeadline = math.MaxInt

// The pauses are multiples of the first. At 150 ms the longest is about 2 s,
// and a caller with no deadline waits 45 s: four windows of any known limit.
const (
	longestPause = 14
	patience     = 300
)

// Advice says what a failure is worth. The zero value means: do not ask again.
type Advice struct {
	Attempts int           // in all, of those that count; UntilDeadline ones do not
	Pause    time.Duration // that the server asked for
}

// Retry calls try until it succeeds, advise says to stop, or the next pause would
// pass the deadline. The pauses double from first, with jitter.
//
// When ctx ends, the error is still the server's last answer, since "deadline
// exceeded" alone tells nobody why; errors.Is finds ctx's error in it too.
func Retry[T any](ctx context.Context, first time.Duration, advise func(error) Advice, try func() (T, error)) (T, error) {
	s := &schedule{ExponentialBackOff: backoff.ExponentialBackOff{
		InitialInterval: first, MaxInterval: longestPause * first, Multiplier: 2, RandomizationFactor: 0.3,
	}}
	s.deadline, s.bounded = ctx.Deadline()
	if !s.bounded {
		s.deadline = time.Now().Add(patience * first)
	}
	var last error
	result, err := backoff.Retry(ctx, func() (T, error) {
		result, err := try()
		if err != nil && (last == nil || ctx.Err() == nil) {
			last, s.advice = err, advise(err)
		}
		return result, err
	}, backoff.WithBackOff(s), backoff.WithMaxElapsedTime(0))
	if err == nil {
		return result, nil
	}
	var none T
	if ctx.Err() != nil && !errors.Is(last, ctx.Err()) {
		return none, cutShort{last, ctx.Err()}
	}
	return none, last
}

// A schedule is exponential back-off that heeds the latest advice.
type schedule struct {
	backoff.ExponentialBackOff
	advice   Advice
	attempts int
	deadline time.Time
	bounded  bool // the deadline is the caller's own
}

func (s *schedule) NextBackOff() time.Duration {
	pause := s.ExponentialBackOff.NextBackOff()
	if s.advice.Pause > 0 {
		pause = s.advice.Pause + min(pause, s.InitialInterval)
	}
	counts := s.advice.Attempts != UntilDeadline
	if counts {
		s.attempts++
	}
	// Counted attempts end by themselves, so patience alone does not cut them short.
	timed := s.bounded || !counts || s.advice.Pause > 0
	if s.attempts >= s.advice.Attempts || timed && pause >= time.Until(s.deadline) {
		return backoff.Stop
	}
	return pause
}

// cutShort is a failure that the caller's context kept from being retried.
type cutShort struct{ last, ended error }

func (e cutShort) Error() string   { return e.last.Error() }
func (e cutShort) Unwrap() []error { return []error{e.last, e.ended} }

// RetryAfter returns the pause that a reply asks for, or zero.
func RetryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		return min(max(time.Until(at), 0), math.MaxUint32*time.Second)
	}
	return 0
}

type notesKey struct{}

// WithNotes returns a context under which clients tell note why they wait. It
// may be called from any goroutine.
func WithNotes(ctx context.Context, note func(string)) context.Context {
	return context.WithValue(ctx, notesKey{}, note)
}

// Note passes a line to the context's WithNotes function, if it has one.
func Note(ctx context.Context, line string) {
	if note, ok := ctx.Value(notesKey{}).(func(string)); ok {
		note(line)
	}
}
