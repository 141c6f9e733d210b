package payment

import (
	"context"
	"math/rand/v2"
	"time"
)

// An Engine runs payments from one journal on one network. It holds no signer
// for payments: only a Request brings one, and only for its own attempt.
type Engine struct {
	Journal Journal
	// Nodes and Courier are asked for when a payment needs them.
	Nodes   func() (Nodes, error)
	Courier func(State) (Courier, error)
	// WriteFiles derives an attempt's evidence files from its state, and words
	// its own error for the reader. CheckFiles, which may be nil, finds out
	// beforehand whether it could.
	WriteFiles func(State) error
	CheckFiles func(Order) error
	// RemoveFiles removes those files, so that a repeated attempt can share an
	// earlier one's. If it is nil, every attempt keeps a record of its own.
	RemoveFiles func(State) error
	// RevokeSigner is asked by Resume, and only to revoke a guard that is left over. It may be nil.
	RevokeSigner func(context.Context) (Signer, error)
	// Poll is the shortest pause between two questions to the chain.
	Poll time.Duration

	books  Books
	probes probes
}

// A work is one caller's work on one request.
type work struct {
	*Engine
	state  State
	trace  *Trace
	stored bool
	// These are as in Request.
	collector Collector
	noWait    bool
	// until, if set, ends the following of a payment early; see enough.
	until func(State) bool
	batch *batch // nil unless the work is part of a Resume
}

func (e *Engine) work(s State, progress Progress) *work {
	return &work{Engine: e, state: s, trace: newTrace(progress)}
}

// takeOver continues an attempt that an earlier run began.
func (w *work) takeOver(s State) {
	w.state, w.stored = s, true
	w.trace.resume(s)
}

// apply saves events, and with them the story so far. An attempt is opened by
// its first write, which spares a commit.
func (w *work) apply(ctx context.Context, events ...Event) error {
	var first []Event
	if w.state.Seq == 0 {
		first = append(first, Opened{w.state.Attempt, w.state.Key, w.state.Order})
	}
	story := w.trace.current()
	next, err := w.Journal.Apply(ctx, w.state.Key, append(append(first, Noted{w.state.Attempt, story}), events...)...)
	if err == nil {
		w.state = next
	}
	return err
}

// claim waits for the request's holder, if it has one, and then returns the
// attempt that it began to wait for. The release is nil if the time ran out.
func (w *work) claim(ctx context.Context) (release func(), awaited *State, err error) {
	for wait := (Waiter{Poll: w.Poll}); ; {
		if release, err = w.Journal.Claim(w.state.Key); release != nil || err != nil {
			return release, awaited, err
		}
		if awaited == nil {
			last, err := w.Journal.Latest(ctx, w.state.Key)
			if awaited = &last; err != nil {
				return nil, nil, err
			}
		}
		// The holder may be waiting for finality, and the goods need not.
		if err := w.redeliver(ctx); err != nil {
			return nil, nil, err
		}
		if w.noWait && w.collected() {
			return nil, awaited, nil
		}
		w.trace.Note("waiting for another process that holds %s", w.state.Key)
		if !wait.Pause(ctx) {
			return nil, awaited, nil
		}
	}
}

// failStep reports that a step has failed; "" is the one under way.
func (w *work) failStep(name StepName, detail string) {
	if name != "" {
		w.trace.Begin(name)
	}
	w.trace.record(false, detail)
	w.trace.report()
}

func (w *work) result() Result {
	r := Result{State: w.state, Stored: w.stored}
	r.Story = w.trace.current()
	return r
}

func (w *work) pending(gap string) Result {
	r := w.result()
	r.Gap = gap
	return r
}

// stuck is pending for a fault of this machine, whose message may name its files.
func (w *work) stuck(fault error) Result {
	r := w.pending(fault.Error())
	r.Private = true
	return r
}

// conclude writes the files of an attempt whose end is in the journal. The
// result stands even if they cannot be written.
func (w *work) conclude() Result {
	if err := w.WriteFiles(w.state); err != nil {
		w.trace.Warn("%v", err)
	}
	return w.result()
}

// A Waiter pauses from one Poll up to four as a wait drags on, with jitter so
// that callers fall out of step.
type Waiter struct {
	Poll   time.Duration
	pauses int
}

// Pause waits once. It reports false when the caller's time is up.
func (w *Waiter) Pause(ctx context.Context) bool { return sleep(ctx, w.next()) }

func (w *Waiter) next() time.Duration {
	w.pauses++
	return w.Poll*time.Duration(min(w.pauses, 4)) + rand.N(w.Poll/4+1)
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

// whyStopped says why the time ran out, as the start of a sentence, if it did.
func whyStopped(ctx context.Context) string {
	switch ctx.Err() {
	case nil:
		return ""
	case context.DeadlineExceeded:
		return "timed out; "
	default:
		return "interrupted; "
	}
}
