package program

import (
	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/pin"
)

// NonceDigits is the length of the random memo, in hexadecimal digits, that
// tells one x402 payment from the next when the seller asks for no memo.
const NonceDigits = 32

// BuildTransfer returns the unsigned transaction for a pin. The nonce is our own
// memo, on a link and on an x402 payment whose seller gave none, and it sets an MPP payment's compute limit.
// The priority fee, in micro-lamports for each compute unit, applies only where the
// buyer pays the fee.
func BuildTransfer(p pin.Pin, blockhash solana.Hash, nonce string, priorityFee uint64) ([]byte, error) {
	t, err := TermsOf(p)
	if err != nil {
		return nil, err
	}
	var calls []solana.Instruction
	switch p.Rail {
	case pin.RailX402:
		calls = x402Calls(p, t, nonce)
	case pin.RailMPP:
		calls = chargeCalls(p, t, nonce, priorityFee)
	default:
		calls = linkCalls(p, t, nonce, priorityFee)
	}
	payer := p.Buyer
	if !t.FeePayer.IsZero() {
		payer = t.FeePayer
	}
	return Unsigned(payer, blockhash, calls...)
}

// x402Calls are in exactly the order that facilitators demand.
func x402Calls(p pin.Pin, t Terms, nonce string) []solana.Instruction {
	memo := t.Memo
	if memo == "" {
		memo = nonce
	}
	budget := computeBudget(transferUnits(memo), 1)
	return append(budget, transferOf(p, p.Destination, p.PriceRaw), call(solana.MemoProgramID, []byte(memo)))
}

// linkCalls end with the transfer and have the link's memo just before it, where
// merchants look. Ours comes first, or two payers of one link could sign the same bytes.
func linkCalls(p pin.Pin, t Terms, nonce string, priorityFee uint64) []solana.Instruction {
	var calls []solana.Instruction
	if priorityFee > 0 {
		calls = computeBudget(transferUnits(nonce)+transferUnits(t.Memo), priorityFee)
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

// transferUnits asks for 20,000 units beside a nonce, as other clients do, and
// for more beside a longer memo: the Memo program's work grows with each byte.
func transferUnits(memo string) uint32 {
	return 20_000 + 1_000*uint32(max(len(memo), NonceDigits)-NonceDigits) //nolint:gosec // a memo that overflows fits no transaction
}

func computeBudget(units uint32, microLamports uint64) []solana.Instruction {
	return []solana.Instruction{
		call(solana.ComputeBudget, le.AppendUint32([]byte{2}, units)),
		call(solana.ComputeBudget, le.AppendUint64([]byte{3}, microLamports)),
	}
}
