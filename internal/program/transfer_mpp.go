package program

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/pin"
)

// What an MPP server accepts in a compute budget.
const (
	maxChargeUnits = 200_000
	maxChargePrice = 5_000_000 // micro-lamports a unit, where the buyer pays the fee
)

// A charge's compute limit is drawn from this many values: the larger number where
// that still leaves the charge all the units that it needs.
const (
	fewestLimits = 1 << 14
	mostLimits   = 1 << 16
)

// sponsoredPrices is how many compute prices a sponsored payment draws from. The highest
// is a tenth of what MPP servers accept, and adds at most 205 lamports to a fee of 10,000.
const sponsoredPrices = 1 << 10

// drawPrice returns the compute price that a nonce stands for.
func drawPrice(nonce string) uint64 {
	drawn := sha256.Sum256([]byte(nonce))
	return 1 + binary.LittleEndian.Uint64(drawn[4:])%sponsoredPrices
}

// LegsOf returns a pin's transfers in order, each with its memo.
func LegsOf(p pin.Pin, t Invoice) []pin.Split {
	legs := p.Legs()
	legs[0].Memo = t.Memo
	return legs
}

// chargeCalls returns the instructions of an MPP payment.
//
// An MPP server rejects any memo that it did not ask for, so two requests at one
// price and blockhash would be one message, of which only one can land. The nonce
// therefore sets the compute limit and, under a sponsor, the compute price. Should
// two still agree, the journal refuses the second, which is then built again. Two
// homes of one wallet have only the draw to keep them apart.
func chargeCalls(p pin.Pin, t Invoice, nonce string, priorityFee uint64, units uint32) []solana.Instruction {
	var calls []solana.Instruction
	var needed uint32
	for _, leg := range LegsOf(p, t) {
		// A Token-2022 account may demand a memo, and counts only one just before the transfer.
		if leg.Memo != "" {
			calls = append(calls, call(solana.MemoProgramID, []byte(leg.Memo)))
		}
		calls = append(calls, transferOf(p, p.TokenAccount(leg.Payee), leg.AmountRaw))
		needed += transferUnits(leg.Memo)
	}
	lowest := min(cmp.Or(units, needed), maxChargeUnits-fewestLimits)
	drawn := sha256.Sum256([]byte(nonce))
	limit := lowest + binary.LittleEndian.Uint32(drawn[:])%min(mostLimits, maxChargeUnits-lowest)

	price := min(priorityFee, maxChargePrice)
	if !t.FeePayer.IsZero() {
		price = drawPrice(nonce)
	}
	return append(computeBudget(limit, price), calls...)
}
