// Package rail holds what the rails have in common: how a check's facts reach
// the engine, and how bytes that the buyer sends itself are followed.
package rail

import (
	"context"
	"errors"
	"time"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
	"github.com/pinbuy/pinbuy/verify"
)

// ResendPolls spaces the sends of bytes that a node has taken: 2 s on a cluster.
const ResendPolls = 8

// Check verifies bytes, and keeps each field's verdict in the trace. The error is
// a *payment.Stop if any field disagrees.
func Check(t *payment.Trace, p pin.Pin, unsigned []byte, f verify.Facts, terms verify.Terms) (payment.Proposal, error) {
	checked, report := verify.Check(p, unsigned, f, terms)
	t.Compared(report.Lines)
	switch {
	case len(report.Mismatches) == 0:
	case report.Mismatches[0].Field == pin.FieldSimulation && f.SimulationError == chain.AlreadyProcessed:
		return payment.Proposal{}, payment.ErrSameBytes
	default:
		Advise(report.Mismatches, p, f, terms)
		stop := &payment.Stop{Kind: payment.Refused, Mismatches: report.Mismatches}
		stop.Contended = Contended(report.Mismatches)
		stop.OnlyAGuard = OnlyAGuard(report.Mismatches, f, func(f verify.Facts) []pin.Refusal {
			_, report := verify.Check(p, unsigned, f, terms)
			return report.Mismatches
		})
		return payment.Proposal{}, stop
	}
	if f.NoHistory != nil {
		return payment.Proposal{}, payment.Outage(f.NoHistory)
	}
	t.Done("%d fields agree with the pin", len(report.Lines))
	return payment.Proposal{Checked: checked, Sponsored: unsigned[0] > 1, Baseline: payment.Baseline{
		Slot: f.BlockhashSlot, LastValidHeight: f.LastValidHeight, ChainTime: f.ChainTime,
		Before: receipt.Read{
			Slot: f.Slot, BuyerRaw: f.Source.AmountRaw, StoreRaw: f.Destination.AmountRaw,
			TotalPurchases: f.Menu.TotalPurchases, Authority: f.Menu.Authority,
		},
	}}, nil
}

// Contended reports whether another purchase's guard could be all that is wrong.
func Contended(mismatches []pin.Refusal) bool {
	if len(mismatches) == 0 {
		return false
	}
	return mismatches[0].Field == pin.FieldTokenAccount || mismatches[0].Field == pin.FieldSimulation
}

// OnlyAGuard reports whether a check that found mismatches would find none once
// the guard on the token account was revoked. Stores take only classic Token, so an
// allowance on any other account is no guard.
func OnlyAGuard(mismatches []pin.Refusal, f verify.Facts, check func(verify.Facts) []pin.Refusal) bool {
	_, stands := f.Source.OwnAllowance()
	if !stands || !f.Source.Classic || len(mismatches) == 0 || mismatches[0].Field != pin.FieldTokenAccount {
		return false
	}
	f.Source.Delegated, f.SimulationError = false, ""
	return len(check(f)) == 0
}

// BlockhashUnseen reports whether a check may have failed only because the node
// is behind. Behind one URL, the node that simulates may trail the one that knows the hash.
func BlockhashUnseen(refused *payment.Stop, f verify.Facts) bool {
	first := refused.Mismatches[0].Field
	return first == pin.FieldBlockhash && f.Expiry == nil ||
		first == pin.FieldSimulation && f.SimulationError == chain.BlockhashNotFound
}

// Receipts is the Reconcile of a payment.Courier.
type Receipts struct{}

// Reconcile writes the receipt.
func (Receipts) Reconcile(s payment.State, tx receipt.Transaction, after receipt.Read) (receipt.Receipt, error) {
	return receipt.New(receipt.Purchase{Pin: *s.Pin, PinnedAt: s.At, Source: s.Source, Signed: s.Signed.Bytes}, s.Signed.Before, after, tx)
}

// A Sender follows a transaction whose fee the buyer pays.
type Sender struct {
	declined  int
	rejection *chain.Error // of the latest send
}

// Resend says when to send again after a send that ended in err, and whether the
// node declined that one unread.
func (s *Sender) Resend(err error, poll time.Duration) (after time.Duration, declined bool) {
	e, rejected := errors.AsType[*chain.Error](err)
	// All bytes come to one of these two in the end, so neither explains anything.
	if !rejected || e.Preflight != chain.BlockhashNotFound && e.Preflight != chain.AlreadyProcessed {
		s.rejection = e
	}
	if rejected {
		if pause, briefly := e.DeclinedForNow(); briefly {
			s.declined++
			return max(pause, poll*time.Duration(min(s.declined, ResendPolls))), true
		}
	}
	return ResendPolls * poll, false
}

// Cause gives the node's words, if it did not take the bytes.
func (s *Sender) Cause(context.Context, payment.State) string {
	if s.rejection == nil {
		return ""
	}
	return "sending failed: " + s.rejection.Error()
}
