package verify

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// distrust is the remedy for bytes that no honest preparer would return.
const distrust = "; do not sign these bytes: prepare again"

// decode admits only transactions whose whole meaning is in their decoded
// form, and in which every index is in range. Its errors say what was found.
func decode(wire []byte) (*solana.Transaction, error) {
	if len(wire) == 0 || len(wire) > program.MaxTransaction {
		return nil, fmt.Errorf("%d bytes", len(wire))
	}
	tx, err := solana.TransactionFromBytes(wire)
	if err != nil {
		return nil, fmt.Errorf("bytes that do not decode (%w)", err)
	}
	// Version 1 carries a priority fee that no instruction shows.
	if v := tx.Message.GetVersion(); v != solana.MessageVersionLegacy && v != solana.MessageVersionV0 {
		return nil, errors.New("a later message version")
	}
	if err := tx.Sanitize(); err != nil {
		return nil, fmt.Errorf("an inconsistent message (%w)", err)
	}
	// A key listed twice can carry two sets of flags.
	if tx.Message.HasDuplicates() {
		return nil, errors.New("a repeated key")
	}
	// A table's addresses are not in the bytes, so they cannot be compared.
	if len(tx.Message.AddressTableLookups) > 0 {
		return nil, errors.New("an address lookup table")
	}
	// The decoder skips trailing bytes, which would be signed unread.
	if again, err := tx.MarshalBinary(); err != nil || !bytes.Equal(again, wire) {
		return nil, errors.New("bytes that are not part of the message")
	}
	return tx, nil
}

func (c *checker) checkWire(wire []byte) (*solana.Message, bool) {
	asked := pin.Text("a well-formed legacy or v0 transaction of at most 1232 bytes")
	tx, err := decode(wire)
	if err != nil {
		c.refuse(pin.FieldWire, asked, pin.Text(text.Line(err.Error())), pin.InPrepared,
			"what cannot be read in full cannot be checked"+distrust)
		return nil, false
	}
	version := "legacy"
	if tx.Message.IsVersioned() {
		version = "v0"
	}
	c.pass(pin.FieldWire, asked, pin.Text(fmt.Sprintf("%s, %d bytes", version, len(wire))))
	return &tx.Message, true
}

// checkSigners also settles every account's signer flag: with one signature,
// key 0 is the only signer.
func (c *checker) checkSigners(m *solana.Message) {
	c.sameNumber(pin.FieldSigners, 1, uint64(m.Header.NumRequiredSignatures),
		"another signer could choose when the purchase lands, and under which id"+distrust)
	c.sameAddress(pin.FieldBuyer, c.pin.Buyer, m.AccountKeys[0], pin.InPrepared,
		"the transaction is for another wallet to sign"+distrust)
}

// checkKeys covers the keys that are no instruction's account, which the
// comparison of purchases never sees.
func (c *checker) checkKeys(m *solana.Message) {
	used := make([]bool, len(m.AccountKeys))
	used[0] = true // it pays the fee
	for _, call := range m.Instructions {
		for _, index := range call.Accounts {
			used[index] = true
		}
		used[call.ProgramIDIndex] = true
		if program := m.AccountKeys[call.ProgramIDIndex]; m.IsWritableStatic(program) {
			c.refuseFlag(program, false)
		}
	}
	for i, key := range m.AccountKeys {
		if !used[i] {
			c.refuse(pin.FieldAccounts, pin.Text("no unused key"), pin.Address(key), pin.InPrepared,
				"the message lists an account that no instruction uses"+distrust)
		}
	}
}

func (c *checker) refuseFlag(key solana.PublicKey, wantWritable bool) {
	asked, found := " read-only", " writable"
	if wantWritable {
		asked, found = found, asked
	}
	c.refuse(pin.FieldAccounts, pin.Text(key.String()+asked), pin.Text(key.String()+found), pin.InPrepared,
		"an account's permissions are not those of a purchase"+distrust)
}
