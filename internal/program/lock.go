package program

// This file builds purchases that cannot cost more than their pin.
//
// make_purchase carries no price, so a merchant who relists a product between
// the signature and the landing can take the buyer's whole balance. Ordinary
// Token and System instructions around the purchases make such a transaction
// fail instead.

import (
	"slices"

	"github.com/gagliardetto/solana-go"
	computebudget "github.com/gagliardetto/solana-go/programs/compute-budget"

	"github.com/pinbuy/pinbuy/pin"
)

// LockBalances is what the buyer holds at the last read before signing, and what
// the transaction may cost besides the order.
type LockBalances struct {
	TokenRaw     uint64
	Lamports     uint64
	RentLamports uint64 // the rent that the purchase may cost
	PriorityFee  uint64 // micro-lamports for each compute unit; zero for none
}

// Lock returns the instruction that precedes the purchases, and then those
// that follow them. Source is the buyer's token account. A balance too low for
// the purchase gives a floor of zero, so that it is reported as a lack of funds.
func Lock(p pin.Pin, source solana.PublicKey, b LockBalances) []solana.Instruction {
	total, _ := p.TotalRaw() // an overflow gives the largest amount, and verify refuses it
	limit := computeLimit(p.Units(), b.RentLamports > 0)
	lamportsLeft := less(less(less(b.Lamports, SignatureFee), PriorityFee(limit, b.PriorityFee)), b.RentLamports)
	guards := []solana.Instruction{
		// An owner who is also the delegate spends from the allowance, which a
		// deposit before the landing cannot loosen.
		ApproveChecked(source, p.Mint, p.Buyer, p.Buyer, total, p.Decimals),
		Revoke(source, p.Buyer),
		// A transfer to oneself moves nothing but needs the funds. The first
		// stops a program that charges again once the allowance is spent, the
		// second rent for a token account closed after the signature.
		TransferChecked(source, p.Mint, source, p.Buyer, less(b.TokenRaw, total), p.Decimals),
		SendLamports(p.Buyer, p.Buyer, lamportsLeft),
	}
	if b.PriorityFee == 0 {
		return guards
	}
	// The runtime reads these before it runs anything, wherever they stand.
	return append(guards,
		computebudget.NewSetComputeUnitLimitInstruction(uint32(limit)).Build(),
		computebudget.NewSetComputeUnitPriceInstruction(b.PriorityFee).Build())
}

// computeLimit fits the limit to the order, since a priority fee is due on all
// of it. A limit too low fails the simulation, before anything is signed.
func computeLimit(units uint64, opensAccount bool) uint64 {
	const (
		perPurchase = 50_000 // 26,000 on devnet, and more as the store's list of sales grows
		forGuards   = 15_000 // 13,000 under the classic Token program
		forAccount  = 25_000 // up to 19,000 on devnet
	)
	limit := forGuards + perPurchase*min(units, MaxComputeUnits)
	if opensAccount {
		limit += forAccount
	}
	return min(limit, MaxComputeUnits)
}

func less(held, spent uint64) uint64 { return held - min(held, spent) }

// BuildLocked returns one unsigned transaction that buys every item inside the
// guards, so that the order lands whole or not at all. The error is a
// *pin.Refusal if one transaction cannot hold it.
func BuildLocked(p pin.Pin, b LockBalances, blockhash solana.Hash) ([]byte, error) {
	instructions := Lock(p, ATA(p.Buyer, p.Mint), b)

	// Growing a unit at a time finds the limit, and bounds the work for any quantity.
	var unsigned []byte
	var units int
	lines := p.Lines()
	for i, item := range lines {
		purchase := Purchase{
			Store: p.Store, Product: item.Product, Table: p.Table,
			Buyer: p.Buyer, Authority: p.Authority, Mint: p.Mint,
		}.Instruction()
		for fitting := range item.Quantity {
			instructions = slices.Insert(instructions, 1+units, solana.Instruction(purchase))
			var err error
			if unsigned, err = Unsigned(p.Buyer, blockhash, instructions...); err != nil {
				return nil, err
			}
			if len(unsigned) > MaxTransaction {
				lines[i].Quantity = fitting
				return nil, tooLarge(p, p.WithLines(lines[:i+int(min(fitting, 1))]...))
			}
			units++
		}
	}
	if units == 0 {
		return nil, refuse(p, pin.Text("nothing to buy"), "ask for at least one unit")
	}
	return unsigned, nil
}

func tooLarge(asked, fitting pin.Pin) error {
	return refuse(asked, pin.AtMost(fitting.Units()), "one transaction holds only "+fitting.Summary()+"; split the order")
}

func refuse(p pin.Pin, found pin.Value, note string) error {
	return &pin.Refusal{Field: pin.FieldQuantity, Asked: pin.Number(p.Units()), Found: found, Where: pin.InPrepared, Note: note}
}
