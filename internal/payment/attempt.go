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

// staleCheck is how old a check may grow before it is no longer taken on trust.
const staleCheck = time.Second

// An attempt takes a request to the point of no return. It is the only holder
// of a signer for payments, and anything may stop it.
type attempt struct {
	*run
	req    Request
	rail   Rail
	signer Signer

	turn         turn
	memo         Memo    // of the latest proposal
	history      *listed // nil until what is new on the account has been listed
	hasSigned    bool
	newBlockhash Waiter
}

func (a *attempt) start(ctx context.Context) (_ Result, err error) {
	a.signer, err = a.req.Signer()
	if err != nil {
		return a.reject(ctx, err)
	}
	a.rail, err = a.req.Rail()
	if err != nil {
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
	if err := a.pinAndRelease(ctx, nodes); err != nil {
		return a.stop(ctx, err)
	}
	return a.removeLeftover(ctx, a.settle(ctx, a.rail, true), a.revokeSigner), nil
}

// pinAndRelease checks the payment again for as long as only other payments stand in its way.
func (a *attempt) pinAndRelease(ctx context.Context, nodes Nodes) error {
	defer a.leave()
	// An exclusive payment takes its place as it arrives. Any other does so once it
	// is pinned, since its seller may be slow, or ask for no payment at all.
	if a.state.Exclusive {
		if err := a.join(ctx); err != nil {
			return err
		}
	}
	if err := a.pin(ctx); err != nil {
		return err
	}
	if err := a.join(ctx); err != nil {
		return err
	}
	probe := a.startProbe(ctx, nodes)
	defer probe.stop()
	for {
		err := a.checkAndRelease(ctx, nodes, probe)
		switch {
		case errors.Is(err, ErrWalletBusy):
			err = a.awaitWallet(ctx)
		case errors.Is(err, errCheckAgain):
			err = nil
		case a.metStrayGuard(err, nodes):
			err = a.revokeStrayGuard(ctx)
			if err == nil || errors.Is(err, ErrWalletBusy) {
				err = a.awaitWallet(ctx)
			}
		case errors.Is(err, ErrSameBytes):
			err = a.awaitBlockhash(ctx)
		default:
			return err
		}
		if err != nil {
			return err
		}
	}
}

// metStrayGuard reports whether a check failed only for a guard that this attempt may
// revoke. Without a look-back, nothing shows that the guard's purchase can no longer land.
func (a *attempt) metStrayGuard(checkErr error, nodes Nodes) bool {
	return failedOnlyForAGuard(checkErr) && !a.req.DryRun && !nodes.OwnCannotList && a.state.mayRevokeStray()
}

func failedOnlyForAGuard(checkErr error) bool {
	stop, stopped := errors.AsType[*Stop](checkErr)
	return stopped && stop.OnlyAGuard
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
	if refusal := beyondFirstPin(a.state.FirstPin, p); refusal != nil {
		return refusal
	}
	if err := a.apply(ctx, Pinned{a.state.Attempt, p}); err != nil {
		return err
	}
	if err := a.WriteFiles(a.state); err != nil {
		return fmt.Errorf("nothing was signed: %w", err)
	}
	a.tellPinned()
	if a.state.Exclusive {
		wallet, err := a.Journal.Wallet(ctx, a.state)
		if err != nil {
			return err
		}
		a.turn.note(wallet)
	}
	return a.req.Policy.Screen(a.trace, a.state)
}

// checkAndRelease takes fresh bytes through the check, the policy and the signer,
// and saves them. The first check does not wait for the wallet, so that a refusal
// never queues.
func (a *attempt) checkAndRelease(ctx context.Context, nodes Nodes, probe *probe) error {
	proposal, checkedAt, err := a.proposeUnlessPaid(ctx, nodes.Own)
	if err != nil {
		return err
	}
	if err := probe.canSettle(proposal.Sponsored); err != nil {
		return err
	}
	if err := a.hasHistory(); err != nil {
		return err
	}
	waited, err := a.awaitTurn(ctx)
	if err != nil {
		return err
	}
	if waited && time.Since(checkedAt) > staleCheck {
		return ErrWalletBusy
	}
	permit, err := a.reserve(ctx, proposal.Baseline)
	if err != nil {
		return err
	}
	// Until release commits them, the signatures exist only in memory and die with the process.
	signed, err := a.sign(ctx, proposal)
	if err != nil {
		return err
	}
	if time.Since(checkedAt) > staleCheck {
		if err := a.stillValid(ctx); err != nil {
			return err
		}
	}
	return a.release(ctx, signed, nodes, permit)
}

// propose gets bytes that the rail has checked against this attempt's own pin.
func (a *attempt) propose(ctx context.Context) (Proposal, error) {
	a.trace.Begin(StepPrepare)
	a.memo = a.state.Tag().NewMemo()
	proposal, err := a.rail.Propose(ctx, a.trace, *a.state.Pin, a.memo)
	if stop, ok := errors.AsType[*Stop](err); ok && stop.Contended && a.walletMoved(ctx) {
		return proposal, ErrWalletBusy
	}
	if err != nil {
		return proposal, err
	}
	a.trace.Begin(StepSign)
	if a.state.Guarded {
		if err := a.state.expects(proposal.Guard, verify.ForGuard); err != nil {
			return proposal, err
		}
	}
	return proposal, a.state.expects(proposal.Checked, verify.ForPayment)
}

// expects fails unless a message was checked against the attempt's pin, and for this purpose.
func (s State) expects(checked verify.Checked, purpose verify.Purpose) error {
	if checked.Digest() != s.Pin.Digest() || checked.Purpose() != purpose {
		return fmt.Errorf("the checked message is not the %s of the journal's pin %s", purpose, s.Pin.Digest())
	}
	return nil
}

// reserve asks the policy, and sets the amount and the wallet aside. A dry run ends here.
func (a *attempt) reserve(ctx context.Context, read Baseline) (Permit, error) {
	permit, err := a.req.Policy.Permit(a.trace, a.state)
	if err != nil {
		return permit, err
	}
	reservation := Reservation{
		Limits: permit.Limits, ChainTime: read.ChainTime, LastValidHeight: read.LastValidHeight,
		Settled: a.turn.settled, ReadSlot: read.Before.Slot,
	}
	if a.req.DryRun {
		if err := a.Journal.Fits(ctx, a.state.TotalRaw(), reservation); err != nil {
			return permit, err
		}
		return permit, &Stop{Kind: Checked}
	}
	// A payment that has become final since no longer blocks this one, but the balances still lack it.
	if a.state.Exclusive && read.Before.Slot < a.turn.confirmedSlot {
		return permit, ErrWalletBusy
	}
	return permit, a.apply(ctx, Reserved{a.state.Attempt, reservation})
}

// sign asks the signer, and checks each answer again. The guard is signed first,
// so that the payment's signature never exists without it.
func (a *attempt) sign(ctx context.Context, proposal Proposal) (signed Signed, err error) {
	if ctx.Err() != nil {
		return signed, Outage(errors.New("the check had passed"))
	}
	signed = Signed{Baseline: proposal.Baseline, Envelope: proposal.Envelope, Memo: a.memo}
	if a.state.Guarded {
		signed.Guard = &Guard{AllowanceRaw: a.state.TotalRaw()}
		signed.Guard.Bytes, err = a.signer.Sign(ctx, proposal.Guard)
		if err != nil {
			return signed, Outage(text.Private(err))
		}
		a.hasSigned = true
	}
	signed.Bytes, err = a.signer.Sign(ctx, proposal.Checked)
	if err != nil {
		return signed, Outage(text.Private(err))
	}
	a.hasSigned = true
	a.tellSigned()

	a.trace.Begin(StepVerify)
	signed.Signature, err = verify.Signed(proposal.Checked, signed.Bytes)
	if err == nil && a.state.Guarded {
		signed.Guard.Signature, err = verify.Signed(proposal.Guard, signed.Guard.Bytes)
	}
	return signed, err
}

// release saves the signed bytes and their guard in one commit.
func (a *attempt) release(ctx context.Context, signed Signed, nodes Nodes, permit Permit) error {
	signed.Node = nodes.Own.Host()
	if nodes.Witness != nil {
		signed.Witness = nodes.Witness.Host()
	}
	a.trace.record(true, savedAs(signed))
	if err := a.apply(ctx, Released{a.state.Attempt, signed, permit.Confirm}); err != nil {
		return err
	}
	a.trace.report() // only now is it true
	return nil
}

// stillValid keeps bytes that a slow signer has outlasted from being released,
// which would hold the id until their expiry could be proved.
func (a *attempt) stillValid(ctx context.Context) error {
	valid, err := a.rail.BlockhashValid(ctx)
	if valid || err != nil {
		return Outage(err)
	}
	return &pin.Refusal{
		Field: pin.FieldBlockhash, Where: pin.InVerify,
		Asked: pin.Text("a blockhash that is still valid"), Found: pin.Text("one that expired while the signer worked"),
		Note: "the signature was discarded, so asking again is safe; the signer must answer within about half a minute",
	}
}

// awaitBlockhash waits for the chain to move, so that the next bytes differ.
func (a *attempt) awaitBlockhash(ctx context.Context) error {
	a.trace.Note("another request has these very bytes; waiting for a new blockhash")
	a.newBlockhash.Poll = a.Poll
	if !a.newBlockhash.Pause(ctx) {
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
		end.Public = !text.IsPrivate(cause)
	} else {
		return a.fault(ctx, cause)
	}
	if len(end.Mismatches) > 0 {
		a.failStep("", end.Mismatches[0].Error())
	} else if end.Kind == Unavailable {
		a.failStep("", end.Detail)
	}
	events := []Event{Closed{a.state.Attempt, end}}
	if a.state.mayMerge(end) && a.RemoveFiles != nil {
		events = append(events, Merged{a.state.Attempt, a.RemoveFiles})
	}
	if err := a.apply(ctx, events...); err != nil {
		return a.reject(ctx, err)
	}
	return a.conclude(), nil
}

// fault ends an attempt on an error of this machine. A commit that reported one
// may have reached the disk all the same, and then a later run would send its bytes.
func (a *attempt) fault(ctx context.Context, cause error) (Result, error) {
	if a.state.Seq != 0 && !errors.Is(cause, ErrOutOfOrder) {
		last, err := a.Journal.Latest(ctx, a.state.Key)
		if err == nil && last.Seq == a.state.Seq && last.Signed != nil {
			a.state = last
			return a.pendingOnFault(cause), nil
		}
		// If this fails too, Resume frees the reservation.
		end := End{Kind: Unavailable, At: time.Now(), Detail: cause.Error(), Discarded: a.hasSigned}
		_ = a.apply(ctx, Closed{a.state.Attempt, end})
	}
	return a.reject(ctx, cause)
}

// The functions below only report progress.

func (a *attempt) tellPinned() {
	a.trace.pinned(a.state)
	p := a.state.Pin
	a.trace.Done("%s, budget %d, id %s", p.PricedSummary(), p.BudgetRaw, a.state.Key)
}

func (a *attempt) tellSigned() {
	if a.state.Guarded {
		a.trace.Done("with its guard, by %s", a.state.Asked.Buyer)
	} else {
		a.trace.Done("by %s", a.state.Asked.Buyer)
	}
}

// savedAs names no signature, since a guarded payment's must be kept back; see PublicSignature.
func savedAs(signed Signed) string {
	if signed.Guard != nil {
		return "the signed bytes and their guard are the checked ones; both saved"
	}
	return "the signed bytes are the checked ones, and are saved"
}
