package verify

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// checkInstructions accounts for every instruction, because one signature
// authorises them all. It counts the purchases and returns the fee settings.
func (c *checker) checkInstructions(m *solana.Message) (budget computeBudget) {
	allowed := pin.Text("only purchases")
	for _, call := range m.Instructions {
		switch {
		case isPurchase(call):
			c.checkPurchase(m, call)
		case m.AccountKeys[call.ProgramIDIndex] == solana.ComputeBudget && isBudget(call):
			c.checkBudgetCall(&budget, call.Data)
		case !c.terms.Locked:
			c.refuseExtra(m, call, allowed)
		}
	}
	if c.terms.Locked {
		c.checkLock(m)
	} else {
		c.pass(pin.FieldInstructions, allowed, allowed)
	}
	return budget
}

// isPurchase goes by the data alone, so that checkPurchase can name a wrong program.
func isPurchase(call solana.CompiledInstruction) bool {
	args, err := program.DecodeStoreCall(call.Data)
	return err == nil && args.Op == program.MakePurchase
}

func (c *checker) refuseExtra(m *solana.Message, call solana.CompiledInstruction, allowed pin.Value) {
	c.refuse(pin.FieldInstructions, allowed, describe(m.AccountKeys[call.ProgramIDIndex], call.Data), pin.InPrepared,
		"the signature would authorise this call too"+distrust)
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
func (c *checker) checkPurchase(m *solana.Message, call solana.CompiledInstruction) {
	args, _ := program.DecodeStoreCall(call.Data) // isPurchase has read it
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
		found := pin.Text(fmt.Sprintf("%d more bytes", extra))
		c.refuse(pin.FieldAccounts, pin.Text("nothing after the arguments"), found, pin.InPrepared,
			"the purchase carries data that it does not need"+distrust)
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
