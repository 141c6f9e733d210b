package payment

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/receipt"
)

// horizonPolls spaces the reads of how far the finalized chain has come: 2 s on a cluster.
const horizonPolls = 8

// briskRounds are spaced by one Poll, since most payments are final by the last of them.
const briskRounds = 6

// A settlement follows released bytes to their end. It gathers evidence, asks
// Judge, and delivers the same bytes again. It has no way to sign others.
type settlement struct {
	*run
	inquiry *inquiry
	told    struct{ confirmed, final bool } // what it reports only once

	rounds                    int
	waiter                    Waiter
	nextHorizon, nextDelivery time.Time
	lastDelivery              bool  // the courier wants no more in this run
	undelivered               error // why the last delivery failed
}

func (r *run) newSettlement(courier Courier) (*settlement, error) {
	nodes, err := r.nodes()
	if err != nil {
		return nil, err
	}
	since := r.statements.listings.Load()
	if r.batch != nil {
		since = r.batch.since
	}
	r.trace.Begin(StepSubmit)
	return &settlement{run: r, inquiry: newInquiry(nodes, courier, &r.statements, since), waiter: Waiter{Poll: r.Poll}}, nil
}

// settle never returns an error: once bytes are released, every doubt is pending.
// Bytes that come straight from the check leave at once. Any others wait until
// the node has shown that it is on their cluster and has not seen them.
func (r *run) settle(ctx context.Context, courier Courier, justChecked bool) Result {
	s, err := r.newSettlement(courier)
	if err != nil {
		return r.pendingOnFault(err)
	}
	if err := r.awaitGuard(ctx, courier, justChecked); err != nil {
		return s.leavePending(ctx, err)
	}
	if justChecked {
		s.deliver(ctx)
		if r.noWait {
			return r.pending("the chain has not been asked yet")
		}
		s.nextHorizon = time.Now().Add(horizonPolls * s.Poll)
	}
	gap := errors.New("no answer yet")
	for {
		verdict := s.round(ctx)
		if verdict.Gap == nil {
			return s.finish(ctx, verdict)
		}
		if ctx.Err() == nil { // else the gap says only that the time is up
			gap = verdict.Gap
		}
		if verdict.Need() != NeedNothing || r.noWait || s.mayStopFollowing() {
			return s.leavePending(ctx, gap)
		}
		s.tellWaiting(gap)
		if !sleep(ctx, s.pause()) {
			return s.leavePending(ctx, gap)
		}
	}
}

// pause returns how long to wait for the next round.
func (s *settlement) pause() time.Duration {
	pause := s.Poll
	if s.rounds > briskRounds {
		pause = s.waiter.next()
	}
	if due := time.Until(s.nextDelivery); due > 0 {
		return min(pause, due)
	}
	return pause
}

// round asks the chain once, and delivers the bytes again if that is due.
func (s *settlement) round(ctx context.Context) Verdict {
	defer s.batch.takeTurn()()
	s.rounds++
	evidence := s.inquiry.gather(ctx, s.state, !time.Now().Before(s.nextHorizon))
	verdict := Judge(evidence)
	s.tellProgress(evidence)
	if verdict.Gap == nil {
		return verdict
	}

	node := evidence.Node
	var status receipt.Status
	if node.Lookup != nil {
		status = node.Lookup.Status
	}
	s.recordMilestones(ctx, status, node.Horizon)
	if s.state.Signed.Outlived(node.Horizon) {
		return verdict
	}
	if node.Horizon.Slot > 0 {
		s.nextHorizon = time.Now().Add(horizonPolls * s.Poll)
	}
	if node.seen() || node.serves(s.state.Asked.Network) != nil {
		return verdict
	}
	if !s.lastDelivery && !time.Now().Before(s.nextDelivery) {
		s.deliver(ctx)
	}
	// A failed delivery explains a payment that is not seen, and hides nothing else.
	if errors.Is(verdict.Gap, errNotSeen) && s.undelivered != nil {
		verdict.Gap = s.undelivered
	}
	return verdict
}

func (s *settlement) deliver(ctx context.Context) {
	if !s.state.MayDeliver() {
		return
	}
	delivery, err := s.offer(ctx, s.inquiry.courier)
	s.nextDelivery, s.lastDelivery, s.undelivered = delivery.RetryAt, delivery.RetryAt.IsZero(), err
}

// finish records the verdict. Until the journal has it, the payment is pending.
func (s *settlement) finish(ctx context.Context, verdict Verdict) Result {
	if verdict.end.Receipt == nil {
		verdict.end.Detail = text.Join(verdict.end.Detail, s.inquiry.courier.Cause(ctx, s.state))
	}
	s.tellEnd(*verdict.end)
	if err := s.apply(ctx, verdict); err != nil {
		return s.pendingOnFault(fmt.Errorf("the chain says %s, but that cannot be recorded: %w", verdict.end.Kind, err))
	}
	return s.conclude()
}

// leavePending ends the run, and saves why the payment is still open.
func (s *settlement) leavePending(ctx context.Context, gap error) Result {
	cause, remedy := text.Explain(gap)
	cause = whyStopped(ctx) + cause
	s.failStep(StepSubmit, cause)
	_ = s.apply(ctx) // the payment is pending whether or not this is saved
	r := s.pending(cause)
	r.Remedy, r.Need, r.Private = remedy, needOf(gap), text.IsPrivate(gap)
	return r
}

// What follows only reports progress.

func (s *settlement) tellWaiting(gap error) {
	cause, _ := text.Explain(gap)
	s.trace.Tell(Note{Kind: NoteWait, Text: "waiting: " + cause, Private: text.IsPrivate(gap)})
}

// tellProgress reports that the payment is confirmed, and that it is final.
func (s *settlement) tellProgress(e Evidence) {
	for _, r := range []*NodeReport{&e.Node, e.Witness} {
		switch {
		case r == nil || !r.seen() || s.told.final:
		case r.Lookup.Final:
			s.trace.Done("final in slot %d", r.Lookup.Slot)
			s.told.final = true
		case r.Lookup.Confirmed && r.Lookup.Error == "" && !s.told.confirmed:
			s.trace.Note("confirmed in slot %d; the receipt follows once that block is final", r.Lookup.Slot)
			s.told.confirmed = true
		}
	}
}

func (s *settlement) tellEnd(end End) {
	if end.Receipt == nil {
		s.failStep(StepSubmit, end.Detail)
		return
	}
	s.trace.Begin(StepReceipt)
	s.trace.record(end.Receipt.Reconciled, end.Receipt.Changes())
	s.trace.report()
}
