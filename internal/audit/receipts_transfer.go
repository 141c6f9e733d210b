package audit

import (
	"fmt"
	"math/big"
	"math/bits"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// This file reads a payment for a URL or a link from the chain, and compares its legs with a receipt.

// transferIn reads a transaction whose calls to a token program are all transfers
// from one account. It also returns that account.
func transferIn(tx *chain.Landed) (_ *Payment, source solana.PublicKey) {
	legs := tx.Transfers()
	if len(legs) == 0 || len(legs) > 1+pin.MaxSplits {
		return nil, source
	}
	first := legs[0]
	p := &Payment{
		Program: first.Program, TokenProgram: first.Program, Quantity: 1, Mint: tx.Ownership[first.Destination].Mint,
		Buyer: first.Buyer, Payee: first.Payee, Destination: first.Destination,
		legs: legs, terms: program.Invoice{Memo: first.Memo, References: first.References}, priced: true,
	}
	for i, l := range legs {
		var overflow uint64
		p.PriceRaw, overflow = bits.Add64(p.PriceRaw, l.AmountRaw, 0)
		if overflow != 0 || l.Source != first.Source || l.Buyer != first.Buyer {
			return nil, source
		}
		if i > 0 {
			p.Splits[i-1] = pin.Split{Payee: l.Payee, AmountRaw: l.AmountRaw, Memo: l.Memo}
		}
	}

	// No rail names itself on the chain, so its shape must tell. A seller's URL is on no chain either.
	payer, last := tx.Keys[0], tx.Calls[len(tx.Calls)-1]
	if payer != p.Buyer {
		p.terms.FeePayer = payer
	}
	switch sponsored := payer != p.Buyer; {
	case len(legs) == 1 && sponsored && last.Program == solana.MemoProgramID:
		p.Rail, p.terms.Memo = pin.RailX402, string(last.Data)
	case len(legs) > 1 || sponsored:
		p.Rail = pin.RailMPP
	default:
		p.Rail, p.Store = pin.RailTransfer, p.Payee.String()
	}
	return p, first.Source
}

// onRail returns the payment under a receipt's rail, where the chain cannot tell:
// one transfer at the buyer's own fee is the same by MPP as for a link.
func (p Payment) onRail(rail pin.Rail) *Payment {
	if rail == pin.RailMPP && p.Rail == pin.RailTransfer && len(p.terms.References) == 0 {
		p.Rail, p.Store = pin.RailMPP, ""
	}
	return &p
}

// compareSplits holds a receipt to every split on the chain, and to no other.
func (r *ReceiptResult) compareSplits(says, truth Document) {
	for i := range pin.MaxSplits + 1 {
		for _, part := range []string{"payee", "amount_raw", "memo"} {
			if field := fmt.Sprintf("splits.%d.%s", i, part); !same(says[field], truth[field]) {
				r.contradict(field, Value(says[field]), Value(truth[field]), "")
				return
			}
		}
	}
}

// checkLegs is checkPayee for a price with splits: each payee is richer by its legs.
func (r *ReceiptResult) checkLegs(p Payment) {
	for _, l := range p.legs {
		share := new(big.Int)
		for _, other := range p.legs {
			if other.Destination == l.Destination {
				share.Add(share, new(big.Int).SetUint64(other.AmountRaw))
			}
		}
		switch kept := p.tx.Delta(l.Destination); {
		case l.Payee == p.Buyer:
			r.contradict("destination", name("a seller other than the buyer"), name(l.Destination.String()),
				"the buyer paid a part of the price to itself")
		case kept.Cmp(share) < 0:
			r.contradict("splits", Value(share.String()), Value(kept.String()),
				l.Payee.String()+" did not keep its part of the price")
		}
	}
}
