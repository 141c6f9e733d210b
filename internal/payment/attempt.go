package payment

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

// slowSigning is how old a check may grow before its blockhash is tested again.
const slowSigning = time.Second

// An attempt takes a request to the point of no return. It is the only holder
// of a signer, and anything may stop it.
type attempt struct {
	*work
	req    Request
	rail   Rail
	signer Signer

	settled      uint64 // Wallet.Settled, from before the balances were read
	hasSigned    bool
	newBlockhash Waiter
}

func (a *attempt) run(ctx context.Context) (_ Result, err error) {
	if a.signer, err = a.req.Signer(); err != nil {
		return a.turnAway(ctx, err)
	}
	if a.rail, err = a.req.Rail(); err != nil {
		return Result{}, err
	}
	// A node that cannot be set up must not come to light after the signature.
	nodes, err := a.nodes()
	if err != nil {
		return Result{}, err
	}
	if a.CheckFiles != nil {
		if err := a.CheckFiles(a.state.Order); err != nil {
			return Result{}, err
		}
	}
	if err := a.pin(ctx); err != nil {
		return a.stop(ctx, err)
	}
	for {
		err := a.checkAndRelease(ctx, nodes)
		switch {
		case err == nil:
			return a.settle(ctx, a.rail, true), nil
		case errors.Is(err, ErrWalletBusy):
			err = a.awaitWallet(ctx)
		case errors.Is(err, ErrSameBytes):
			err = a.awaitBlockhash(ctx)
		}
		if err != nil {
			return a.stop(ctx, err)
		}
	}
}

// pin makes the payment durable before any transaction exists.
func (a *attempt) pin(ctx context.Context) error {
	a.trace.Begin(StepMenu)
	if err := a.req.Policy.Screen(a.trace, a.state); err != nil {
		return err
	}
	p, err := a.rail.Pin(ctx, a.trace, a.state.FirstPin)
	if err != nil {
		return err
	}
	a.trace.Begin(StepPin)
	if err := a.apply(ctx, Pinned{a.state.Attempt, p}); err != nil {
		return err
	}
	if err := a.WriteFiles(a.state); err != nil {
		return fmt.Errorf("nothing was signed: %w", err)
	}
	a.trace.pinned(a.state)
	var table string
	if p.Table != 0 {
		table = fmt.Sprint(", table ", p.Table)
	}
	a.trace.Done("%s at %d%s, budget %d, id %s", p.Summary(), p.PriceRaw, table, p.BudgetRaw, a.state.Key)
	if a.state.Exclusive {
		wallet, err := a.Journal.Wallet(ctx, a.state)
		if a.settled = wallet.Settled; err != nil {
			return err
		}
	}
	return a.req.Policy.Screen(a.trace, a.state)
}

// checkAndRelease takes fresh bytes through the check, the policy and the
// signer, and saves them.
func (a *attempt) checkAndRelease(ctx context.Context, nodes Nodes) error {
	a.trace.Begin(StepPrepare)
	proposal, err := a.rail.Propose(ctx, a.trace, *a.state.Pin)
	if stop, ok := errors.AsType[*Stop](err); ok && stop.BalancesMoved && a.walletMoved(ctx) {
		return ErrWalletBusy
	} else if err != nil {
		return err
	}
	checkedAt := time.Now()
	if want := a.state.Pin.Digest(); proposal.Checked.Digest() != want {
		return fmt.Errorf("the checked message belongs to pin %s, not to the journal's %s", proposal.Checked.Digest(), want)
	}

	a.trace.Begin(StepSign)
	permit, err := a.req.Policy.Permit(a.trace, a.state)
	if err != nil {
		return err
	}
	reservation := Reservation{Limits: permit.Limits, ChainTime: proposal.Baseline.ChainTime, Settled: a.settled}
	if a.req.DryRun {
		if err := a.Journal.Fits(ctx, a.state.TotalRaw(), reservation); err != nil {
			return err
		}
		return &Stop{Kind: Checked}
	}
	if err := a.apply(ctx, Reserved{a.state.Attempt, reservation}); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return Outage(errors.New("the check had passed"))
	}
	bytes, err := a.signer.Sign(ctx, proposal.Checked)
	if err != nil {
		return Outage(err)
	}
	a.hasSigned = true
	a.trace.Done("by %s", a.state.Asked.Buyer)

	// Until the commit below, the signature exists only in memory and dies with the process.
	a.trace.Begin(StepVerify)
	signature, err := verify.Signed(proposal.Checked, bytes)
	if err == nil && time.Since(checkedAt) > slowSigning {
		err = a.stillValid(ctx)
	}
	if err != nil {
		return err
	}
	signed := Signed{Bytes: bytes, Signature: signature, Baseline: proposal.Baseline, Envelope: proposal.Envelope, Served: nodes.Served}
	if nodes.Witness != nil {
		signed.Witness = nodes.Witness.Host()
	}
	a.trace.record(true, "the signed bytes are the checked ones; saved as "+signature.String())
	if err := a.apply(ctx, Released{a.state.Attempt, signed, permit.Confirm}); err != nil {
		return err
	}
	a.trace.report() // only now is it true
	return nil
}

// stillValid keeps bytes that a slow signer has outlasted from being released,
// which would hold the id until their expiry could be proved.
func (a *attempt) stillValid(ctx context.Context) error {
	if valid, err := a.rail.BlockhashValid(ctx); valid || err != nil {
		return Outage(err)
	}
	return &pin.Refusal{
		Field: pin.FieldBlockhash, Asked: pin.Text("a blockhash that is still valid"), Found: pin.Text("one that expired while the signer worked"),
		Where: pin.InVerify, Note: "the signature was discarded, so asking again is safe; the signer must answer within about half a minute",
	}
}

// walletMoved reports whether our own payments may have moved the balances.
func (a *attempt) walletMoved(ctx context.Context) bool {
	wallet, err := a.Journal.Wallet(ctx, a.state)
	return err == nil && (len(wallet.Blocking) > 0 || wallet.Settled != a.settled)
}

// awaitWallet waits until no other payment can upset locked bytes. One whose
// process has died is settled here.
func (a *attempt) awaitWallet(ctx context.Context) error {
	// This names no id, which may be another agent's and so private.
	busy := Outage(errors.New("another purchase from this wallet is still open, and the price lock takes one at a time; " +
		"settle or abandon it with `buyer resume`"))
	for wait := (Waiter{Poll: a.Poll}); ; {
		wallet, err := a.Journal.Wallet(ctx, a.state)
		if a.settled = wallet.Settled; err != nil || len(wallet.Blocking) == 0 {
			return err
		}
		a.trace.Note("waiting for another purchase from this wallet: the price lock takes one at a time")
		release, err := a.Journal.Claim(wallet.Blocking[0])
		if release != nil {
			var other Result
			other, err = a.Engine.work(State{Key: wallet.Blocking[0]}, Progress{OnNote: a.req.Progress.OnNote}).carryOn(ctx, release)
			if err == nil && other.End == nil {
				return busy
			}
		}
		if err != nil {
			return err
		}
		if !wait.Pause(ctx) {
			return busy
		}
	}
}

// awaitBlockhash waits for the chain to move, so that the next bytes differ.
func (a *attempt) awaitBlockhash(ctx context.Context) error {
	a.trace.Note("another request has these very bytes; waiting for a new blockhash")
	if a.newBlockhash.Poll = a.Poll; !a.newBlockhash.Pause(ctx) {
		return Outage(errors.New("no new blockhash came, and another request has already signed these very bytes"))
	}
	return nil
}

// stop ends an attempt from which nothing has left the process.
func (a *attempt) stop(ctx context.Context, cause error) (Result, error) {
	if over, ok := errors.AsType[*OverError](cause); ok {
		cause = a.req.Policy.Explain(over)
	}
	end := End{At: time.Now(), Discarded: a.hasSigned}
	if stop, ok := errors.AsType[*Stop](cause); ok {
		end.Kind, end.Detail, end.Mismatches, end.DeclineCode = stop.Kind, stop.Detail, stop.Mismatches, stop.DeclineCode
	} else if refusal, ok := errors.AsType[*pin.Refusal](cause); ok {
		end.Kind, end.Mismatches = Refused, []pin.Refusal{*refusal}
	} else if out, ok := errors.AsType[outage](cause); ok {
		detail, remedy := text.Explain(out.cause)
		end.Kind, end.Detail, end.Remedy = Unavailable, whyStopped(ctx)+detail, remedy
	} else {
		return a.fault(ctx, cause)
	}
	if len(end.Mismatches) > 0 {
		a.failStep("", end.Mismatches[0].Error())
	} else if end.Kind == Unavailable {
		a.failStep("", end.Detail)
	}
	if err := a.apply(ctx, Closed{a.state.Attempt, end}); err != nil {
		return a.turnAway(ctx, err)
	}
	return a.conclude(), nil
}

// fault ends an attempt on an error of this machine. A commit that reported one
// may have reached the disk all the same, and then a later run would send its bytes.
func (a *attempt) fault(ctx context.Context, cause error) (Result, error) {
	if a.state.Seq != 0 && !errors.Is(cause, ErrOutOfOrder) {
		if last, err := a.Journal.Latest(ctx, a.state.Key); err == nil && last.Seq == a.state.Seq && last.Signed != nil {
			a.state = last
			return a.pending(cause.Error()), nil
		}
		// If this fails too, Resume frees the reservation.
		_ = a.apply(ctx, Closed{a.state.Attempt, End{Kind: Unavailable, At: time.Now(), Detail: cause.Error(), Discarded: a.hasSigned}})
	}
	return a.turnAway(ctx, cause)
}
