package verify

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// InspectLocked reports on a purchase that was signed earlier under the price
// lock, when its token account held balanceRaw. What bounds the tokens must fit
// the pin. The floor under the SOL balance, the compute budget and the memo move
// no tokens and depend on the day, so they are read from the bytes.
func InspectLocked(p pin.Pin, signed []byte, balanceRaw uint64) Report {
	c := newChecker(p, nil, Terms{Locked: true})
	c.earlierBalance = &balanceRaw
	return c.examine(signed)
}

// wantedLock returns the lock that the message must hold.
func (c *checker) wantedLock(m *solana.Message) program.Lock {
	if c.earlierBalance == nil {
		return program.NewLock(c.pin, program.LockBalances{
			TokenRaw: c.facts.Source.AmountRaw, Lamports: c.facts.Lamports,
			RentLamports: c.rent(), PriorityFee: c.terms.PriorityFee,
		}, c.terms.Memo)
	}
	const lamportsAt = 4 // in a System Transfer, after its tag
	lock := program.NewLock(c.pin, program.LockBalances{TokenRaw: *c.earlierBalance}, memoIn(m))
	for _, call := range m.Instructions {
		switch called, data := m.AccountKeys[call.ProgramIDIndex], call.Data; {
		case called == solana.SystemProgramID && len(data) == lamportsAt+8:
			lock.LamportFloor = binary.LittleEndian.Uint64(data[lamportsAt:])
		case called == solana.ComputeBudget && isBudget(call) && data[0] == setUnitLimit:
			lock.ComputeLimit = uint64(binary.LittleEndian.Uint32(data[1:]))
		case called == solana.ComputeBudget && isBudget(call):
			lock.PriorityFee = binary.LittleEndian.Uint64(data[1:])
		}
	}
	return lock
}

// memoIn returns the text of a message's first memo, or "".
func memoIn(m *solana.Message) string {
	for _, call := range m.Instructions {
		if m.AccountKeys[call.ProgramIDIndex] == solana.MemoProgramID {
			return string(call.Data)
		}
	}
	return ""
}

// checkLock demands an allowance of each unit's price just before that unit,
// then the lock's own instructions in their order, and nothing else.
func (c *checker) checkLock(m *solana.Message) {
	allowed := pin.Text("only purchases, inside the price lock")
	calls := m.Instructions[c.skipWholeAllowance(m):]
	for len(calls) >= 2 && isPurchase(calls[1]) && !isPurchase(calls[0]) {
		c.checkOwnCall(m, calls[0], program.Allowance(c.pin, c.unitPrice(calls[1])))
		calls = calls[2:]
	}
	if slices.ContainsFunc(calls, isPurchase) {
		c.refuse(pin.FieldInstructions, allowed, pin.Text("a purchase outside the price lock"), pin.InPrepared,
			"no allowance would bound this purchase"+distrust)
	}
	c.checkOwnCalls(m, calls, c.wantedLock(m).Instructions(c.pin), allowed)
}

// skipWholeAllowance returns how many instructions of an earlier purchase are one
// allowance for the total and the units under it. Journals up to version 2 hold
// such bytes. No new ones pass, since the first unit could use that allowance up.
func (c *checker) skipWholeAllowance(m *solana.Message) int {
	calls := m.Instructions
	if c.earlierBalance == nil || len(calls) < 3 || !isPurchase(calls[1]) || !isPurchase(calls[2]) {
		return 0
	}
	total, _ := c.pin.TotalRaw()
	c.checkOwnCall(m, calls[0], program.Allowance(c.pin, total))
	end := 1
	for end < len(calls) && isPurchase(calls[end]) {
		end++
	}
	return end
}

// unitPrice returns the pinned price of what a purchase buys. A product that is
// not pinned is refused on its own field, and counts as the first.
func (c *checker) unitPrice(purchase solana.CompiledInstruction) uint64 {
	args, _ := program.DecodeStoreCall(purchase.Data)
	return c.lines[max(c.lineOf(args.Text), 0)].PriceRaw
}

// checkOwnCalls demands exactly the instructions that the buyer itself builds.
func (c *checker) checkOwnCalls(
	m *solana.Message, calls []solana.CompiledInstruction, want []solana.Instruction, allowed pin.Value,
) {
	for i, call := range calls {
		if i < len(want) {
			c.checkOwnCall(m, call, want[i])
		} else {
			c.refuseExtra(m, call, allowed)
		}
	}
	if len(calls) < len(want) {
		found := pin.Text(fmt.Sprintf("%d of its %d instructions", len(calls), len(want)))
		c.refuse(pin.FieldInstructions, allowed, found, pin.InPrepared,
			"without all of them the merchant can charge more than the pinned price"+distrust)
	}
	c.pass(pin.FieldInstructions, allowed, allowed)
}

// checkOwnCall compares an instruction's program, data and accounts. A key has
// one set of flags in a whole message, so its callers compare those.
func (c *checker) checkOwnCall(m *solana.Message, call solana.CompiledInstruction, want solana.Instruction) {
	called := m.AccountKeys[call.ProgramIDIndex]
	sameKey := func(index uint16, account *solana.AccountMeta) bool { return m.AccountKeys[index] == account.PublicKey }
	data, err := want.Data()
	switch {
	case err != nil || called != want.ProgramID() || !bytes.Equal(call.Data, data):
		c.refuse(pin.FieldInstructions, describe(want.ProgramID(), data), describe(called, call.Data), pin.InPrepared,
			"this does not fit the pin and the balances, which may have moved since it was built; buy again")
	case !slices.EqualFunc(call.Accounts, want.Accounts(), sameKey):
		c.refuse(pin.FieldInstructions, pin.Text("a call on the buyer's own accounts"), describe(called, call.Data),
			pin.InPrepared, "with other accounts it would give funds away"+distrust)
	}
}
