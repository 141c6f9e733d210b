package verify

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// The Compute Budget program's two instructions that set a fee, and its rules.
const (
	setUnitLimit = 2 // a u32 of compute units
	setUnitPrice = 3 // a u64 of micro-lamports for each

	unitsPerCall       = 200_000 // without a limit
	unitsPerBudgetCall = 3_000
)

// A computeBudget is what a message's Compute Budget instructions set.
type computeBudget struct {
	limit, price       uint64
	hasLimit, hasPrice bool
}

func isBudget(call solana.CompiledInstruction) bool {
	data := call.Data
	return len(call.Accounts) == 0 && (len(data) == 5 && data[0] == setUnitLimit || len(data) == 9 && data[0] == setUnitPrice)
}

// checkBudgetCall reads data that passed isBudget. A repeat is refused, since
// it leaves open which of the two sets the fee.
func (c *checker) checkBudgetCall(b *computeBudget, data []byte) {
	var repeated bool
	if data[0] == setUnitLimit {
		repeated, b.hasLimit, b.limit = b.hasLimit, true, uint64(binary.LittleEndian.Uint32(data[1:]))
	} else {
		repeated, b.hasPrice, b.price = b.hasPrice, true, binary.LittleEndian.Uint64(data[1:])
	}
	if repeated {
		asked := pin.Text("at most one compute limit and one compute price")
		c.refuse(pin.FieldFee, asked, pin.Text("a second one"), pin.InPrepared, "the fee is set twice"+distrust)
	}
}

// fee returns what the message costs even if it fails, or the largest uint64
// if that is more.
func (b computeBudget) fee(m *solana.Message) uint64 {
	limit := b.limit
	if b.hasPrice && !b.hasLimit {
		limit = uint64(len(m.Instructions)-1)*unitsPerCall + unitsPerBudgetCall
	}
	return sum(program.PriorityFee(limit, b.price), program.SignatureFee*uint64(m.Header.NumRequiredSignatures))
}

// sum saturates, so that an overflow exceeds a cap instead of slipping under it.
func sum(a, b uint64) uint64 { return a + min(b, math.MaxUint64-a) }

// rent returns what the buyer pays for the merchant's token account, which the
// program opens when it is missing. No instruction shows this cost.
func (c *checker) rent() uint64 {
	if c.facts == nil || c.facts.Destination.Exists || c.pin.Rail != pin.RailStore {
		return 0
	}
	return c.facts.AccountRent
}

// guardFee returns the fee of the guard that goes before the bytes, if one does.
func (c *checker) guardFee() uint64 {
	if c.terms.Guarded {
		return GuardFeeLamports
	}
	return 0
}

// checkFee takes the fees of the purchase and its guard together.
func (c *checker) checkFee(fee uint64) {
	total, due := sum(fee, c.rent()), "this fee, in lamports, is due even if the purchase fails"
	switch limit := c.terms.MaxFeeLamports; {
	case fee > limit && c.terms.PriorityFee > 0:
		c.refuse(pin.FieldFee, pin.AtMost(limit), pin.Number(fee), pin.InPrepared, due)
	case fee > limit && fee-c.guardFee() <= program.SignatureFee: // the bytes add nothing to the least fee
		c.refuse(pin.FieldFee, pin.AtMost(limit), pin.Number(fee), pin.InPrepared, fmt.Sprintf(
			"a purchase costs %d lamports, and its guard %d", program.SignatureFee, c.guardFee()))
	case fee > limit:
		c.refuse(pin.FieldFee, pin.AtMost(limit), pin.Number(fee), pin.InPrepared, due+distrust)
	case total > c.terms.MaxLamports:
		c.refuse(pin.FieldFee, pin.AtMost(c.terms.MaxLamports), pin.Number(total), pin.InPrepared, fmt.Sprintf(
			"the fee is %d lamports and rent for the merchant's token account %d; "+
				"raise the cap, or have the merchant open that account", fee, c.rent()))
	default:
		c.pass(pin.FieldFee, pin.AtMost(c.terms.MaxLamports), pin.Number(total))
	}
}
