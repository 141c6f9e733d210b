package wallet

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
)

// A Manager is a key that is restricted to maintenance: running a store, making a token and
// passing on SOL. It cannot sign a purchase, nor move or delegate tokens.
type Manager struct{ key Key }

// Manager returns the key as a Manager, from which the full key cannot be had again.
func (k Key) Manager() Manager { return Manager{k} }

// Address returns the key's public address.
func (m Manager) Address() solana.PublicKey { return m.key.address }

// Sign builds and signs a transaction that m pays for. Cosigners sign for the
// accounts that it creates.
func (m Manager) Sign(blockhash solana.Hash, instructions []solana.Instruction, cosigners ...Manager) (*solana.Transaction, error) {
	tx, err := solana.NewTransaction(instructions, blockhash, solana.TransactionPayer(m.Address()))
	if err != nil {
		return nil, err
	}
	// The compiled message is what gets signed, so that is what is checked.
	for i, in := range tx.Message.Instructions {
		if program := tx.Message.AccountKeys[in.ProgramIDIndex]; !upkeep(program, in.Data) {
			return nil, fmt.Errorf("refusing to sign: instruction %d, to %s, is not store or token upkeep", i, program)
		}
	}
	message, err := tx.Message.MarshalBinary()
	if err != nil {
		return nil, err
	}
	signers := append([]Manager{m}, cosigners...)
	for _, address := range tx.Message.Signers() {
		at := slices.IndexFunc(signers, func(s Manager) bool { return s.Address() == address })
		if at < 0 {
			return nil, fmt.Errorf("the transaction also needs the key of %s", address)
		}
		signature, err := signers[at].key.sign(message)
		if err != nil {
			return nil, err
		}
		tx.Signatures = append(tx.Signatures, solana.SignatureFromBytes(signature))
	}
	return tx, nil
}

func upkeep(programID solana.PublicKey, data []byte) bool {
	const (
		createAccount, transfer = 0, 2  // System
		mintTo, initializeMint  = 7, 20 // Token
		createIdempotent        = 1     // Associated Token
	)
	is := func(tag ...byte) bool { return bytes.HasPrefix(data, tag) }
	switch programID {
	case program.LetMeBuy:
		call, err := program.DecodeStoreCall(data)
		return err == nil && call.Op != program.MakePurchase
	case solana.SystemProgramID:
		return is(createAccount, 0, 0, 0) || is(transfer, 0, 0, 0)
	case solana.TokenProgramID:
		return is(mintTo) || is(initializeMint)
	case solana.SPLAssociatedTokenAccountProgramID:
		return is(createIdempotent)
	}
	return false
}
