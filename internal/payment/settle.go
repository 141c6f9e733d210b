package payment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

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
	inquiry inquiry

	nextHorizon, nextDelivery time.Time
	lastDelivery              bool  // the courier wants no more in this run
	undelivered               error // why the last delivery failed
	saidConfirmed, saidFinal  bool
}

// settle never returns an error: once bytes are released, every doubt is pending.
// Bytes that come straight from the check leave at once. Any others wait until
// the node has shown that it is on their cluster and has not seen them.
func (w *work) settle(ctx context.Context, courier Courier, justChecked bool) Result {
	nodes, err := w.nodes()
	if err != nil {
		return w.pending(err.Error())
	}
	s := &settlement{work: w, inquiry: inquiry{Engine: w.Engine, nodes: nodes, courier: courier}}
	w.trace.Begin(StepSubmit)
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
	for rounds, wait := 1, (Waiter{Poll: s.Poll}); ; rounds++ {
		verdict := s.round(ctx)
		if verdict.Gap == nil {
			return s.finish(ctx, verdict)
		}
		if ctx.Err() == nil { // else the gap says only that the time is up
			gap = verdict.Gap
		}
		if verdict.Unprovable() || w.noWait || s.enough() {
			break
		}
		s.trace.Note("waiting: %v", gap)
		pause := s.Poll
		if rounds > briskRounds {
			pause = wait.next()
		}
		if due := time.Until(s.nextDelivery); due > 0 {
			pause = min(pause, due)
		}
		if !sleep(ctx, pause) {
			break
		}
	}
	return s.leavePending(ctx, gap)
}

func (s *settlement) leavePending(ctx context.Context, gap error) Result {
	why := whyStopped(ctx) + gap.Error()
	s.failStep(StepSubmit, why)
	// So that `show` can say why. The payment is pending whether or not this is saved.
	_ = s.apply(ctx)
	return s.pending(why)
}

// round asks the chain once, and delivers the bytes again if that is due.
func (s *settlement) round(ctx context.Context) Verdict {
	if s.rounds != nil {
		s.rounds <- struct{}{} // whoever has a place leaves it when the shared time is up
		defer func() { <-s.rounds }()
	}
	evidence := s.inquiry.gather(ctx, s.state, !time.Now().Before(s.nextHorizon))
	if evidence.Node.Horizon.Slot > 0 && !s.state.Signed.Outlived(evidence.Node.Horizon) {
		s.nextHorizon = time.Now().Add(horizonPolls * s.Poll)
	}
	verdict, node := Judge(evidence), evidence.Node
	s.noteProgress(evidence)
	if verdict.Gap != nil {
		var status receipt.Status
		if node.Sighting != nil {
			status = node.Sighting.Status
		}
		s.recordMilestones(ctx, status, node.Horizon)
	}
	if verdict.Gap == nil || node.seen() || node.serves(s.state.Asked.Network) != nil || s.state.Signed.Outlived(node.Horizon) {
		return verdict
	}
	if !s.lastDelivery && !time.Now().Before(s.nextDelivery) {
		s.deliver(ctx)
	}
	// A failed delivery explains a payment that is not seen, and hides nothing else.
	if errors.Is(verdict.Gap, errNotSeen) {
		verdict.Gap = cmp.Or(s.undelivered, verdict.Gap)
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

// noteProgress reports, once each, that the payment is confirmed and that it is final.
func (s *settlement) noteProgress(e Evidence) {
	for _, t := range []*Testimony{&e.Node, e.Witness} {
		switch {
		case t == nil || !t.seen() || s.saidFinal:
		case t.Sighting.Final:
			s.trace.Done("final in slot %d", t.Sighting.Slot)
			s.saidFinal = true
		case t.Sighting.Confirmed && t.Sighting.Error == "" && !s.saidConfirmed:
			s.trace.Note("confirmed in slot %d; the receipt follows once that block is final", t.Sighting.Slot)
			s.saidConfirmed = true
		}
	}
}

// finish records the verdict. Until the journal has it, the payment is pending.
func (s *settlement) finish(ctx context.Context, verdict Verdict) Result {
	if made := verdict.end.Receipt; made != nil {
		detail := fmt.Sprintf("buyer %+d, store %+d", made.BuyerDeltaRaw, made.StoreDeltaRaw)
		if made.TotalPurchasesAfter > 0 {
			detail += fmt.Sprintf(", sales %d to %d", made.TotalPurchasesBefore, made.TotalPurchasesAfter)
		}
		s.trace.Begin(StepReceipt)
		s.trace.record(made.Reconciled, detail)
		s.trace.report()
	} else {
		if cause := s.inquiry.courier.Cause(ctx, s.state); cause != "" {
			verdict.end.Detail += "; " + cause
		}
		s.failStep(StepSubmit, verdict.end.Detail)
	}
	if err := s.apply(ctx, verdict); err != nil {
		return s.pending(fmt.Sprintf("the chain says %s, but that cannot be recorded: %v", verdict.end.Kind, err))
	}
	return s.conclude()
}
