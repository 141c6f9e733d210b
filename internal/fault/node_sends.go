package fault

import (
	"encoding/json"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
)

// Payments picks the sends of payments, and not those of the guard that goes
// before a purchase or of the Revoke that may follow one.
func Payments() Match {
	return func(c Call) bool { return Method("sendTransaction")(c) && !IsGuard(c.Sent()) && !IsRevoke(c.Sent()) }
}

// Guards picks the sends of guards.
func Guards() Match { return func(c Call) bool { return IsGuard(c.Sent()) } }

// Sent returns the transaction that a call sends, or nil if it sends none.
func (c Call) Sent() (signed []byte) {
	if c.Method == "sendTransaction" && len(c.Params) > 0 {
		_ = json.Unmarshal(c.Params[0], &signed) // what is not base64 is no transaction
	}
	return signed
}

// IsGuard reports whether a transaction is an approval and a memo, as a guard is.
func IsGuard(transaction []byte) bool {
	approval := program.ApproveChecked(solana.PublicKey{}, solana.PublicKey{}, solana.PublicKey{}, solana.PublicKey{}, 0, 0)
	return startsLike(transaction, approval, 2)
}

// IsRevoke reports whether a transaction is a Revoke and nothing else.
func IsRevoke(transaction []byte) bool {
	return startsLike(transaction, program.Revoke(solana.PublicKey{}, solana.PublicKey{}), 1)
}

// startsLike reports whether a transaction has so many instructions, the first of the example's kind.
func startsLike(transaction []byte, example solana.Instruction, instructions int) bool {
	tx, err := solana.TransactionFromBytes(transaction)
	if err != nil || len(tx.Message.Instructions) != instructions {
		return false
	}
	first := tx.Message.Instructions[0]
	called, _ := tx.Message.Program(first.ProgramIDIndex)
	data, _ := example.Data()
	return called == example.ProgramID() && len(first.Data) == len(data) && first.Data[0] == data[0]
}
