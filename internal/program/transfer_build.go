package program

import (
	"encoding/binary"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/pin"
)

// NonceDigits is the length of the random memo, in hexadecimal digits, that
// tells one x402 payment from the next when the seller asks for no memo.
const NonceDigits = 32

// BuildTransfer returns the unsigned transaction for a pin. The nonce is the memo of an
// x402 payment whose seller gave none. The priority fee, in micro-lamports for
// each compute unit, applies only where the buyer pays the fee.
func BuildTransfer(p pin.Pin, blockhash solana.Hash, nonce string, priorityFee uint64) ([]byte, error) {
	t, err := TermsOf(p)
	if err != nil {
		return nil, err
	}
	transfer := TransferChecked(ATA(p.Buyer, p.Mint), p.Mint, p.Destination, p.Buyer, p.PriceRaw, p.Decimals)
	if p.Rail == pin.RailX402 {
		if t.Memo == "" {
			t.Memo = nonce
		}
		// Facilitators demand exactly this order.
		return Unsigned(t.FeePayer, blockhash, append(computeBudget(t.Memo, 1), transfer, transferCall(solana.MemoProgramID, []byte(t.Memo)))...)
	}

	accounts := transfer.Accounts()
	for _, reference := range t.References {
		accounts = append(accounts, solana.Meta(reference))
	}
	data, err := transfer.Data()
	if err != nil {
		return nil, err
	}
	var calls []solana.Instruction
	if priorityFee > 0 {
		calls = computeBudget(t.Memo, priorityFee)
	}
	// Merchants read the last instruction as the transfer, and the one before as its memo.
	if t.Memo != "" {
		calls = append(calls, transferCall(solana.MemoProgramID, []byte(t.Memo)))
	}
	return Unsigned(p.Buyer, blockhash, append(calls, transferCall(solana.TokenProgramID, data, accounts...))...)
}

// computeBudget asks for 20,000 units beside a nonce, as other clients do, and
// for more beside a longer memo: the Memo program's work grows with each byte.
func computeBudget(memo string, microLamports uint64) []solana.Instruction {
	units := 20_000 + 1_000*uint32(max(len(memo), NonceDigits)-NonceDigits) //nolint:gosec // a memo that overflows fits no transaction
	return []solana.Instruction{
		transferCall(solana.ComputeBudget, binary.LittleEndian.AppendUint32([]byte{2}, units)),
		transferCall(solana.ComputeBudget, binary.LittleEndian.AppendUint64([]byte{3}, microLamports)),
	}
}

func transferCall(program solana.PublicKey, data []byte, accounts ...*solana.AccountMeta) solana.Instruction {
	return solana.NewInstruction(program, accounts, data)
}
