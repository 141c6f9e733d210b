package ledger

import (
	"math"
	"math/bits"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
)

// The Compute Budget program's instructions.
const (
	requestHeap = 1 + iota
	setUnitLimit
	setUnitPrice
	setDataLimit
)

// A budget is what a message may spend, and pays for that.
type budget struct{ units, fee uint64 }

// budgetOf reads a message's Compute Budget instructions. The priority fee is
// charged on the units requested, whether or not they are used.
func budgetOf(m *solana.Message) (budget, *Failure) {
	const maxUnits, programUnits, builtinUnits = 1_400_000, 200_000, 3_000
	var units uint64
	set := map[byte]uint64{}
	for i, in := range m.Instructions {
		id := m.AccountKeys[in.ProgramIDIndex]
		if programs[id].builtin {
			units += builtinUnits
		} else {
			units += programUnits
		}
		if id != solana.ComputeBudget {
			continue
		}
		data := fields{rest: in.Data}
		var value uint64
		tag := data.u8()
		if tag == setUnitPrice {
			value = data.u64()
		} else {
			value = uint64(data.u32())
		}
		if data.short || tag < requestHeap || tag > setDataLimit {
			return budget{}, instructionFailure(i, errData)
		}
		if _, repeated := set[tag]; repeated {
			return budget{}, &Failure{Reason: DuplicateInstruction, Index: i}
		}
		set[tag] = value
	}
	if limit, given := set[setUnitLimit]; given {
		units = limit
	}
	units = min(units, maxUnits)
	base := uint64(m.Header.NumRequiredSignatures) * program.SignatureFee
	return budget{units: units, fee: base + min(priorityFee(units, set[setUnitPrice]), math.MaxUint64-base)}, nil
}

// priorityFee rounds micro-lamports up, and saturates.
func priorityFee(units, price uint64) uint64 {
	const micro = 1_000_000
	hi, lo := bits.Mul64(units, price)
	lo, carry := bits.Add64(lo, micro-1, 0)
	if hi+carry >= micro {
		return math.MaxUint64
	}
	fee, _ := bits.Div64(hi+carry, lo, micro)
	return fee
}

// Fee returns what a well-formed message costs, apart from rent.
func Fee(m *solana.Message) (uint64, error) {
	b, failure := budgetOf(m)
	if failure != nil {
		return 0, failure
	}
	return b.fee, nil
}

// chargeFee takes the fee from the payer, who must remain able to exist.
func chargeFee(payer *loaded, fee uint64) *Failure {
	switch {
	case !payer.Exists():
		return &Failure{Reason: AccountNotFound}
	case payer.Owner != solana.SystemProgramID || len(payer.Data) > 0:
		return &Failure{Reason: InvalidAccountForFee}
	case payer.Lamports < fee:
		return &Failure{Reason: InsufficientFundsForFee}
	case !rentAllows(payer.Account, Account{Lamports: payer.Lamports - fee}):
		return &Failure{Reason: InsufficientFundsForRent}
	}
	payer.Lamports -= fee
	return nil
}

// rentAllows holds an account to being empty or exempt, unless it was already
// short, and has neither gained lamports nor changed size.
func rentAllows(before, after Account) bool {
	short := func(a Account) bool { return a.Exists() && a.Lamports < Rent(len(a.Data)) }
	return !short(after) || short(before) && len(before.Data) == len(after.Data) && after.Lamports <= before.Lamports
}
