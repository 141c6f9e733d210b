package program

// This file builds what keeps a purchase from costing more than its pin.
//
// make_purchase carries no price, so a merchant who relists a product between
// the signature and the landing could take the buyer's whole balance. Ordinary
// Token and System instructions make such a purchase fail instead. Bytes that
// are built here hold them, as the price lock. Gecko's bytes cannot be changed,
// so a transaction of its own lands before them: the guard.

import (
	"slices"

	"github.com/gagliardetto/solana-go"
	computebudget "github.com/gagliardetto/solana-go/programs/compute-budget"

	"github.com/pinbuy/pinbuy/pin"
)

// Allowance makes the buyer the delegate of its own token account. An owner who
// is also the delegate spends from the allowance, so Token refuses a larger
// charge, whatever the balance. A charge of exactly the amount clears it.
func Allowance(p pin.Pin, amountRaw uint64) solana.Instruction {
	return ApproveChecked(ATA(p.Buyer, p.Mint), p.Mint, p.Buyer, p.Buyer, amountRaw, p.Decimals)
}

// Guard returns the instructions of a guard. Without the memo, two guards with
// one price and one blockhash would be one transaction, which lands only once.
func Guard(p pin.Pin, memo string) []solana.Instruction {
	total, _ := p.TotalRaw() // an overflow gives the largest amount, and verify refuses it
	return []solana.Instruction{Allowance(p, total), call(solana.MemoProgramID, []byte(memo))}
}

// RevokeAllowance removes whatever is left of an Allowance.
func RevokeAllowance(p pin.Pin) solana.Instruction { return Revoke(ATA(p.Buyer, p.Mint), p.Buyer) }

// LockBalances is what the buyer holds at the last read before signing, and what
// the transaction may cost besides the order.
type LockBalances struct {
	TokenRaw     uint64
	Lamports     uint64
	RentLamports uint64 // the rent that the purchase may cost
	PriorityFee  uint64 // micro-lamports for each compute unit; zero for none
}

// A Lock is what follows the purchases in bytes that are built here. Before
// each purchase stands an Allowance of that unit's price: one allowance for the
// total could be used up by the first unit, and would then bound no other.
type Lock struct {
	TokenFloor, LamportFloor uint64 // the least that must be left

	ComputeLimit uint64
	PriorityFee  uint64 // if zero, the bytes set neither it nor the limit

	Memo string // none if empty
}

// NewLock fits a lock to a pin and to the buyer's balances. A balance too low for
// the purchase gives a floor of zero, so that it is reported as a lack of funds.
func NewLock(p pin.Pin, b LockBalances, memo string) Lock {
	total, _ := p.TotalRaw() // an overflow gives the largest amount, and verify refuses it
	limit := computeLimit(p.Units(), b.RentLamports > 0)
	afterFees := less(less(b.Lamports, SignatureFee), PriorityFee(limit, b.PriorityFee))
	return Lock{
		TokenFloor: less(b.TokenRaw, total), LamportFloor: less(afterFees, b.RentLamports),
		ComputeLimit: limit, PriorityFee: b.PriorityFee, Memo: memo,
	}
}

// Instructions returns those that follow the last purchase.
func (l Lock) Instructions(p pin.Pin) []solana.Instruction {
	source := ATA(p.Buyer, p.Mint)
	calls := []solana.Instruction{
		RevokeAllowance(p),
		// A transfer to oneself moves nothing but needs the funds. The first
		// stops a program that charges again once the allowance is spent, the
		// second rent for a token account closed after the signature.
		TransferChecked(source, p.Mint, source, p.Buyer, l.TokenFloor, p.Decimals),
		SendLamports(p.Buyer, p.Buyer, l.LamportFloor),
	}
	if l.PriorityFee != 0 {
		// The runtime reads these before it runs anything, wherever they stand.
		calls = append(calls,
			computebudget.NewSetComputeUnitLimitInstruction(uint32(min(l.ComputeLimit, MaxComputeUnits))).Build(),
			computebudget.NewSetComputeUnitPriceInstruction(l.PriorityFee).Build())
	}
	if l.Memo != "" {
		calls = append(calls, call(solana.MemoProgramID, []byte(l.Memo)))
	}
	return calls
}

// computeLimit fits the limit to the order, since a priority fee is due on all
// of it. A limit too low fails the simulation, before anything is signed.
func computeLimit(units uint64, opensAccount bool) uint64 {
	const (
		perPurchase = 55_000 // 26,000 on devnet, more as the store's list of sales grows, and 4,700 for its allowance
		forFloors   = 10_000 // with the Revoke; 8,400 under the classic Token program
		forMemo     = 35_000
		forAccount  = 25_000 // up to 19,000 on devnet
	)
	limit := forFloors + forMemo + perPurchase*min(units, MaxComputeUnits)
	if opensAccount {
		limit += forAccount
	}
	return min(limit, MaxComputeUnits)
}

func less(held, spent uint64) uint64 { return held - min(held, spent) }

// BuildLocked returns one unsigned transaction that buys every item under the
// price lock, so that the order lands whole or not at all. The error is a
// *pin.Refusal if one transaction cannot hold it.
func BuildLocked(p pin.Pin, lock Lock, blockhash solana.Hash) ([]byte, error) {
	var (
		purchases []solana.Instruction
		unsigned  []byte
		err       error
	)
	closing, lines := lock.Instructions(p), p.Lines()
	// Growing a unit at a time finds the limit, and bounds the work for any quantity.
	for i, item := range lines {
		allowance := Allowance(p, item.PriceRaw)
		purchase := Purchase{
			Store: p.Store, Product: item.Product, Table: p.Table,
			Buyer: p.Buyer, Authority: p.Authority, Mint: p.Mint,
		}.Instruction()
		for fitting := range item.Quantity {
			purchases = append(purchases, allowance, purchase)
			unsigned, err = Unsigned(p.Buyer, blockhash, slices.Concat(purchases, closing)...)
			if err != nil {
				return nil, err
			}
			if len(unsigned) > MaxTransaction {
				lines[i].Quantity = fitting
				return nil, tooLarge(p, p.WithLines(lines[:i+int(min(fitting, 1))]...))
			}
		}
	}
	if len(purchases) == 0 {
		return nil, refuseQuantity(p, pin.Text("nothing to buy"), "ask for at least one unit")
	}
	return unsigned, nil
}

func tooLarge(asked, fitting pin.Pin) error {
	note := "one transaction holds only " + fitting.Summary() + "; split the order"
	return refuseQuantity(asked, pin.AtMost(fitting.Units()), note)
}

func refuseQuantity(p pin.Pin, found pin.Value, note string) error {
	return &pin.Refusal{
		Field: pin.FieldQuantity, Asked: pin.Number(p.Units()), Found: found, Where: pin.InPrepared, Note: note,
	}
}
