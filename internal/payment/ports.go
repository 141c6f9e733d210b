package payment

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
	"github.com/pinbuy/pinbuy/verify"
)

// A Rail is one way to pay, set up for one request. Its Pin and Propose end the
// attempt with a *pin.Refusal, a *Stop or an Outage; any other error is a fault
// of this machine.
type Rail interface {
	// Pin turns the request into an exact payment. first is the id's earliest pin, or nil.
	Pin(ctx context.Context, t *Trace, first *pin.Pin) (pin.Pin, error)
	// Propose gets or builds unsigned bytes, and checks them against the pin. It
	// is called again if they cannot be released, and then reads the chain afresh.
	// It may itself ask for that with ErrSameBytes, or with Stop.Contended.
	// The memo is new each time, and goes wherever the seller allows one.
	Propose(ctx context.Context, t *Trace, p pin.Pin, memo Memo) (Proposal, error)
	// BlockhashValid asks whether the latest proposal could still land.
	BlockhashValid(ctx context.Context) (bool, error)

	Courier
}

// A Proposal is bytes that have passed a rail's check.
type Proposal struct {
	Checked   verify.Checked
	Guard     verify.Checked // for an order that is Guarded
	Baseline  Baseline
	Envelope  json.RawMessage // saved with the signed bytes
	Sponsored bool            // someone else is to pay the fee
}

// A Courier is the part of a rail that follows released bytes. It cannot make others.
type Courier interface {
	// Deliver offers the saved bytes once. Neither nil nor an error proves anything.
	Deliver(ctx context.Context, t *Trace, s State) (Delivery, error)
	// Reconcile compares a transaction that ran cleanly with the pin. It is pure.
	Reconcile(s State, tx receipt.Transaction, after receipt.Read) (receipt.Receipt, error)
	// Cause tells the reader why the payment failed or expired, if the rail can
	// see why. It decides nothing.
	Cause(ctx context.Context, s State) string
}

// A Policy is the operator's rules: budgets, allow lists, roles and the freeze.
// It ends an attempt as a Rail does.
type Policy interface {
	// Screen is called before the pin and after it. It can only stop early what
	// Permit would refuse, so that no seller or approver is troubled in vain.
	Screen(t *Trace, s State) error
	// Permit is the one decision between the check and the signature.
	Permit(t *Trace, s State) (Permit, error)
	// Explain returns the refusal of a payment that is over a daily total.
	Explain(*OverError) *pin.Refusal
}

// A Permit is the conditions on which a payment may be signed.
type Permit struct {
	Limits  []DailyLimit
	Confirm Confirm
}

// A Confirm runs inside the commit of the signed bytes, and can still stop them
// if the rules changed while the signer worked. It may be nil, and may run twice.
type Confirm func(Documents, State) error

// Documents are a policy's own records, kept in the journal so that they can
// change in the same commit as a payment.
type Documents interface {
	Get(table Table, name string) (json.RawMessage, error)        // nil if there is none
	Put(table Table, name string, document json.RawMessage) error // nil removes it
}

// A Table is a collection of Documents. The policy chooses the names, which are stored.
type Table string

// A Signer holds the buyer's key.
type Signer interface {
	// Sign returns the whole signed transaction, which the engine checks again.
	Sign(ctx context.Context, checked verify.Checked) ([]byte, error)
}

// A Journal is the durable record of every attempt.
type Journal interface {
	UnrecordedLog
	Wallets

	// Apply passes a request's latest state and each event to Next, and saves the
	// result, all in one transaction. There is no other way to change a state.
	Apply(ctx context.Context, key Key, events ...Event) (State, error)
	// Latest returns a request's latest attempt, or the zero State.
	Latest(ctx context.Context, key Key) (State, error)
	// Open returns the attempts that have not ended, oldest first.
	Open(ctx context.Context) ([]State, error)
	// Abandoned returns the attempts that were abandoned and have no receipt, oldest first.
	Abandoned(ctx context.Context) ([]State, error)
	// Each visits attempts, newest first, until visit returns false.
	Each(ctx context.Context, visit func(State) bool) error
	// Fits is Reserved's test of the limits, and reserves nothing.
	Fits(ctx context.Context, amountRaw uint64, r Reservation) error
	// Claim takes a request for this caller; the release is nil if a living
	// caller has it. Claims only spare wasted work: Next is what keeps the promise.
	Claim(key Key) (release func(), err error)
}

// A Stop ends an attempt before anything has left the process, where one
// *pin.Refusal cannot say it all.
type Stop struct {
	Kind        Kind
	Detail      string
	Mismatches  []pin.Refusal
	DeclineCode string
	// Contended says that the wallet's other payments, or their guards, may be the only cause.
	Contended bool
	// OnlyAGuard says that all would pass but for a guard that stands on the token account.
	OnlyAGuard bool
}

func (s *Stop) Error() string {
	if len(s.Mismatches) > 0 {
		return s.Mismatches[0].Error()
	}
	return s.Detail
}

// ErrUnavailable matches every error that Outage has marked.
var ErrUnavailable = errors.New("unavailable")

type outage struct{ cause error }

func (o outage) Error() string   { return ErrUnavailable.Error() + ": " + o.cause.Error() }
func (o outage) Unwrap() []error { return []error{ErrUnavailable, o.cause} }

// Outage marks a remote call's error as a failure to answer. Nil and refusals pass unchanged.
func Outage(err error) error {
	if _, refused := errors.AsType[*pin.Refusal](err); refused || err == nil {
		return err
	}
	return outage{err}
}

// A Host names the machine behind a node's URL, and holds no secret.
type Host string

// Hosts that no URL names. Payments are stored with them, so they never change.
const (
	// Private runs inside this process. It has a chain of its own, although other
	// chains have the same genesis hash.
	Private Host = "this process"
	// UnnamedWitness is a program's own witness that names no host. Any other may take its place.
	UnnamedWitness Host = "the program's own Witness"
)

// A Node is a Solana node. An error means "no answer", never "not there".
type Node interface {
	Host() Host
	Cluster(ctx context.Context) (solana.Hash, error)
	Horizon(ctx context.Context) (receipt.Horizon, error)
	Status(ctx context.Context, signature solana.Signature) (receipt.Status, error)
	Transaction(ctx context.Context, signature solana.Signature) (receipt.Transaction, error)
	// ReadFinal returns a pin's accounts at a finalized slot, no older than minSlot.
	ReadFinal(ctx context.Context, p pin.Pin, minSlot uint64) (receipt.Read, error)
	// Signatures lists one page of the transactions that named an address, newest
	// first. A page shorter than its limit is the node's last.
	Signatures(ctx context.Context, address solana.PublicKey, page receipt.Page) ([]receipt.Mention, error)
}

// ErrNoListing is wrapped by the error of a node that will never list an account's
// transactions. If that is because a program's own node has no such method, the
// error also wraps errors.ErrUnsupported.
var ErrNoListing = errors.New("the node cannot list an account's transactions")

// Nodes are the sources of evidence.
type Nodes struct {
	Own     Node
	Witness Node // nil if there is none
	// OwnCannotList says that Own is a program's own node, with no method for listings.
	OwnCannotList bool
}

// nodes returns the sources of evidence. A witness on our own node's host would
// only repeat it, so it counts as none.
func (r *run) nodes() (Nodes, error) {
	nodes, err := r.Nodes()
	if err == nil && nodes.Witness != nil && nodes.Witness.Host() == nodes.Own.Host() {
		r.trace.Warn("the witness is ignored: it is on %s, as your node is", nodes.Own.Host())
		nodes.Witness = nil
	}
	return nodes, err
}
