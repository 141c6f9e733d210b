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
	*work
	inquiry *inquiry
	told    told

	rounds                    int
	waiter                    Waiter
	nextHorizon, nextDelivery time.Time
	lastDelivery              bool  // the courier wants no more in this run
	undelivered               error // why the last delivery failed
}

func (w *work) newSettlement(courier Courier) (*settlement, error) {
	nodes, err := w.nodes()
	if err != nil {
		return nil, err
	}
	since := w.books.listings.Load()
	if w.batch != nil {
		since = w.batch.since
	}
	w.trace.Begin(StepSubmit)
	return &settlement{work: w, inquiry: newInquiry(nodes, courier, &w.books, since), waiter: Waiter{Poll: w.Poll}}, nil
}

// settle never returns an error: once bytes are released, every doubt is pending.
// Bytes that come straight from the check leave at once. Any others wait until
// the node has shown that it is on their cluster and has not seen them.
func (w *work) settle(ctx context.Context, courier Courier, justChecked bool) Result {
	s, err := w.newSettlement(courier)
	if err != nil {
		return w.stuck(err)
	}
	if err := w.awaitGuard(ctx, courier, justChecked); err != nil {
		return s.leavePending(ctx, err)
	}
	if justChecked {
		s.deliver(ctx)
		if w.noWait {
			return w.pending("the chain has not been asked yet")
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
		if verdict.Need() != NeedNothing || w.noWait || s.enough() {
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
		return s.stuck(fmt.Errorf("the chain says %s, but that cannot be recorded: %w", verdict.end.Kind, err))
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
