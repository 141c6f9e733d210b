package payment

// This file lands a payment's guard. hold.go has the rules.

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/receipt"
	"github.com/pinbuy/pinbuy/verify"
)

// A GuardCourier is a Courier for payments that have guards. Without it, such a
// payment is never sent and stays pending.
type GuardCourier interface {
	// Send offers a guard or a Revoke to the node once, and says how long to wait
	// before the next time. Neither nil nor an error proves anything.
	Send(ctx context.Context, signed []byte) (again time.Duration, err error)
	// ProposeRevoke reads the paying token account, and builds and checks a Revoke
	// if an allowance of the buyer's own stands on it.
	ProposeRevoke(ctx context.Context, s State) (RevokeProposal, error)
}

// A RevokeProposal is one read of a token account, and the Revoke that it calls for.
type RevokeProposal struct {
	Baseline Baseline // its Slot is that of the read
	Needed   bool
	Checked  verify.Checked
}

func asGuardCourier(courier Courier) (GuardCourier, error) {
	if guards, ok := courier.(GuardCourier); ok {
		return guards, nil
	}
	return nil, errors.New("the payment has a guard, and its rail cannot send one")
}

// saveMilestone records a milestone. If another process has been quicker, it takes that one's state.
func (r *run) saveMilestone(ctx context.Context, event Event) error {
	next, err := r.Journal.ApplyAt(ctx, r.state.Seq, event)
	if errors.Is(err, ErrOutOfOrder) {
		next, err = r.Journal.At(ctx, r.state.Seq)
	}
	if err == nil {
		r.state = next
	}
	return err
}

// recordMilestones hands the wallet on as soon as the buyer's own node allows,
// which is before the payment's end. If the journal fails, the next round tries again.
func (r *run) recordMilestones(ctx context.Context, status receipt.Status, horizon receipt.Horizon) {
	s := r.state
	switch {
	case s.DeadSlot == 0 && s.Signed.Outlived(horizon):
		_ = r.saveMilestone(ctx, Outlived{s.Attempt, horizon})
	case s.Hold() == HoldInFlight && ranCleanly(status):
		_ = r.saveMilestone(ctx, Confirmed{s.Attempt, status.Slot})
	}
}

// awaitGuard returns once the payment's guard is confirmed or can no longer land.
// Until then no node is even asked about the payment, which would give its signature away.
func (r *run) awaitGuard(ctx context.Context, courier Courier, justChecked bool) error {
	s := r.state
	if !s.awaitsGuard() || s.DeadSlot > 0 {
		return nil
	}
	guards, err := asGuardCourier(courier)
	if err != nil {
		return err
	}
	guard := guardTransaction{"its guard", s.Signed.Guard.Bytes, s.Signed.Guard.Signature, s.Signed.Baseline}
	status, horizon, err := r.land(ctx, guards, guard, justChecked)
	if err != nil {
		return err
	}
	var reached Event = Outlived{s.Attempt, horizon}
	if ranCleanly(status) {
		reached = GuardConfirmed{s.Attempt, status.Slot}
	}
	return r.saveMilestone(ctx, reached)
}

// A guardTransaction is a guard or a Revoke: a transaction that moves no tokens.
type guardTransaction struct {
	name      string // for the reader
	bytes     []byte
	signature solana.Signature
	life      Baseline
}

// land sends a transaction until it has run cleanly, or until the horizon is past
// its life. Bytes that were just checked leave at once. Any others wait until the
// node has shown that it is on their cluster and has not seen them.
func (r *run) land(
	ctx context.Context, guards GuardCourier, tx guardTransaction, justChecked bool,
) (status receipt.Status, horizon receipt.Horizon, err error) {
	node, err := r.ownNode(ctx, justChecked)
	if err != nil {
		return status, horizon, err
	}
	var (
		nextSend, nextHorizon time.Time
		notSent               error
	)
	send := func() {
		var again time.Duration
		again, notSent = guards.Send(ctx, tx.bytes)
		nextSend = time.Now().Add(again)
	}
	if justChecked {
		send()
		nextHorizon = time.Now().Add(horizonPolls * r.Poll)
	}
	gap := errors.New("no answer yet")
	for mayBeDead := !justChecked; ; mayBeDead = true {
		// The horizon comes first, so that a status from before the expiry cannot hide a landing.
		if mayBeDead && !time.Now().Before(nextHorizon) {
			if read, err := node.Horizon(ctx); err == nil {
				horizon, nextHorizon = read, time.Now().Add(horizonPolls*r.Poll)
			}
		}
		status, err = node.Status(ctx, tx.signature)
		if ranCleanly(status) && err == nil {
			return status, horizon, nil
		}
		if tx.life.Outlived(horizon) {
			return receipt.Status{}, horizon, nil
		}
		if !status.Seen && !time.Now().Before(nextSend) {
			send()
		}
		if ctx.Err() == nil { // else the errors say only that the time is up
			gap = whyNotLanded(status, err, notSent)
		}
		r.trace.Note("waiting for %s: %v", tx.name, gap)
		if !sleep(ctx, r.Poll) {
			return status, horizon, fmt.Errorf("%s is not confirmed: %w", tx.name, gap)
		}
	}
}

func whyNotLanded(status receipt.Status, noStatus, notSent error) error {
	switch {
	case noStatus != nil:
		return noStatus
	case status.Error != "":
		return errors.New("the chain rejected it with " + status.Error)
	case status.Seen:
		return errors.New("it is in a block that few validators have yet")
	case notSent != nil:
		return notSent
	default:
		return errors.New("the node has not seen it yet")
	}
}

// ownNode returns the buyer's node, if it is on the payment's chain. A check has just shown that.
func (r *run) ownNode(ctx context.Context, justChecked bool) (Node, error) {
	nodes, err := r.nodes()
	if err != nil || justChecked {
		return nodes.Own, err
	}
	genesis, err := nodes.Own.Cluster(ctx)
	if err != nil {
		return nil, err
	}
	return nodes.Own, r.state.Asked.Network.Confirm(genesis)
}
