// Package pricelock builds purchases that cannot cost more than their pin.
//
// make_purchase carries no price, so a merchant who relists a product between
// the signature and the landing can take the buyer's whole balance. Ordinary
// Token and System instructions around the purchases make such a transaction
// fail instead.
package pricelock

import (
	"math"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/rail/letmebuy/codec"
	"github.com/pinbuy/pinbuy/internal/solana/spl"
	"github.com/pinbuy/pinbuy/pin"
)

// Balances is what the buyer holds at the last read before signing.
type Balances struct {
	TokenRaw     uint64
	Lamports     uint64
	RentLamports uint64 // the rent that the purchase may cost
}

// Guards returns the instruction that precedes the purchases, and then those
// that follow them. Source is the buyer's token account. A balance too low for
// the purchase gives a floor of zero, so that it is reported as a lack of funds.
func Guards(p pin.Pin, source solana.PublicKey, b Balances) []solana.Instruction {
	total, ok := p.TotalRaw()
	if !ok {
		total = math.MaxUint64
	}
	return []solana.Instruction{
		// An owner who is also the delegate spends from the allowance, which a
		// deposit before the landing cannot loosen.
		spl.ApproveChecked(source, p.Mint, p.Buyer, p.Buyer, total, p.Decimals),
		spl.Revoke(source, p.Buyer),
		// A transfer to oneself moves nothing but needs the funds. The first
		// stops a program that charges again once the allowance is spent, the
		// second rent for a token account closed after the signature.
		spl.TransferChecked(source, p.Mint, source, p.Buyer, less(b.TokenRaw, total), p.Decimals),
		spl.SendLamports(p.Buyer, p.Buyer, less(less(b.Lamports, spl.SignatureFee), b.RentLamports)),
	}
}

func less(held, spent uint64) uint64 { return held - min(held, spent) }

// Build returns an unsigned transaction that buys the whole quantity inside
// the guards. The error is a *pin.Refusal if one transaction cannot hold it.
func Build(p pin.Pin, b Balances, blockhash solana.Hash) ([]byte, error) {
	purchase := codec.Purchase{
		Store: p.Store, Product: p.Product, Table: p.Table,
		Buyer: p.Buyer, Authority: p.Authority, Mint: p.Mint,
	}.Instruction()
	guards := Guards(p, purchase.AccountValues[codec.AtSource].PublicKey, b)

	// Growing a unit at a time finds the limit, and bounds the work for any quantity.
	var unsigned []byte
	instructions := guards
	for fitting := range p.Quantity {
		instructions = slices.Insert(instructions, 1, solana.Instruction(purchase))
		var err error
		if unsigned, err = spl.Unsigned(p.Buyer, blockhash, instructions...); err != nil {
			return nil, err
		}
		if len(unsigned) > spl.MaxTransaction {
			return nil, refuse(p, pin.AtMost(fitting), "one transaction holds no more of this product; split the order")
		}
	}
	if unsigned == nil {
		return nil, refuse(p, pin.Text("nothing to buy"), "ask for at least one unit")
	}
	return unsigned, nil
}

func refuse(p pin.Pin, found pin.Value, note string) error {
	return &pin.Refusal{Field: pin.FieldQuantity, Asked: pin.Number(p.Quantity), Found: found, Where: pin.InPrepared, Note: note}
}
