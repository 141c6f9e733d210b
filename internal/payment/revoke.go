package payment

// This file removes a guard that is left over, by this home or by one that is lost.
// hold.go has the rules; whatever is done here, the journal allows nothing else.

import (
	"context"
	"errors"
	"slices"

	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/receipt"
	"github.com/pinbuy/pinbuy/verify"
)

func (s State) mayHaveGuardLeft() bool { return s.Hold() == HoldLeftover || s.Hold() == HoldRevoking }

// removeGuard sees to it that an attempt's guard is off the token account. It signs
// at most one Revoke, and none unless a read shows that the guard still stands. The
// error is ErrWalletBusy if that must wait for another payment.
func (r *run) removeGuard(ctx context.Context, signer func() (Signer, error)) error {
	guards, err := r.Guards(r.state)
	if err != nil {
		return err
	}
	if _, err := r.ownNode(ctx, false); err != nil {
		return Outage(err)
	}
	for hasSigned := false; r.state.mayHaveGuardLeft(); {
		if r.state.Hold() == HoldRevoking {
			if err := r.awaitRevoke(ctx, guards, hasSigned); err != nil {
				return err
			}
			continue
		}
		if !hasSigned {
			if err := r.awaitOtherHomes(ctx); err != nil {
				return err
			}
		}
		proposal, err := r.readGuard(ctx, guards)
		if err != nil {
			return err
		}
		switch {
		case !proposal.Needed:
			err = r.saveMilestone(ctx, GuardGone{r.state.Attempt, proposal.Baseline.Slot})
		case hasSigned:
			err = Outage(errors.New("an earlier purchase's guard still stands after its Revoke was sent"))
		default:
			hasSigned = true
			err = r.signRevoke(ctx, proposal, signer)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// revokeStrayGuard removes a guard that no attempt of this home accounts for. The
// look-back has shown that no purchase under it can still land. Unless it fails, the
// payment is to be checked again.
func (a *attempt) revokeStrayGuard(ctx context.Context) error {
	if _, err := a.awaitTurn(ctx); err != nil {
		return err
	}
	guards, err := a.Guards(a.state)
	if err != nil {
		return err
	}
	proposal, err := a.readGuard(ctx, guards)
	if err != nil || !proposal.Needed {
		return err
	}
	if err := a.signRevoke(ctx, proposal, a.revokeSigner); err != nil {
		return err
	}
	if a.state.Hold() != HoldRevoking { // another process has closed the attempt
		return ErrOutOfOrder
	}
	a.trace.Warn("a guard that this home has no record of limits the token account; revoking it in %s",
		a.state.StrayRevoke.Signature)
	if err := a.awaitRevoke(ctx, guards, true); err != nil {
		return err
	}
	if !a.state.StrayRevoke.hasLanded() {
		return Outage(errors.New("the Revoke of a guard that was left over did not land"))
	}
	_, err = a.readGuard(ctx, guards) // so that the next check reads a slot that has the Revoke
	return err
}

// readGuard reads the token account, from a node that has come far enough to show the guard.
func (r *run) readGuard(ctx context.Context, guards GuardCourier) (RevokeProposal, error) {
	for wait := (Waiter{Poll: r.Poll}); ; {
		proposal, err := guards.ProposeRevoke(ctx, r.state)
		if err != nil || proposal.Baseline.Slot >= r.state.guardKnownFrom() {
			return proposal, err
		}
		r.trace.Note("waiting for the node, which is too far behind to show an earlier purchase's guard")
		if !wait.Pause(ctx) {
			return proposal, Outage(errors.New("the node is too far behind to show an earlier purchase's guard"))
		}
	}
}

// signRevoke signs a Revoke and saves it. The signer is not troubled while the journal would refuse it.
func (r *run) signRevoke(ctx context.Context, proposal RevokeProposal, signer func() (Signer, error)) error {
	wallet, err := r.Journal.Wallet(ctx, r.state)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(wallet.Holders, Holder.BlocksRevoke) {
		return ErrWalletBusy
	}
	if err := r.state.expects(proposal.Checked, verify.ForRevoke); err != nil {
		return err
	}
	key, err := signer()
	if err != nil {
		return err
	}
	bytes, err := key.Sign(ctx, proposal.Checked)
	if err != nil {
		return Outage(text.Private(err))
	}
	signature, err := verify.Signed(proposal.Checked, bytes)
	if err != nil {
		return err
	}
	revoke := Revoke{Bytes: bytes, Signature: signature, Baseline: proposal.Baseline}
	if r.state.Signed == nil {
		return r.saveMilestone(ctx, StrayRevokeSigned{r.state.Attempt, revoke})
	}
	return r.saveMilestone(ctx, RevokeSigned{r.state.Attempt, revoke})
}

// awaitRevoke follows the saved Revoke until it can no longer land. Any caller may.
func (r *run) awaitRevoke(ctx context.Context, guards GuardCourier, justChecked bool) error {
	revoke := *r.state.latestRevoke()
	const name = "the Revoke of a guard that was left over"
	tx := guardTransaction{name, revoke.Bytes, revoke.Signature, revoke.Baseline}
	status, horizon, err := r.land(ctx, guards, tx, justChecked)
	if err != nil {
		return Outage(err)
	}
	if ranCleanly(status) {
		r.trace.Inform("revoked a guard that its purchase did not use up, for %d lamports", verify.GuardFeeLamports)
	}
	return r.saveMilestone(ctx, RevokeEnded{r.state.Attempt, revoke.Signature, status, horizon})
}

// removeLeftover removes the guard that a payment has left over. The result stands even if
// that fails, since the wallet's next payment waits until it is done.
func (r *run) removeLeftover(ctx context.Context, result Result, signer func() (Signer, error)) Result {
	if !result.mayHaveGuardLeft() {
		return result
	}
	r.state = result.State
	err := r.removeGuard(ctx, signer)
	switch {
	case err == nil, errors.Is(err, ErrWalletBusy):
	case result.Signed == nil:
		r.trace.Warn("its Revoke may still land, and the next payment waits for that: %v", err)
	default:
		r.trace.Warn("its guard may still limit the token account to %d raw, and is revoked before the next payment: %v",
			result.Signed.Guard.AllowanceRaw, err)
	}
	result.Milestones, result.Warnings = r.state.Milestones, r.trace.current().Warnings
	return result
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
		r := e.newRun(s, progressOf(s.Key))
		if s.Phase() == PhaseAbandoned && s.DeadSlot == 0 {
			r.recordIfDead(ctx)
		}
		revoked := r.removeLeftover(ctx, Result{State: r.state}, signer)
		i := slices.IndexFunc(results, func(result Result) bool { return result.Seq == s.Seq })
		if i >= 0 {
			results[i].Milestones = revoked.Milestones
			results[i].Warnings = slices.Concat(results[i].Warnings, revoked.Warnings)
		}
	}
	return nil
}

// recordIfDead records whether a payment that nobody follows can still land.
func (r *run) recordIfDead(ctx context.Context) {
	node, err := r.ownNode(ctx, false)
	if err != nil {
		return
	}
	if horizon, err := node.Horizon(ctx); err == nil {
		r.recordMilestones(ctx, receipt.Status{}, horizon)
	}
}
