package program

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/pin"
)

// NonceDigits is the length of the random memo, in hexadecimal digits, that
// tells one x402 payment from the next when the seller asks for no memo.
const NonceDigits = 32

// TaggedMemoDigits is the length of a memo in which a request's tag follows the nonce.
const TaggedMemoDigits = 64

// BuildTransfer returns the unsigned transaction for a pin. The nonce is our own
// memo, on a link and on an x402 payment whose seller gave none. In any other payment
// it sets the compute budget. The priority fee, in micro-lamports for each compute
// unit, applies only where the buyer pays the fee.
func BuildTransfer(p pin.Pin, blockhash solana.Hash, nonce string, priorityFee uint64) ([]byte, error) {
	return BuildMeasured(p, blockhash, nonce, priorityFee, 0)
}

// BuildMeasured is BuildTransfer for a transfer that needs so many compute units.
// Zero leaves that to an estimate.
func BuildMeasured(p pin.Pin, blockhash solana.Hash, nonce string, priorityFee uint64, units uint32) ([]byte, error) {
	t, err := InvoiceOf(p)
	if err != nil {
		return nil, err
	}
	var calls []solana.Instruction
	switch p.Rail {
	case pin.RailX402:
		calls = x402Calls(p, t, nonce, units)
	case pin.RailMPP:
		calls = chargeCalls(p, t, nonce, priorityFee, units)
	default:
		calls = linkCalls(p, t, nonce, priorityFee, units)
	}
	payer := p.Buyer
	if !t.FeePayer.IsZero() {
		payer = t.FeePayer
	}
	if p.Rail.IsWeb() { // x402 forbids a client to build legacy messages
		return unsignedAs(solana.MessageVersionV0, payer, blockhash, calls)
	}
	return Unsigned(payer, blockhash, calls...)
}

// x402Calls are in exactly the order that facilitators demand.
func x402Calls(p pin.Pin, t Invoice, nonce string, units uint32) []solana.Instruction {
	memo, price := nonce, uint64(1)
	if t.Memo != "" { // then only the compute price can tell two payments apart
		memo, price = t.Memo, drawPrice(nonce)
	}
	budget := computeBudget(cmp.Or(units, transferUnits(memo)), price)
	return append(budget, transferOf(p, p.Destination, p.PriceRaw), call(solana.MemoProgramID, []byte(memo)))
}

// linkCalls end with the transfer and have the link's memo just before it, where
// merchants look. Ours comes first, or two payers of one link could sign the same bytes.
func linkCalls(p pin.Pin, t Invoice, nonce string, priorityFee uint64, units uint32) []solana.Instruction {
	var calls []solana.Instruction
	if priorityFee > 0 {
		calls = computeBudget(cmp.Or(units, transferUnits(nonce, t.Memo)), priorityFee)
	}
	if nonce != "" {
		calls = append(calls, call(solana.MemoProgramID, []byte(nonce)))
	}
	if t.Memo != "" {
		calls = append(calls, call(solana.MemoProgramID, []byte(t.Memo)))
	}
	return append(calls, transferOf(p, p.Destination, p.PriceRaw, t.References...))
}

// transferOf is TransferChecked of the pin's mint, which both token programs take in the same form.
func transferOf(p pin.Pin, to solana.PublicKey, amountRaw uint64, references ...solana.PublicKey) solana.Instruction {
	classic := TransferChecked(p.Source(), p.Mint, to, p.Buyer, amountRaw, p.Decimals)
	accounts := classic.Accounts()
	for _, reference := range references {
		accounts = append(accounts, solana.Meta(reference))
	}
	data, _ := classic.Data() // it only returns the bytes that it was made with
	return call(p.MintProgram(), data, accounts...)
}

// What the Memo program costs, in compute units.
const (
	memoCallUnits  = 2_000
	asciiByteUnits = 355
	// Any other character's cost depends on its place in Unicode's tables, and is
	// about this for a Chinese one. So such a memo is measured where that is possible.
	otherCharacterUnits = 12_000
)

// transferUnits asks for 20,000 units beside a memo of up to 32 bytes, as other clients
// do, and for no more than longer ones need: hosted facilitators reject a high limit.
func transferUnits(memos ...string) uint32 {
	const usual, usualMemo = 20_000, memoCallUnits + 32*asciiByteUnits
	var needed uint32
	for _, memo := range memos {
		if memo != "" {
			needed += memoCallUnits
		}
		for _, character := range memo {
			if isPlain(character) {
				needed += asciiByteUnits
			} else {
				needed += otherCharacterUnits
			}
		}
	}
	return usual + max(needed, usualMemo) - usualMemo
}

func isPlain(character rune) bool { return ' ' <= character && character <= '~' }

// NeedsMeasuring reports whether a pin's transfer has a compute limit that can only
// be estimated, because of a memo that is not plain ASCII.
func NeedsMeasuring(p pin.Pin, priorityFee uint64) bool {
	t, err := InvoiceOf(p)
	if err != nil || !p.Rail.IsWeb() && priorityFee == 0 {
		return false
	}
	return slices.ContainsFunc(LegsOf(p, t), func(leg pin.Split) bool {
		return strings.ContainsFunc(leg.Memo, func(character rune) bool { return !isPlain(character) })
	})
}

func computeBudget(units uint32, microLamports uint64) []solana.Instruction {
	return []solana.Instruction{
		call(solana.ComputeBudget, le.AppendUint32([]byte{2}, units)),
		call(solana.ComputeBudget, le.AppendUint64([]byte{3}, microLamports)),
	}
}
