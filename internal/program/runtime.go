package program

// This file has the rules of the Solana runtime that belong to no one program.

import (
	"math"
	"math/bits"

	"github.com/gagliardetto/solana-go"
)

// Message returns what follows a transaction's signatures, or nil if the bytes
// end before that. No transaction has room for a count of more than one byte.
func Message(transaction []byte) []byte {
	if len(transaction) == 0 {
		return nil
	}
	start := 1 + int(transaction[0])*solana.SignatureLength
	if start >= len(transaction) {
		return nil
	}
	return transaction[start:]
}

// MaxComputeUnits is the most that one transaction may ask for.
const MaxComputeUnits = 1_400_000

// PriorityFee returns the lamports that a compute limit costs at a price in
// micro-lamports a unit, or the largest uint64 if that is more. The fee is due
// on the limit, not on the units used.
func PriorityFee(limit, microLamports uint64) uint64 {
	const perLamport = 1_000_000
	high, low := bits.Mul64(microLamports, min(limit, MaxComputeUnits))
	if high >= perLamport {
		return math.MaxUint64
	}
	lamports, fraction := bits.Div64(high, low, perLamport)
	return lamports + min(fraction, 1, math.MaxUint64-lamports)
}

// Derive returns a program's address for seeds. A seed of more than 32 bytes
// gives the zero address, which is no program's.
func Derive(program solana.PublicKey, seeds ...[]byte) solana.PublicKey {
	address, _, _ := solana.FindProgramAddress(seeds, program)
	return address
}
