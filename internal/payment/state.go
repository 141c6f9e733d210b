// Package payment decides what happens to money, for every kind of seller. It
// keeps one promise above all: a request id pays at most once.
//
// An attempt at a request moves through these phases:
//
//	opened → pinned → reserved → released ─┬→ landed | mismatch   the id is used up
//	   └────────┴─────────┴→ closed        ├→ abandoned           the id is used up
//	        (nothing left the process)     └→ failed | expired    the id may try again
//
// A payment is also never charged more than its pin, and it always ends.
//
// Start with the files that decide. They are pure, and the others only gather what they need:
//
//	state.go      what is known about an attempt
//	next.go       every way in which that may change; the journal allows no other
//	hold.go       which payments of a wallet may be in flight together, and their guards
//	budget.go     the daily totals
//	judge.go      which evidence ends a released payment
//	statement.go  the proof that one has expired
//
// Then follow a request:
//
//	ports.go      what the engine needs from a rail, a policy, a signer, a journal and a node
//	engine.go     the Engine, and a run: one caller's work on one id
//	pay.go        what the id's history allows
//	attempt.go    from a request to the point of no return, by way of
//	              lookback.go, which finds other homes' payments by the memo of tag.go,
//	              probe.go, which tests the nodes, and queue.go, where it waits its turn
//	guard.go      landing a guard before its payment leaves
//	settle.go     from there to an end; deliver.go sends, and gather.go and history.go read the evidence
//	revoke.go     removing a guard that is left over
//	resume.go     the same for every payment that an earlier run left open
//
// trace.go reports progress, and repeat.go lets identical refusals share a record.
package payment

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// A State is an attempt at one request, as the journal stores it. The
// zero State is an id that has never been used.
type State struct {
	Key     Key     `json:"key"`
	Attempt Attempt `json:"attempt"`
	Place
	Order

	Pin *pin.Pin `json:"pin,omitempty"`
	// FirstPin is the earliest pin of the attempts before this one, if they had any.
	FirstPin *pin.Pin `json:"first_pin,omitempty"`
	Reserved bool     `json:"reserved,omitempty"`
	Signed   *Signed  `json:"signed,omitempty"`
	End      *End     `json:"end,omitempty"` // nil while the attempt is open
	Milestones

	Repeats Repeats `json:"repeats,omitzero"`
	// RecordedAs is set if the attempt shares an earlier one's record, and is that one's key.
	RecordedAs *Key `json:"-"`

	Story
	Reply Reply `json:"reply,omitzero"`
}

// A Phase says how far an attempt has come.
type Phase int

// The phases. Those up to PhaseReleased are open.
const (
	PhaseUnused Phase = iota
	PhaseOpened
	PhasePinned
	PhaseReserved
	PhaseReleased
	PhaseClosed
	PhaseLanded
	PhaseMismatch
	PhaseAbandoned
	PhaseFailed
	PhaseExpired
)

// Phase derives the phase from the facts, so that the two cannot disagree.
func (s State) Phase() Phase {
	switch {
	case s.Attempt == 0:
		return PhaseUnused
	case s.End == nil && s.Signed != nil:
		return PhaseReleased
	case s.End == nil && s.Reserved:
		return PhaseReserved
	case s.End == nil && s.Pin != nil:
		return PhasePinned
	case s.End == nil:
		return PhaseOpened
	case s.Signed == nil:
		return PhaseClosed
	case s.End.Kind == Landed:
		return PhaseLanded
	case s.End.Kind == Mismatch:
		return PhaseMismatch
	case s.End.Kind == Failed:
		return PhaseFailed
	case s.End.Kind == Expired:
		return PhaseExpired
	default: // signed bytes with no proved end may have paid
		return PhaseAbandoned
	}
}

// Paid reports whether the attempt is known to have moved money.
func (s State) Paid() bool { return s.Phase() == PhaseLanded || s.Phase() == PhaseMismatch }

// A Key names a request. Each agent has ids of its own.
type Key struct {
	Agent string `json:"agent,omitempty"` // empty for the operator
	ID    string `json:"id"`
}

// ParseKey reads what String wrote.
func ParseKey(name string) Key {
	if agent, id, ok := strings.Cut(name, "/"); ok {
		return Key{Agent: agent, ID: id}
	}
	return Key{ID: name}
}

// String returns the name by which the operator knows the request.
func (k Key) String() string {
	if k.Agent == "" {
		return k.ID
	}
	return k.Agent + "/" + k.ID
}

// An Attempt counts the tries at one request, from 1.
type Attempt uint64

// A Place is where the journal has put an attempt among all the others.
type Place struct {
	Seq uint64 `json:"seq"`
	// At is by the machine's clock. It names the attempt's files and places it in a
	// period. Nothing that ends a payment reads it.
	At time.Time `json:"at"`
}

// An Order is what an attempt starts from.
type Order struct {
	Asked  Asked          `json:"asked"`
	Source receipt.Source `json:"source"`
	Out    string         `json:"out,omitempty"` // the evidence folder, unless it is the default
	// Exclusive says that the wallet may have no other payment in flight beside this
	// one, since that would upset its guard or the balances that its bytes name.
	Exclusive bool `json:"locked,omitempty"`
	// Guarded says that the bytes name no amount, so that a Guard must land before
	// them. Such an order is Exclusive too.
	Guarded bool `json:"guarded,omitempty"`
}

// PriceLocked reports whether the order's own bytes bound its price.
func (o Order) PriceLocked() bool { return o.Exclusive && !o.Guarded }

// Asked is a request as its caller gave it. An id stays bound to it. The engine
// only compares its parts; their stored names are those of the first rail.
type Asked struct {
	Ask     string           `json:"ask"`
	Network pin.Network      `json:"network"`
	Buyer   solana.PublicKey `json:"buyer"`
	Seller  string           `json:"store"`
	Mint    solana.PublicKey `json:"mint"`
	Table   uint8            `json:"table"` // where the seller is to deliver, on a rail that asks
	Budget  string           `json:"budget,omitempty"`
	Rail    pin.Rail         `json:"rail,omitempty"`
	// Binding holds whatever else the rail binds to the id. It must hold no secret.
	Binding string `json:"terms,omitempty"`
}

// Signed is what must be on disk before signed bytes leave the process: the
// bytes, and all that a proof of their expiry starts from.
type Signed struct {
	Bytes []byte `json:"bytes"`
	// Signature is the buyer's own. It names the transaction on chain only if the
	// buyer also pays the fee.
	Signature solana.Signature `json:"signature"`
	Baseline
	Guard *Guard `json:"guard,omitempty"` // set exactly if the order is Guarded
	// Memo is in the bytes or their guard, unless the seller leaves no room for it.
	Memo Memo `json:"memo,omitempty"`
	// Envelope is whatever the rail needs, besides the bytes, to deliver them again.
	Envelope json.RawMessage `json:"envelope,omitempty"`
	// Node is the host of the buyer's node at the signing, and Witness that of the
	// second node, if there was one.
	Node    Host `json:"node,omitempty"`
	Witness Host `json:"witness,omitempty"`
	// WasServed stands for Node in journals of version 2: the host was not Private.
	WasServed bool `json:"served,omitempty"`
}

// A Baseline is the chain as it stood when the bytes were checked.
type Baseline struct {
	Slot            uint64 `json:"slot"` // at which the blockhash was valid
	LastValidHeight uint64 `json:"last_valid_height"`
	// Before holds the paying token account's balance at exactly Before.Slot.
	Before receipt.Read `json:"before"`
	// ChainTime is zero only if the node does not tell the time.
	ChainTime time.Time `json:"chain_time,omitzero"`
}

// Matches reports whether a transaction on chain is these bytes. If someone
// else pays the fee, the first signature is theirs and was blank when we signed.
func (s Signed) Matches(landed []byte) bool {
	const afterFirst = 1 + solana.SignatureLength // a count, then the signatures
	sameLength := len(s.Bytes) > afterFirst && len(landed) == len(s.Bytes)
	if sameLength && solana.SignatureFromBytes(s.Bytes[1:afterFirst]).IsZero() {
		return landed[0] == s.Bytes[0] && bytes.Equal(landed[afterFirst:], s.Bytes[afterFirst:])
	}
	return bytes.Equal(landed, s.Bytes)
}

// A Kind says how an attempt ended.
type Kind string

// The ends of a released payment.
const (
	Landed   Kind = "landed"
	Mismatch Kind = "mismatch"
	Failed   Kind = "failed"
	Expired  Kind = "expired"
	Pending  Kind = "pending" // as an end: abandoned
)

// The ends of an attempt from which nothing left the process. A rail may add its own.
const (
	Checked          Kind = "checked"
	Refused          Kind = "refused"
	Unavailable      Kind = "unavailable"
	AwaitingApproval Kind = "awaiting-approval"
)

// An End is how an attempt ended.
type End struct {
	Kind   Kind      `json:"kind"`
	At     time.Time `json:"at"` // by the machine's clock
	Detail string    `json:"detail,omitempty"`
	Remedy string    `json:"remedy,omitempty"` // what the operator can do about Detail
	// Public says of an Unavailable end that its Detail names nothing of this machine.
	Public bool `json:"public,omitempty"`

	Mismatches  []pin.Refusal `json:"mismatches,omitempty"` // the first is the refusal
	DeclineCode string        `json:"gecko_code,omitempty"` // if the preparer declined
	Discarded   bool          `json:"discarded,omitempty"`  // a signature was made and never left the process

	Receipt     *receipt.Receipt `json:"receipt,omitempty"`
	FeeLamports uint64           `json:"fee_lamports,omitempty"` // of the payment alone
	Abandoned   bool             `json:"abandoned,omitempty"`

	// SpentRaw counts against the daily totals for 24 hours from SpentAt, which
	// is by the chain's clock.
	SpentRaw uint64    `json:"spent_raw,omitempty"`
	SpentAt  time.Time `json:"spent_at,omitzero"`
}

// A Reply is what a seller said to a released payment. It is kept for the
// reader and as a hint of where to search, and proves nothing.
type Reply struct {
	Code      int              `json:"status,omitempty"` // the seller's own; only the rail reads it
	Signature solana.Signature `json:"signature,omitzero"`
	// Goods is the rail's own record of what was delivered; empty if nothing was.
	Goods string `json:"goods,omitempty"`
	// Other is its record of an answer that is not the goods, such as a part or a rejection.
	Other string `json:"other,omitempty"`
}
