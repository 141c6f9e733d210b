package payment

// This file has callers wait for their wallet, in order of arrival. The queue
// only orders them: what keeps payments apart is Wallet.Admit, in the journal.

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/pinbuy/pinbuy/receipt"
)

// queuePoll is the longest pause between two looks at the queue or the journal.
// It asks no node, and each payment in a queue waits about half of it in vain.
const queuePoll = 10 * time.Millisecond

// Wallets is the part of a Journal that keeps one wallet's payments apart.
type Wallets interface {
	// Wallet reports on the other attempts that share s's key.
	Wallet(ctx context.Context, s State) (Wallet, error)
	// Holders returns those of every wallet.
	Holders(ctx context.Context) ([]Holder, error)
	// At returns the attempt with a sequence number.
	At(ctx context.Context, seq uint64) (State, error)
	// ApplyAt is Apply for that attempt, which need not be its request's latest.
	ApplyAt(ctx context.Context, seq uint64, event Event) (State, error)
	// Join puts a caller at the end of its wallet's queue, which all processes share.
	Join(ctx context.Context, s State) (Ticket, error)
}

// A Ticket is a caller's place in a queue. It is dropped if its process dies.
type Ticket interface {
	// First reports whether every earlier caller that cannot run beside this one has left.
	First() (bool, error)
	// Leave may be called more than once.
	Leave()
}

// This names no id, which may be another agent's and so private.
var errStillBusy = Outage(errors.New(
	"another payment from this wallet is still in flight, and the two cannot run side by side"))

// A turn is an attempt's wait for its wallet.
type turn struct {
	ticket  Ticket // nil for a dry run, which signs nothing
	settled uint64 // Wallet.Settled, from before the balances were read
	// confirmedSlot is the latest in which another payment was confirmed by then.
	confirmedSlot uint64
	waits         int       // calls of awaitWallet
	since         time.Time // when it first had to wait
}

// note keeps how the wallet stands before a check.
func (t *turn) note(w Wallet) {
	t.settled, t.confirmedSlot = w.Settled, 0
	for _, h := range w.Holders {
		if h.Hold == HoldConfirmed {
			t.confirmedSlot = max(t.confirmedSlot, h.ConfirmedSlot)
		}
	}
}

// tellWaiting reports a wait, unless it is so short that nobody would notice.
func (a *attempt) tellWaiting() {
	const noticed = time.Second
	if a.turn.since.IsZero() {
		a.turn.since = time.Now()
	}
	if time.Since(a.turn.since) >= noticed {
		a.trace.Note("waiting for another payment from this wallet: the two cannot run side by side")
	}
}

// join takes a place in the queue, unless the attempt has one or needs none.
func (a *attempt) join(ctx context.Context) (err error) {
	if a.turn.ticket == nil && !a.req.DryRun {
		a.turn.ticket, err = a.Journal.Join(ctx, a.state)
	}
	return err
}

// leave lets the next caller come first. From here on the journal holds the wallet for us.
func (a *attempt) leave() {
	if a.turn.ticket != nil {
		a.turn.ticket.Leave()
	}
}

// awaitTurn waits for the callers that came earlier, and reports whether there were any.
func (a *attempt) awaitTurn(ctx context.Context) (waited bool, _ error) {
	for a.turn.ticket != nil {
		first, err := a.turn.ticket.First()
		if first || err != nil {
			return waited, err
		}
		waited = true
		a.tellWaiting()
		if !sleep(ctx, min(a.Poll, queuePoll)) {
			return waited, errStillBusy
		}
	}
	return false, nil
}

// blockers returns the attempts that this one must wait for, and notes how the wallet stands.
func (a *attempt) blockers(ctx context.Context, readSlot uint64) ([]Holder, error) {
	wallet, err := a.Journal.Wallet(ctx, a.state)
	a.turn.note(wallet)
	blocking := wallet.blocking(a.state, readSlot)
	if a.req.DryRun { // only a signature can remove a guard
		blocking = slices.DeleteFunc(blocking, func(h Holder) bool { return h.Hold == HoldLeftover })
	}
	return blocking, err
}

// walletMoved reports whether our own payments may have upset the latest proposal.
// None can have once the attempt has waited twice, the second time for their end.
func (a *attempt) walletMoved(ctx context.Context) bool {
	if a.turn.waits >= 2 {
		return false
	}
	settled := a.turn.settled
	blocking, err := a.blockers(ctx, 0)
	return err == nil && (len(blocking) > 0 || a.turn.settled != settled)
}

// awaitWallet waits until it is this attempt's turn and no other blocks it. At
// first a confirmed payment is no obstacle. If that was not enough, as when the
// node is behind or part of an allowance is left, it waits for that payment's end.
func (a *attempt) awaitWallet(ctx context.Context) error {
	if _, err := a.awaitTurn(ctx); err != nil {
		return err
	}
	var readSlot uint64
	if a.turn.waits == 0 {
		readSlot = math.MaxUint64
	}
	a.turn.waits++
	nextHorizon := time.Now().Add(horizonPolls * a.Poll)
	for {
		blocking, err := a.blockers(ctx, readSlot)
		if err != nil || len(blocking) == 0 {
			return err
		}
		a.tellWaiting()
		if time.Now().After(nextHorizon) {
			a.markDead(ctx, blocking)
			nextHorizon = time.Now().Add(horizonPolls * a.Poll)
			blocking, err = a.blockers(ctx, readSlot)
			if err != nil || len(blocking) == 0 {
				return err
			}
		}
		err = a.unblock(ctx, blocking, readSlot)
		if errors.Is(err, ErrWalletBusy) {
			readSlot = 0 // a Revoke waits for confirmed payments too
		} else if err != nil {
			return err
		}
		if !sleep(ctx, min(a.Poll, queuePoll)) {
			return errStillBusy
		}
	}
}

// unblock does what one of the blockers needs, if no other caller is there to do it.
// Guards come last, since a Revoke must wait for the payments in flight.
func (a *attempt) unblock(ctx context.Context, blocking []Holder, readSlot uint64) error {
	for _, h := range blocking {
		if h.Hold != HoldLeftover && h.Hold != HoldRevoking {
			return a.continueOrphan(ctx, h, readSlot)
		}
	}
	earlier, err := a.Journal.At(ctx, blocking[0].Seq)
	if err != nil {
		return err
	}
	return a.newRun(earlier, Progress{OnNote: a.req.Progress.OnNote}).removeGuard(ctx, a.revokeSigner)
}

// revokeSigner keeps a dry run from signing, should a Revoke that it follows expire.
func (a *attempt) revokeSigner() (Signer, error) {
	if a.req.DryRun {
		return nil, ErrWalletBusy
	}
	return a.signer, nil
}

// continueOrphan continues a payment whose process is gone, until it no longer blocks this attempt.
func (a *attempt) continueOrphan(ctx context.Context, h Holder, readSlot uint64) error {
	release, err := a.Journal.Claim(h.Key)
	if release == nil {
		return err
	}
	orphan := a.newRun(State{Key: h.Key}, Progress{OnNote: a.req.Progress.OnNote})
	orphan.followUntil = func(s State) bool { return s.Hold() == HoldLeftover || !s.Holder().Blocks(a.state, readSlot) }
	result, err := orphan.continueClaimed(ctx, release)
	if err == nil && result.End == nil && !orphan.mayStopFollowing() {
		return errStillBusy
	}
	return err
}

// mayStopFollowing reports whether the caller that continues an orphaned payment has what it needs.
func (r *run) mayStopFollowing() bool { return r.followUntil != nil && r.followUntil(r.state) }

// markDead records which blockers can no longer land. It takes no claim, so that
// neither a stopped process nor an abandoned payment can hold the wallet for good.
// What fails here is tried again with the next horizon.
func (a *attempt) markDead(ctx context.Context, blocking []Holder) {
	nodes, err := a.nodes()
	if err != nil {
		return
	}
	horizon, err := nodes.Own.Horizon(ctx)
	if err != nil {
		return
	}
	for _, h := range blocking {
		other, err := a.Journal.At(ctx, h.Seq)
		if err == nil && other.Signed != nil {
			a.newRun(other, Progress{}).recordMilestones(ctx, receipt.Status{}, horizon)
		}
	}
}
