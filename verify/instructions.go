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

// checkInstructions accounts for every instruction, because one signature
// authorises them all. It counts the purchases and returns the fee settings.
func (c *checker) checkInstructions(m *solana.Message) (budget computeBudget) {
	allowed := pin.Text("only purchases")
	var guards []solana.Instruction
	if c.terms.Locked {
		allowed = pin.Text("only purchases, inside the price lock")
		guards = program.Lock(c.pin, c.derived(program.AtSource), program.LockBalances{
			TokenRaw: c.facts.Source.AmountRaw, Lamports: c.facts.Lamports, RentLamports: c.rent(), PriorityFee: c.terms.PriorityFee,
		})
	}
	passed := 0 // guards so far; the purchases belong after the first
	for _, call := range m.Instructions {
		programID := m.AccountKeys[call.ProgramIDIndex]
		args, err := program.DecodeStoreCall(call.Data)
		setsFee := programID == solana.ComputeBudget && isBudget(call)
		if setsFee {
			c.checkBudgetCall(&budget, call.Data)
		}
		switch {
		case err == nil && args.Op == program.MakePurchase:
			c.checkPurchase(m, call, args)
			if c.terms.Locked && passed != 1 {
				c.refuse(pin.FieldInstructions, allowed, pin.Text("a purchase outside the price lock"), pin.InPrepared,
					"the allowance would not cover this purchase"+distrust)
			}
		case passed < len(guards):
			c.checkGuard(m, call, guards[passed])
			passed++
		case c.terms.Locked || !setsFee:
			c.refuse(pin.FieldInstructions, allowed, describe(programID, call.Data), pin.InPrepared,
				"the signature would authorise this call too"+distrust)
		}
	}
	if passed < len(guards) {
		c.refuse(pin.FieldInstructions, allowed, pin.Text(fmt.Sprintf("%d of its %d guards", passed, len(guards))), pin.InPrepared,
			"without every guard the merchant can charge more than the pinned price"+distrust)
	}
	c.pass(pin.FieldInstructions, allowed, allowed)
	return budget
}

// addressFields gives each account of a purchase the field under which a wrong
// address is reported.
var addressFields = [program.PurchaseAccounts]struct {
	field pin.Field
	note  string
}{
	program.AtStore:         {pin.FieldStore, "the bytes buy from another store's account" + distrust},
	program.AtBuyer:         {pin.FieldBuyer, "the bytes buy for another wallet" + distrust},
	program.AtAuthority:     {pin.FieldDestination, "the bytes pay someone other than the store's owner, and the program would let them" + distrust},
	program.AtMint:          {pin.FieldMint, "the bytes pay in another token, whatever its label" + distrust},
	program.AtSource:        {pin.FieldAccounts, "the bytes spend from another token account" + distrust},
	program.AtDestination:   {pin.FieldDestination, "the bytes pay into another token account" + distrust},
	program.AtTokenProgram:  {pin.FieldAccounts, "the bytes name another token program" + distrust},
	program.AtSystemProgram: {pin.FieldAccounts, "the bytes name another system program" + distrust},
	program.AtATAProgram:    {pin.FieldAccounts, "the bytes name another associated token program" + distrust},
}

// checkPurchase compares one purchase with the one built from the pin. It
// compares addresses rather than indexes, since builders order keys differently.
func (c *checker) checkPurchase(m *solana.Message, call solana.CompiledInstruction, args program.StoreCall) {
	c.sameAddress(pin.FieldProgram, program.LetMeBuy, m.AccountKeys[call.ProgramIDIndex], pin.InPrepared,
		"another program would get the buyer's signature, and with it the wallet"+distrust)
	c.sameName(pin.FieldStore, c.pin.Store, args.Store, pin.InPrepared, "the bytes name another store"+distrust)
	c.countUnit(args.Text)
	c.sameNumber(pin.FieldTable, uint64(c.pin.Table), uint64(args.Table), "the order would go to another table"+distrust)

	for position, index := range call.Accounts[:min(len(call.Accounts), program.PurchaseAccounts)] {
		want, key, as := c.want.AccountValues[position], m.AccountKeys[index], addressFields[position]
		if position == program.AtSource || position == program.AtDestination {
			as.note = c.unlessMint(as.note)
		}
		c.sameAddress(as.field, want.PublicKey, key, pin.InPrepared, as.note)
		if m.IsWritableStatic(key) != want.IsWritable {
			c.refuseFlag(key, want.IsWritable)
		}
	}
	c.sameNumber(pin.FieldAccounts, program.PurchaseAccounts, uint64(len(call.Accounts)),
		"the purchase has the wrong number of accounts"+distrust)
	// Today's program ignores such bytes; an upgraded one might not.
	if extra := len(call.Data) - len(args.Data()); extra != 0 {
		c.refuse(pin.FieldAccounts, pin.Text("nothing after the arguments"), pin.Text(fmt.Sprintf("%d more bytes", extra)), pin.InPrepared,
			"the purchase carries data that it does not need"+distrust)
	}
}

// checkGuard leaves flags to checkPurchase: a guard uses only a purchase's
// accounts, and a key has one set of flags in a message.
func (c *checker) checkGuard(m *solana.Message, call solana.CompiledInstruction, want solana.Instruction) {
	program := m.AccountKeys[call.ProgramIDIndex]
	data, err := want.Data()
	switch {
	case err != nil || program != want.ProgramID() || !bytes.Equal(call.Data, data):
		c.refuse(pin.FieldInstructions, describe(want.ProgramID(), data), describe(program, call.Data), pin.InPrepared,
			"the price lock does not fit the pin and the balances, which may have moved since it was built; buy again")
	case !slices.EqualFunc(call.Accounts, want.Accounts(), func(i uint16, a *solana.AccountMeta) bool { return m.AccountKeys[i] == a.PublicKey }):
		c.refuse(pin.FieldInstructions, pin.Text("a guard on the buyer's own accounts"), describe(program, call.Data), pin.InPrepared,
			"with other accounts a guard would give funds away"+distrust)
	}
}

// knownCalls names the calls that a refusal is likely to be about. It decides
// nothing: a call that is not listed is refused all the same.
var knownCalls = [...]struct {
	program   *solana.PublicKey
	tag, name string
	hasAmount bool // directly after the tag
}{
	{&solana.SystemProgramID, "\x01\x00\x00\x00", "System Assign", false},
	{&solana.SystemProgramID, "\x02\x00\x00\x00", "System Transfer", true},
	{&solana.SystemProgramID, "\x04\x00\x00\x00", "System AdvanceNonceAccount", false},
	{&solana.TokenProgramID, "\x03", "Token Transfer", true},
	{&solana.TokenProgramID, "\x04", "Token Approve", true},
	{&solana.TokenProgramID, "\x05", "Token Revoke", false},
	{&solana.TokenProgramID, "\x06", "Token SetAuthority", false},
	{&solana.TokenProgramID, "\x08", "Token Burn", true},
	{&solana.TokenProgramID, "\x09", "Token CloseAccount", false},
	{&solana.TokenProgramID, "\x0c", "Token TransferChecked", true},
	{&solana.TokenProgramID, "\x0d", "Token ApproveChecked", true},
	{&solana.SPLAssociatedTokenAccountProgramID, "", "a call to the Associated Token program", false},
}

func describe(programID solana.PublicKey, data []byte) pin.Value {
	for _, known := range knownCalls {
		args, tagged := bytes.CutPrefix(data, []byte(known.tag))
		if programID != *known.program || !tagged {
			continue
		}
		if known.hasAmount && len(args) >= 8 {
			return pin.Text(fmt.Sprintf("%s of %d", known.name, binary.LittleEndian.Uint64(args)))
		}
		return pin.Text(known.name)
	}
	if call, err := program.DecodeStoreCall(data); programID == program.LetMeBuy && call.Op != "" {
		if err != nil {
			return pin.Text("a malformed " + string(call.Op))
		}
		return pin.Text("let_me_buy " + string(call.Op))
	}
	return pin.Text("a call to " + programID.String())
}
