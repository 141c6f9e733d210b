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
	// WriteFiles derives an attempt's evidence files from its state, and its error
	// is shown as it is. CheckFiles, which may be nil, finds out
	// beforehand whether it could.
	WriteFiles func(State) error
	CheckFiles func(Order) error
	// RemoveFiles removes those files, so that a repeated attempt can share an
	// earlier one's. If it is nil, every attempt keeps a record of its own.
	RemoveFiles func(State) error
	// Guards returns what revokes a guard on an attempt's token account, whatever its rail.
	Guards func(State) (GuardCourier, error)
	// RevokeSigner is asked by Resume, and only to revoke a guard that is left over. It may be nil.
	RevokeSigner func(context.Context) (Signer, error)
	// Describe names each part of a request, in the same order for any two, so that
	// a refusal can say where they differ. If it is nil, the refusal gives only their words.
	Describe func(Asked) []string
	// Poll is the shortest pause between two questions to the chain.
	Poll time.Duration

	statements Statements
	probes     probes
}

// A run is one call of Pay or Resume for one id: its last saved state and its progress.
type run struct {
	*Engine
	state  State
	trace  *Trace
	stored bool
	// These are as in Request.
	collector Collector
	noWait    bool
	// followUntil, if set, ends the following of a payment early; see mayStopFollowing.
	followUntil func(State) bool
	batch       *batch // nil unless the run is part of a Resume
}

func (e *Engine) newRun(s State, progress Progress) *run {
	return &run{Engine: e, state: s, trace: newTrace(progress)}
}

// takeOver continues an attempt that an earlier run began.
func (r *run) takeOver(s State) {
	r.state, r.stored = s, true
	r.trace.resume(s)
}

// apply saves events, and with them the story so far. An attempt is opened by
// its first write, which spares a commit.
func (r *run) apply(ctx context.Context, events ...Event) error {
	var all []Event
	if r.state.Seq == 0 {
		all = append(all, Opened{r.state.Attempt, r.state.Key, r.state.Order})
	}
	all = append(all, Noted{r.state.Attempt, r.trace.current()})
	all = append(all, events...)
	next, err := r.Journal.Apply(ctx, r.state.Key, all...)
	if err == nil {
		r.state = next
	}
	return err
}

// claim takes the request's id for this run. If another caller has it, claim waits,
// and awaited is that caller's attempt. The release is nil if the time ran out.
func (r *run) claim(ctx context.Context) (release func(), awaited *State, err error) {
	for wait := (Waiter{Poll: r.Poll}); ; {
		release, err = r.Journal.Claim(r.state.Key)
		if release != nil || err != nil {
			return release, awaited, err
		}
		if awaited == nil {
			last, err := r.Journal.Latest(ctx, r.state.Key)
			if err != nil {
				return nil, nil, err
			}
			awaited = &last
		}
		// The holder may be waiting for finality, and the goods need not.
		if err := r.redeliver(ctx); err != nil {
			return nil, nil, err
		}
		if r.noWait && r.collected() {
			return nil, awaited, nil
		}
		r.trace.Note("waiting for another process that holds %s", r.state.Key)
		if !wait.Pause(ctx) {
			return nil, awaited, nil
		}
	}
}

// failStep reports that a step has failed; "" is the one under way.
func (r *run) failStep(name StepName, detail string) {
	if name != "" {
		r.trace.Begin(name)
	}
	r.trace.record(false, detail)
	r.trace.report()
}

func (r *run) result() Result {
	result := Result{State: r.state, Stored: r.stored}
	result.Story = r.trace.current()
	return result
}

func (r *run) pending(gap string) Result {
	result := r.result()
	result.Gap = gap
	return result
}

// pendingOnFault reports a payment that a fault of this machine keeps open. The fault's message
// may name its files.
func (r *run) pendingOnFault(fault error) Result {
	result := r.pending(fault.Error())
	result.Private = true
	return result
}

// conclude writes the files of an attempt whose end is in the journal. The
// result stands even if they cannot be written.
func (r *run) conclude() Result {
	if err := r.WriteFiles(r.state); err != nil {
		r.trace.Warn("%v", err)
	}
	return r.result()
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
