package payment

// This file says which payments of one wallet may be in flight together. It is
// pure, and the journal applies it in the commit of each event.
//
// Some bytes name no amount, and the seller could charge the whole balance. A
// guard lands before them: an allowance from the buyer to itself, of exactly the
// pinned total, beyond which the token program refuses to pay. A token account
// has one allowance. Any other payment, guard or Revoke that landed in between
// would use it up or replace it, so a guarded payment must run alone.

import (
	"errors"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/receipt"
	"github.com/pinbuy/pinbuy/verify"
)

// ErrWalletBusy means that the wallet has, or has just had, another payment that
// cannot be in flight beside this one. It is a reason to wait and check again.
var ErrWalletBusy = errors.New("the wallet has another payment in flight")

// A Guard is the signed transaction that must be confirmed before its payment
// leaves the process. It has the payment's blockhash.
type Guard struct {
	Bytes        []byte           `json:"bytes"`
	Signature    solana.Signature `json:"signature"`
	AllowanceRaw uint64           `json:"allowance_raw"`
}

// A Revoke is the signed transaction that removes a guard which is left over.
type Revoke struct {
	Bytes     []byte           `json:"bytes"`
	Signature solana.Signature `json:"signature"`
	Baseline  Baseline         `json:"baseline"`
	// LandedSlot or DeadSlot is set once it can no longer land.
	LandedSlot uint64 `json:"landed_slot,omitempty"`
	DeadSlot   uint64 `json:"dead_slot,omitempty"`
}

// Milestones are what the buyer's node has shown of released bytes, apart from
// their end. Each is zero until it has happened.
type Milestones struct {
	// GuardSlot is where the guard was confirmed. It is saved before the payment leaves.
	GuardSlot uint64 `json:"guard_slot,omitempty"`
	// ConfirmedSlot is where the payment ran cleanly, in a block that was not yet final.
	ConfirmedSlot uint64 `json:"confirmed_slot,omitempty"`
	// DeadSlot is a finalized slot past the life of the blockhash.
	DeadSlot uint64 `json:"dead_slot,omitempty"`

	Revoke *Revoke `json:"revoke,omitempty"` // the latest
	// GuardGone says that a guard which might have been left over is not on the token account.
	GuardGone bool `json:"guard_gone,omitempty"`

	// StrayRevoke removes a guard that a lost home left in this payment's way. It is
	// the one milestone that comes before the payment is signed.
	StrayRevoke *Revoke `json:"stray_revoke,omitempty"`
}

// The events that set Milestones.
type (
	// GuardConfirmed lets a guarded payment leave.
	GuardConfirmed struct {
		Attempt
		Slot uint64
	}
	// Confirmed lets the wallet's next payment start.
	Confirmed struct {
		Attempt
		Slot uint64
	}
	// Outlived says that neither the payment nor its guard can land any more.
	Outlived struct {
		Attempt
		Horizon receipt.Horizon
	}
	// RevokeSigned saves a Revoke before it leaves.
	RevokeSigned struct {
		Attempt
		Revoke Revoke
	}
	// StrayRevokeSigned saves a StrayRevoke before it leaves. An attempt has at most one.
	StrayRevokeSigned struct {
		Attempt
		Revoke Revoke
	}
	// RevokeEnded says that either kind of Revoke is confirmed, or that the horizon is past its life.
	RevokeEnded struct {
		Attempt
		Signature solana.Signature
		Status    receipt.Status
		Horizon   receipt.Horizon
	}
	// GuardGone says that a read of the token account shows no allowance of the buyer's own.
	GuardGone struct {
		Attempt
		ReadSlot uint64
	}
)

// nextMilestones is Next for the events that set Milestones.
func (s State) nextMilestones(event Event) (next Milestones, inOrder, valid bool) {
	next = s.Milestones
	switch e := event.(type) {
	case GuardConfirmed:
		next.GuardSlot = e.Slot
		return next, s.awaitsGuard(), e.Slot > 0
	case Confirmed:
		next.ConfirmedSlot = e.Slot
		return next, s.Hold() == HoldInFlight && !s.awaitsGuard(), e.Slot > 0
	case Outlived:
		next.DeadSlot = e.Horizon.Slot
		return next, s.Signed != nil && s.DeadSlot == 0, s.Signed != nil && s.Signed.Outlived(e.Horizon)
	case RevokeSigned:
		next.Revoke = &e.Revoke
		return next, s.Hold() == HoldLeftover, e.Revoke.isSigned()
	case StrayRevokeSigned:
		next.StrayRevoke = &e.Revoke
		return next, s.mayRevokeStray(), e.Revoke.isSigned()
	case RevokeEnded:
		if s.Hold() != HoldRevoking || e.Signature != s.latestRevoke().Signature {
			return next, false, false
		}
		ended := *s.latestRevoke()
		if ranCleanly(e.Status) {
			ended.LandedSlot = e.Status.Slot
		} else if ended.Baseline.Outlived(e.Horizon) {
			ended.DeadSlot = e.Horizon.Slot
		}
		if s.Signed == nil {
			next.StrayRevoke = &ended
		} else {
			next.Revoke = &ended
		}
		return next, true, !ended.mayLand()
	case GuardGone:
		next.GuardGone = true
		return next, s.Hold() == HoldLeftover, e.ReadSlot >= s.guardKnownFrom()
	default:
		return next, false, false
	}
}

// ranCleanly reports whether most validators have a transaction, without an error.
func ranCleanly(status receipt.Status) bool {
	return status.Seen && (status.Confirmed || status.Final) && status.Error == "" && status.Slot > 0
}

func (r *Revoke) mayLand() bool { return r != nil && r.LandedSlot == 0 && r.DeadSlot == 0 }

func (r *Revoke) hasLanded() bool { return r != nil && r.LandedSlot > 0 }

func (r *Revoke) isSigned() bool { return len(r.Bytes) > 0 && !r.Signature.IsZero() }

// latestRevoke returns the only Revoke of the attempt that could still land, or nil.
// A StrayRevoke has ended before its attempt is signed.
func (s State) latestRevoke() *Revoke {
	if s.Signed == nil {
		return s.StrayRevoke
	}
	return s.Revoke
}

func (s State) mayRevokeStray() bool { return s.Phase() == PhasePinned && s.StrayRevoke == nil }

// fitsGuard reports whether signed bytes have a guard exactly if their order needs one.
func (s State) fitsGuard(signed Signed) bool {
	guard := signed.Guard
	if guard == nil {
		return !s.Guarded
	}
	isSigned := len(guard.Bytes) > 0 && !guard.Signature.IsZero()
	return s.Guarded && s.Exclusive && isSigned && guard.AllowanceRaw == s.TotalRaw()
}

// awaitsGuard reports whether a released payment has a guard that was never confirmed.
func (s State) awaitsGuard() bool {
	return s.Signed != nil && s.Signed.Guard != nil && s.GuardSlot == 0
}

// guardKnownFrom returns the first slot at which the token account shows all that
// the guard and its Revoke will ever do. An older read could miss either.
func (s State) guardKnownFrom() uint64 {
	revoke := s.latestRevoke()
	switch {
	case revoke != nil:
		return max(revoke.LandedSlot, revoke.DeadSlot)
	case s.End != nil && s.End.Receipt != nil:
		return s.End.Receipt.Slot
	case s.GuardSlot > 0:
		return s.GuardSlot
	default:
		return s.DeadSlot
	}
}

// MayDeliver reports whether released bytes may be sent. Once the wallet has been
// handed on they may not, since they could use up the next payment's guard.
func (s State) MayDeliver() bool {
	return s.Phase() == PhaseReleased && s.Hold() == HoldInFlight && !s.awaitsGuard()
}

// PublicSignature returns the payment's signature, or nil while it must be kept
// back. The message is no secret, so whoever had the signature could send the
// payment ahead of its guard.
func (s State) PublicSignature() *solana.Signature {
	if s.Signed == nil || s.awaitsGuard() && s.Hold() == HoldInFlight {
		return nil
	}
	return &s.Signed.Signature
}

// GuardFeeLamports returns what the guard and its Revoke are known to have cost.
func (s State) GuardFeeLamports() (lamports uint64) {
	if s.GuardSlot > 0 {
		lamports += verify.GuardFeeLamports
	}
	if s.Revoke.hasLanded() {
		lamports += verify.GuardFeeLamports
	}
	return lamports
}

// FeeLamports returns every fee that the attempt is known to have cost.
func (s State) FeeLamports() uint64 {
	lamports := s.GuardFeeLamports()
	if s.StrayRevoke.hasLanded() {
		lamports += verify.GuardFeeLamports
	}
	if s.End != nil {
		lamports = add(lamports, s.End.FeeLamports)
	}
	return lamports
}

// A Hold says how an attempt occupies its wallet.
type Hold string

// The holds.
const (
	HoldNone      Hold = ""
	HoldReserved  Hold = "reserved"  // it is about to be signed
	HoldInFlight  Hold = "in-flight" // it or its guard can still land, even if it is abandoned
	HoldConfirmed Hold = "confirmed" // it has run, in a block that is not final yet
	HoldLeftover  Hold = "leftover"  // it can no longer land, and its guard may still stand
	HoldRevoking  Hold = "revoking"  // its Revoke can still land
)

// Hold derives the hold from the facts. A payment whose blockhash is dead holds
// nothing but its guard, even while it is pending.
func (s State) Hold() Hold {
	cannotLand := s.DeadSlot > 0 || s.End != nil && s.Phase() != PhaseAbandoned
	switch {
	case s.Phase() == PhaseReserved:
		return HoldReserved
	case s.latestRevoke().mayLand():
		return HoldRevoking
	case s.Signed == nil:
		return HoldNone
	case cannotLand && s.guardMayStand():
		return HoldLeftover
	case cannotLand:
		return HoldNone
	case s.ConfirmedSlot > 0:
		return HoldConfirmed
	default:
		return HoldInFlight
	}
}

// guardMayStand reports whether only a read can tell that the guard is gone. A
// charge of exactly the allowance clears it, but a charge of nothing may not run.
func (s State) guardMayStand() bool {
	guard := s.Signed.Guard
	if guard == nil || s.GuardGone {
		return false
	}
	usedUp := s.Paid() && guard.AllowanceRaw > 0 && s.End.Receipt.PaidRaw() == guard.AllowanceRaw
	return !usedUp
}

// A Holder is what the wallet's other attempts need to know of one that has a Hold.
type Holder struct {
	Key           Key              `json:"key"`
	Seq           uint64           `json:"seq"`
	Mint          solana.PublicKey `json:"mint"`
	Exclusive     bool             `json:"exclusive"`
	Hold          Hold             `json:"hold"`
	ConfirmedSlot uint64           `json:"confirmed_slot"`
}

// Holder sums the attempt up for the others.
func (s State) Holder() Holder {
	exclusive := s.Exclusive || s.Hold() == HoldRevoking // a Revoke runs alone, whoever signed it
	return Holder{
		Key: s.Key, Seq: s.Seq, Mint: s.Asked.Mint, Exclusive: exclusive,
		Hold: s.Hold(), ConfirmedSlot: s.ConfirmedSlot,
	}
}

// Blocks reports whether h keeps s from being signed, if the check of s read the
// chain at readSlot. A confirmed payment blocks only a check that cannot have seen it.
func (h Holder) Blocks(s State, readSlot uint64) bool {
	switch h.Hold {
	case HoldNone:
		return false
	case HoldLeftover:
		return h.Mint == s.Asked.Mint
	case HoldConfirmed:
		return (h.Exclusive || s.Exclusive) && readSlot < h.ConfirmedSlot
	default:
		return h.Exclusive || s.Exclusive
	}
}

// BlocksRevoke reports whether another attempt's Revoke must wait for h: the
// allowance that it would remove could be h's, and still needed.
func (h Holder) BlocksRevoke() bool {
	return h.Exclusive && (h.Hold == HoldInFlight || h.Hold == HoldConfirmed || h.Hold == HoldRevoking)
}

// EndsFlight reports whether a change of hold ends the flight of signed bytes, which
// may have moved the wallet's balances.
func EndsFlight(before, after Hold) bool {
	return before != after && (before == HoldInFlight || before == HoldRevoking)
}

// A Wallet is what one attempt needs to know of the others that share its key.
type Wallet struct {
	Holders []Holder // oldest first
	// Settled counts the flights that have ended.
	Settled uint64
}

// Admit returns ErrWalletBusy if an event of s must wait for the wallet's other attempts.
func (w Wallet) Admit(s State, event Event) error {
	var busy bool
	switch e := event.(type) {
	case Reserved:
		outOfDate := s.Exclusive && w.Settled != e.Reservation.Settled
		busy = outOfDate || len(w.blocking(s, e.Reservation.ReadSlot)) > 0
	case Released: // a guard may have been left over, or a Revoke sent, while the signer worked
		busy = len(w.blocking(s, e.Signed.Before.Slot)) > 0
	case RevokeSigned, StrayRevokeSigned:
		busy = slices.ContainsFunc(w.Holders, Holder.BlocksRevoke)
	}
	if busy {
		return ErrWalletBusy
	}
	return nil
}

func (w Wallet) blocking(s State, readSlot uint64) []Holder {
	return slices.DeleteFunc(slices.Clone(w.Holders), func(h Holder) bool { return !h.Blocks(s, readSlot) })
}
