package program

import "github.com/gagliardetto/solana-go"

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
