package store

import (
	"context"
	"fmt"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/verify"
)

var _ payment.GuardCourier = (*Courier)(nil)

// A Replay is a Preparer that stands for a recording. It has signatures and no
// key, so it cannot sign a new guard. Its method returns a type of this package,
// so that no program outside the module can be one.
type Replay interface {
	Preparer
	RecordedGuard() RecordedGuard
}

// A RecordedGuard says what stands for the guard in a replay. The zero value has
// a new one built, which suits a recording that never comes to be sent.
type RecordedGuard struct {
	None  bool   // the purchase was made without one
	Bytes []byte // the one that landed
}

// NeedsGuard reports whether a guard must land before the preparer's bytes.
func NeedsGuard(preparer Preparer) bool { return !recordedGuard(preparer).None }

func recordedGuard(preparer Preparer) RecordedGuard {
	if replay, ok := preparer.(Replay); ok {
		return replay.RecordedGuard()
	}
	return RecordedGuard{}
}

// guardFor builds the guard of a checked purchase, and checks it.
func (p *Purchase) guardFor(purchase verify.Checked) (verify.Checked, error) {
	if recorded := recordedGuard(p.Preparer).Bytes; recorded != nil {
		return verify.CheckGuard(purchase, recorded)
	}
	tx, err := solana.TransactionFromBytes(p.unsigned)
	if err != nil {
		return verify.Checked{}, err
	}
	unsigned, err := program.Unsigned(p.pin.Buyer, tx.Message.RecentBlockhash, program.Guard(p.pin, p.Terms.Memo)...)
	if err != nil {
		return verify.Checked{}, err
	}
	return verify.CheckGuard(purchase, unsigned)
}

// Send offers a guard or a Revoke to the buyer's own node, and never to a relay.
func (c *Courier) Send(ctx context.Context, signed []byte) (time.Duration, error) {
	err := c.Chain.Send(ctx, signed)
	again, _ := c.Resend(err, c.Poll)
	return again, err
}

// ProposeRevoke reads the token account, and builds a Revoke if a guard stands on it.
func (c *Courier) ProposeRevoke(ctx context.Context, s payment.State) (payment.RevokeProposal, error) {
	p := *s.Pin
	facts, err := c.Chain.Facts(ctx, p, nil)
	if err != nil {
		return payment.RevokeProposal{}, payment.Outage(err)
	}
	proposal := payment.RevokeProposal{
		Baseline: payment.Baseline{Slot: facts.Slot, LastValidHeight: facts.LastValidHeight},
	}
	_, proposal.Needed = facts.Source.OwnAllowance()
	if !proposal.Needed {
		return proposal, nil
	}
	unsigned, err := program.Unsigned(p.Buyer, facts.LatestBlockhash, program.RevokeAllowance(p))
	if err != nil {
		return proposal, err
	}
	proposal.Checked, err = verify.CheckRevoke(p, unsigned, facts)
	return proposal, err
}

// stillGuarded fails unless the guard and the store both stand as they were signed for.
func (c *Courier) stillGuarded(ctx context.Context, s payment.State) error {
	p, guard := *s.Pin, s.Signed.Guard
	facts, err := c.Chain.Facts(ctx, p, nil)
	if err != nil {
		return err
	}
	if facts.Slot < s.GuardSlot {
		return fmt.Errorf("the node reads slot %d, and their guard is in slot %d", facts.Slot, s.GuardSlot)
	}
	if err := changed(p, facts.Menu); err != nil {
		return err
	}
	allowanceRaw, stands := facts.Source.OwnAllowance()
	if !stands || allowanceRaw != guard.AllowanceRaw {
		return fmt.Errorf("the guard's allowance of %d is no longer on the token account", guard.AllowanceRaw)
	}
	return nil
}
