package audit

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"math/bits"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// This file reads a payment for a URL or a link from the chain, and compares its legs with a receipt.

// A leg is one transfer of tokens in a transaction.
type leg struct {
	pin.Split // its Memo is the one just before it

	program, source, destination, buyer solana.PublicKey
	references                          []solana.PublicKey
}

// legs returns nil if a call to a token program is anything but a transfer.
func (tx *transaction) legs() []leg {
	const tagTransfer, tagTransferChecked, amountEnd = 3, 12, 9
	var legs []leg
	for i, c := range tx.calls {
		accounts := c.accounts
		switch {
		case !program.IsTokenProgram(c.program):
			continue
		case len(c.data) < amountEnd:
			return nil
		case c.data[0] == tagTransferChecked && len(accounts) >= 4:
			accounts = slices.Concat(accounts[:1], accounts[2:]) // without the mint, as in a plain transfer
		case c.data[0] != tagTransfer || len(accounts) < 3:
			return nil
		}
		l := leg{program: c.program, source: accounts[0], destination: accounts[1], buyer: accounts[2], references: accounts[3:]}
		l.Payee, l.AmountRaw = tx.Ownership[l.destination].Owner, binary.LittleEndian.Uint64(c.data[1:])
		if i > 0 && tx.calls[i-1].program == solana.MemoProgramID {
			l.Memo = string(tx.calls[i-1].data)
		}
		legs = append(legs, l)
	}
	return legs
}

// transfer reads a transaction whose calls to a token program are all transfers
// from one account. It also returns that account.
func (tx *transaction) transfer() (_ *Payment, source solana.PublicKey) {
	legs := tx.legs()
	if len(legs) == 0 || len(legs) > 1+pin.MaxSplits {
		return nil, source
	}
	first := legs[0]
	p := &Payment{
		Program: first.program, TokenProgram: first.program, Quantity: 1, Mint: tx.Ownership[first.destination].Mint,
		Buyer: first.buyer, Payee: first.Payee, Destination: first.destination,
		legs: legs, terms: program.Terms{Memo: first.Memo, References: first.references}, priced: true,
	}
	for i, l := range legs {
		var overflow uint64
		p.PriceRaw, overflow = bits.Add64(p.PriceRaw, l.AmountRaw, 0)
		if overflow != 0 || l.source != first.source || l.buyer != first.buyer {
			return nil, source
		}
		if i > 0 {
			p.Splits[i-1] = l.Split
		}
	}

	// No rail names itself on the chain, so its shape must tell. A seller's URL is on no chain either.
	payer, last := tx.Keys[0], tx.calls[len(tx.calls)-1]
	if payer != p.Buyer {
		p.terms.FeePayer = payer
	}
	switch sponsored := payer != p.Buyer; {
	case len(legs) == 1 && sponsored && last.program == solana.MemoProgramID:
		p.Rail, p.terms.Memo = pin.RailX402, string(last.data)
	case len(legs) > 1 || sponsored:
		p.Rail = pin.RailMPP
	default:
		p.Rail, p.Store = pin.RailTransfer, p.Payee.String()
	}
	return p, first.source
}

// claimedAs returns the payment under a receipt's rail, where the chain cannot tell:
// one transfer at the buyer's own fee is the same by MPP as for a link.
func (p Payment) claimedAs(rail pin.Rail) *Payment {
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
			if other.destination == l.destination {
				share.Add(share, new(big.Int).SetUint64(other.AmountRaw))
			}
		}
		switch kept := p.tx.delta(l.destination); {
		case l.Payee == p.Buyer:
			r.contradict("destination", name("a seller other than the buyer"), name(l.destination.String()),
				"the buyer paid a part of the price to itself")
		case kept.Cmp(share) < 0:
			r.contradict("splits", Value(share.String()), Value(kept.String()), l.Payee.String()+" did not keep its part of the price")
		}
	}
}
