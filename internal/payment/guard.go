package payment

// This file lands a payment's guard, and revokes one that is left over. hold.go
// has the rules; whatever is done here, the journal allows nothing else.

import (
	"context"
	"errors"
	"fmt"
	"slices"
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

// reach records a milestone. If another process has been quicker, it takes that one's state.
func (w *work) reach(ctx context.Context, event Event) error {
	next, err := w.Journal.ApplyAt(ctx, w.state.Seq, event)
	if errors.Is(err, ErrOutOfOrder) {
		next, err = w.Journal.At(ctx, w.state.Seq)
	}
	if err == nil {
		w.state = next
	}
	return err
}

// recordMilestones hands the wallet on as soon as the buyer's own node allows,
// which is before the payment's end. If the journal fails, the next round tries again.
func (w *work) recordMilestones(ctx context.Context, status receipt.Status, horizon receipt.Horizon) {
	switch s := w.state; {
	case s.DeadSlot == 0 && s.Signed.Outlived(horizon):
		_ = w.reach(ctx, Outlived{s.Attempt, horizon})
	case s.Hold() == HoldInFlight && ranCleanly(status):
		_ = w.reach(ctx, Confirmed{s.Attempt, status.Slot})
	}
}

// awaitGuard returns once the payment's guard is confirmed or can no longer land.
// Until then no node is even asked about the payment, which would give its signature away.
func (w *work) awaitGuard(ctx context.Context, courier Courier, justChecked bool) error {
	s := w.state
	if !s.awaitsGuard() || s.DeadSlot > 0 {
		return nil
	}
	guards, err := asGuardCourier(courier)
	if err != nil {
		return err
	}
	guard := upkeep{"its guard", s.Signed.Guard.Bytes, s.Signed.Guard.Signature, s.Signed.Baseline}
	status, horizon, err := w.land(ctx, guards, guard, justChecked)
	if err != nil {
		return err
	}
	var reached Event = Outlived{s.Attempt, horizon}
	if ranCleanly(status) {
		reached = GuardConfirmed{s.Attempt, status.Slot}
	}
	return w.reach(ctx, reached)
}

// An upkeep is a guard or a Revoke: a transaction that moves no tokens.
type upkeep struct {
	name      string // for the reader
	bytes     []byte
	signature solana.Signature
	life      Baseline
}

// land sends a transaction until it has run cleanly, or until the horizon is past
// its life. Bytes that were just checked leave at once. Any others wait until the
// node has shown that it is on their cluster and has not seen them.
func (w *work) land(
	ctx context.Context, guards GuardCourier, tx upkeep, justChecked bool,
) (status receipt.Status, horizon receipt.Horizon, err error) {
	node, err := w.ownNode(ctx, justChecked)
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
		nextHorizon = time.Now().Add(horizonPolls * w.Poll)
	}
	gap := errors.New("no answer yet")
	for mayBeDead := !justChecked; ; mayBeDead = true {
		// The horizon comes first, so that a status from before the expiry cannot hide a landing.
		if mayBeDead && !time.Now().Before(nextHorizon) {
			if read, err := node.Horizon(ctx); err == nil {
				horizon, nextHorizon = read, time.Now().Add(horizonPolls*w.Poll)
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
		w.trace.Note("waiting for %s: %v", tx.name, gap)
		if !sleep(ctx, w.Poll) {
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
func (w *work) ownNode(ctx context.Context, justChecked bool) (Node, error) {
	nodes, err := w.nodes()
	if err != nil || justChecked {
		return nodes.Own, err
	}
	genesis, err := nodes.Own.Cluster(ctx)
	if err != nil {
		return nil, err
	}
	return nodes.Own, w.state.Asked.Network.Confirm(genesis)
}

func (s State) mayHaveGuardLeft() bool { return s.Hold() == HoldLeftover || s.Hold() == HoldRevoking }

// removeGuard sees to it that an attempt's guard is off the token account. It signs
// at most one Revoke, and none unless a read shows that the guard still stands. The
// error is ErrWalletBusy if that must wait for another payment.
func (w *work) removeGuard(ctx context.Context, signer func() (Signer, error)) error {
	courier, err := w.Courier(w.state)
	if err != nil {
		return err
	}
	guards, err := asGuardCourier(courier)
	if err != nil {
		return err
	}
	if _, err := w.ownNode(ctx, false); err != nil {
		return Outage(err)
	}
	for hasSigned := false; w.state.mayHaveGuardLeft(); {
		if w.state.Hold() == HoldRevoking {
			if err := w.awaitRevoke(ctx, guards, hasSigned); err != nil {
				return err
			}
			continue
		}
		proposal, err := w.readGuard(ctx, guards)
		switch {
		case err != nil:
		case !proposal.Needed:
			err = w.reach(ctx, GuardGone{w.state.Attempt, proposal.Baseline.Slot})
		case hasSigned:
			err = Outage(errors.New("an earlier purchase's guard still stands after its Revoke was sent"))
		default:
			hasSigned, err = true, w.signRevoke(ctx, proposal, signer)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readGuard reads the token account, from a node that has come far enough to show the guard.
func (w *work) readGuard(ctx context.Context, guards GuardCourier) (RevokeProposal, error) {
	for wait := (Waiter{Poll: w.Poll}); ; {
		proposal, err := guards.ProposeRevoke(ctx, w.state)
		if err != nil || proposal.Baseline.Slot >= w.state.guardKnownFrom() {
			return proposal, err
		}
		w.trace.Note("waiting for the node, which is too far behind to show an earlier purchase's guard")
		if !wait.Pause(ctx) {
			return proposal, Outage(errors.New("the node is too far behind to show an earlier purchase's guard"))
		}
	}
}

// signRevoke signs a Revoke and saves it. The signer is not troubled while the journal would refuse it.
func (w *work) signRevoke(ctx context.Context, proposal RevokeProposal, signer func() (Signer, error)) error {
	wallet, err := w.Journal.Wallet(ctx, w.state)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(wallet.Holders, Holder.BlocksRevoke) {
		return ErrWalletBusy
	}
	if err := w.state.expects(proposal.Checked, verify.ForRevoke); err != nil {
		return err
	}
	key, err := signer()
	if err != nil {
		return err
	}
	bytes, err := key.Sign(ctx, proposal.Checked)
	if err != nil {
		return Outage(err)
	}
	signature, err := verify.Signed(proposal.Checked, bytes)
	if err != nil {
		return err
	}
	revoke := Revoke{Bytes: bytes, Signature: signature, Baseline: proposal.Baseline}
	return w.reach(ctx, RevokeSigned{w.state.Attempt, revoke})
}

// awaitRevoke follows the saved Revoke until it can no longer land. Any caller may.
func (w *work) awaitRevoke(ctx context.Context, guards GuardCourier, justChecked bool) error {
	revoke := *w.state.Revoke
	tx := upkeep{"the Revoke of a guard that was left over", revoke.Bytes, revoke.Signature, revoke.Baseline}
	status, horizon, err := w.land(ctx, guards, tx, justChecked)
	if err != nil {
		return Outage(err)
	}
	if ranCleanly(status) {
		w.trace.Inform("revoked a guard that its purchase did not use up, for %d lamports", verify.GuardFeeLamports)
	}
	return w.reach(ctx, RevokeEnded{w.state.Attempt, revoke.Signature, status, horizon})
}

// tidy removes the guard that a payment has left over. The result stands even if
// that fails, since the wallet's next payment waits until it is done.
func (w *work) tidy(ctx context.Context, r Result, signer func() (Signer, error)) Result {
	if !r.mayHaveGuardLeft() {
		return r
	}
	w.state = r.State
	err := w.removeGuard(ctx, signer)
	if err != nil && !errors.Is(err, ErrWalletBusy) {
		w.trace.Warn("its guard may still limit the token account to %d raw, and is revoked before the next payment: %v",
			r.Signed.Guard.AllowanceRaw, err)
	}
	r.Milestones, r.Warnings = w.state.Milestones, w.trace.current().Warnings
	return r
}

// revokeLeftovers removes every guard that is left over, and brings the results up to date.
func (e *Engine) revokeLeftovers(ctx context.Context, results []Result, progressOf func(Key) Progress) error {
	holders, err := e.Journal.Holders(ctx)
	if err != nil {
		return err
	}
	signer := func() (Signer, error) {
		if e.RevokeSigner == nil {
			return nil, errors.New("there is no key to sign its Revoke")
		}
		return e.RevokeSigner(ctx)
	}
	for _, h := range holders {
		if !h.Exclusive { // it has no guard
			continue
		}
		s, err := e.Journal.At(ctx, h.Seq)
		if err != nil {
			return err
		}
		if s.Phase() == PhaseUnused { // it has just been refused, and merged into an earlier record
			continue
		}
		w := e.work(s, progressOf(s.Key))
		if s.Phase() == PhaseAbandoned && s.DeadSlot == 0 {
			w.lookAtHorizon(ctx)
		}
		tidied := w.tidy(ctx, Result{State: w.state}, signer)
		if i := slices.IndexFunc(results, func(r Result) bool { return r.Seq == s.Seq }); i >= 0 {
			results[i].Milestones = tidied.Milestones
			results[i].Warnings = slices.Concat(results[i].Warnings, tidied.Warnings)
		}
	}
	return nil
}

// lookAtHorizon records whether a payment that nobody follows can still land.
func (w *work) lookAtHorizon(ctx context.Context) {
	node, err := w.ownNode(ctx, false)
	if err != nil {
		return
	}
	if horizon, err := node.Horizon(ctx); err == nil {
		w.recordMilestones(ctx, receipt.Status{}, horizon)
	}
}
