package payment

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

// A batch is the payments of one Resume.
type batch struct {
	turns chan struct{} // bounds how many ask the chain at once
	since uint64        // they share any listing that is numbered above this
}

// takeTurn waits until a payment may ask the chain. A turn lasts one round, so stuck
// payments cannot keep the others out. This cannot block for good: all holders share
// one context, and give their turns back when it ends. A nil batch sets no bound.
func (b *batch) takeTurn() (giveBack func()) {
	if b == nil {
		return func() {}
	}
	b.turns <- struct{}{}
	return func() { <-b.turns }
}

// Resume settles every open attempt and returns how each now stands. It closes the
// unsigned ones whose process is gone, and gives a receipt to each abandoned payment
// that has landed. It reads no attempt that has otherwise ended.
// onNote may be nil, and is called from several goroutines.
func (e *Engine) Resume(ctx context.Context, onNote func(Note)) ([]Result, error) {
	const together = 16
	open, err := e.Journal.Open(ctx)
	if err != nil {
		return nil, err
	}
	abandoned, err := e.Journal.Abandoned(ctx)
	if err != nil {
		return nil, err
	}
	progressOf := func(key Key) Progress { return notesOf(key, onNote) }
	all := &batch{turns: make(chan struct{}, together), since: e.statements.listings.Load()}
	runOf := func(s State) *run {
		r := e.newRun(s, progressOf(s.Key))
		r.batch = all
		r.trace.resume(s)
		return r
	}

	var group errgroup.Group
	results, found := make([]Result, len(open)), make([]*Result, len(abandoned))
	for i, s := range open {
		group.Go(func() (err error) {
			results[i], err = runOf(s).resume(ctx)
			return err
		})
	}
	for i, s := range abandoned {
		group.Go(func() error {
			found[i] = runOf(s).findAbandoned(ctx)
			return nil
		})
	}
	err = group.Wait()
	for _, result := range found {
		if result != nil {
			results = append(results, *result)
		}
	}
	if err != nil {
		return results, err
	}
	return results, e.revokeLeftovers(ctx, results, progressOf)
}

// notesOf returns a Progress that puts a request's name before each of its notes.
func notesOf(key Key, onNote func(Note)) Progress {
	if onNote == nil {
		return Progress{}
	}
	return Progress{OnNote: func(note Note) { onNote(Note{note.Kind, key.String() + ": " + note.Text, note.Private}) }}
}

// resume waits for an open request's claim, and continues it.
func (r *run) resume(ctx context.Context) (Result, error) {
	release, _, err := r.claim(ctx)
	if release == nil {
		return r.pending("another process holds this request"), err
	}
	return r.continueClaimed(ctx, release)
}

// continueClaimed takes a claimed request as far as it can go with no new signature, and releases it.
func (r *run) continueClaimed(ctx context.Context, release func()) (Result, error) {
	defer release()
	last, err := r.Journal.Latest(ctx, r.state.Key)
	if err != nil {
		return Result{}, err
	}
	r.state = last
	r.trace.resume(last)
	switch {
	case last.End != nil:
		return r.result(), nil
	case last.Signed == nil:
		if err := r.apply(ctx, orphaned(last)); err != nil {
			return r.reject(ctx, err)
		}
		return r.conclude(), nil
	}
	courier, err := r.Courier(last)
	if err != nil {
		return r.pendingOnFault(err), nil // once bytes are released, every doubt is pending
	}
	if _, collects := courier.(Collector); collects && last.Reply.Goods == "" {
		// Its process may have stopped between storing the goods and recording them.
		_, _ = r.offer(ctx, courier)
	}
	return r.settle(ctx, courier, false), nil
}

// findAbandoned asks once whether an abandoned payment has landed after all,
// and returns nil unless it has. It never delivers the bytes.
func (r *run) findAbandoned(ctx context.Context) *Result {
	defer r.batch.takeTurn()()
	courier, err := r.Courier(r.state)
	if err != nil {
		return nil
	}
	s, err := r.newSettlement(courier)
	if err != nil {
		return nil
	}
	evidence := s.inquiry.seekLanding(ctx, r.state)
	verdict := Judge(evidence)
	if verdict.end == nil || verdict.end.Receipt == nil {
		return nil
	}
	s.tellProgress(evidence)
	return new(s.finish(ctx, verdict))
}

// RepairFiles writes the evidence files that are missing, for up to limit of the
// newest attempts, and reports whether that was all of them. It stops when ctx ends.
func (e *Engine) RepairFiles(ctx context.Context, limit int, onNote func(Note)) (all bool, err error) {
	const noteEvery = 1000
	all = true
	checked := 0
	err = e.Journal.Each(ctx, func(s State) bool {
		if checked == limit || ctx.Err() != nil {
			all = false
			return false
		}
		if err := e.WriteFiles(s); err != nil {
			newTrace(notesOf(s.Key, onNote)).Inform("%v", err)
		}
		checked++
		if checked%noteEvery == 0 {
			newTrace(Progress{OnNote: onNote}).Note("checked the evidence files of %d records", checked)
		}
		return true
	})
	if ctx.Err() != nil { // a journal that was given up on is not broken
		return all && err == nil, nil
	}
	return all, err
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
