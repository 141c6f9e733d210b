package payment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// Resume writes every evidence file that is missing, then settles every open
// attempt and returns how each now stands. It closes the unsigned ones whose
// process is gone, and gives a receipt to each abandoned payment that has landed.
// onNote may be nil, and is called from several goroutines.
func (e *Engine) Resume(ctx context.Context, onNote func(Note)) ([]Result, error) {
	const together = 16
	progressOf := func(key Key) (p Progress) {
		if onNote != nil {
			p.OnNote = func(note Note) { onNote(Note{note.Kind, key.String() + ": " + note.Text}) }
		}
		return p
	}
	var open, abandoned []State
	err := e.Journal.Each(context.WithoutCancel(ctx), func(s State) bool {
		if err := e.WriteFiles(s); err != nil {
			newTrace(progressOf(s.Key)).Inform("%v", err)
		}
		if s.End == nil {
			open = append(open, s)
		} else if s.Phase() == PhaseAbandoned {
			abandoned = append(abandoned, s)
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	slices.Reverse(open) // oldest first
	results, found := make([]Result, len(open)), make([]*Result, len(abandoned))
	var group errgroup.Group
	rounds := make(chan struct{}, together)
	for i, s := range open {
		group.Go(func() error {
			w := e.work(s, progressOf(s.Key))
			w.rounds = rounds
			w.trace.resume(s)
			release, _, err := w.claim(ctx)
			if results[i] = w.pending("another process holds this request"); release != nil {
				results[i], err = w.carryOn(ctx, release)
			}
			return err
		})
	}
	for i, s := range abandoned {
		group.Go(func() error {
			rounds <- struct{}{}
			defer func() { <-rounds }()
			found[i] = e.work(s, progressOf(s.Key)).findAbandoned(ctx)
			return nil
		})
	}
	err = group.Wait()
	for _, r := range found {
		if r != nil {
			results = append(results, *r)
		}
	}
	if err != nil {
		return results, err
	}
	return results, e.revokeLeftovers(ctx, results, progressOf)
}

// carryOn takes a claimed request as far as it can go with no new signature, and releases it.
func (w *work) carryOn(ctx context.Context, release func()) (Result, error) {
	defer release()
	last, err := w.Journal.Latest(ctx, w.state.Key)
	if err != nil {
		return Result{}, err
	}
	w.state = last
	w.trace.resume(last)
	switch {
	case last.End != nil:
		return w.result(), nil
	case last.Signed == nil:
		if err := w.apply(ctx, orphaned(last)); err != nil {
			return w.turnAway(ctx, err)
		}
		return w.conclude(), nil
	}
	courier, err := w.Courier(last)
	if err != nil {
		return w.pending(err.Error()), nil // once bytes are released, every doubt is pending
	}
	return w.settle(ctx, courier, false), nil
}

// findAbandoned asks once whether an abandoned payment has landed after all,
// and returns nil unless it has. It never delivers the bytes.
func (w *work) findAbandoned(ctx context.Context) *Result {
	courier, err := w.Courier(w.state)
	if err != nil {
		return nil
	}
	nodes, err := w.nodes()
	if err != nil {
		return nil
	}
	w.trace.resume(w.state)
	w.trace.Begin(StepSubmit)
	s := &settlement{work: w, inquiry: inquiry{Engine: w.Engine, nodes: nodes, courier: courier}}
	evidence := Evidence{Payment: w.state, Now: time.Now(), Node: s.inquiry.hear(ctx, nodes.Own, w.state, false)}
	if nodes.Witness != nil && evidence.Node.Receipt == nil {
		evidence.Witness = new(s.inquiry.hear(ctx, nodes.Witness, w.state, false))
	}
	verdict := Judge(evidence)
	if verdict.end == nil || verdict.end.Receipt == nil {
		return nil
	}
	s.noteProgress(evidence)
	return new(s.finish(ctx, verdict))
}

// Abandon gives up on a released payment that nothing can settle. Its id is
// used up, and its amount counts as spent from chainTime, because it may have been.
func (e *Engine) Abandon(ctx context.Context, s State, chainTime time.Time) (Result, error) {
	if s.Phase() != PhaseReleased {
		return Result{}, fmt.Errorf("%s is not a signed purchase that is still open, so there is nothing to abandon", s.Key)
	}
	release, err := e.Journal.Claim(s.Key)
	if release == nil {
		return Result{}, errors.Join(err, fmt.Errorf("another process is still settling %s; wait for it", s.Key))
	}
	defer release()
	s, err = e.Journal.Apply(ctx, s.Key, Abandoned{s.Attempt, time.Now(), chainTime})
	return Result{State: s}, err
}
