package ledger

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"
)

// ErrMalformed means that bytes are not a transaction that a node would read.
var ErrMalformed = errors.New("invalid transaction")

const maxTransaction = 1232

// parse ignores trailing bytes, as a node does.
func parse(raw []byte) (*solana.Transaction, error) {
	if len(raw) > maxTransaction {
		return nil, fmt.Errorf("%w: too large: %d bytes (max: %d)", ErrMalformed, len(raw), maxTransaction)
	}
	tx, err := solana.TransactionFromBytes(raw)
	if err == nil {
		err = tx.Sanitize()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	if v := tx.Message.GetVersion(); v != solana.MessageVersionLegacy && v != solana.MessageVersionV0 {
		return nil, fmt.Errorf("%w: the sandbox runs legacy and version 0 messages only", ErrMalformed)
	}
	return tx, nil
}

// A loaded account is one of a transaction's, with what the message allows.
type loaded struct {
	Account
	before           Account
	address          solana.PublicKey
	signer, writable bool
}

// reserved addresses are read-only whatever a message says.
var reserved = []solana.PublicKey{
	solana.SystemProgramID, solana.ComputeBudget, solana.SysVarClockPubkey, solana.SysVarRentPubkey, solana.SysVarRecentBlockHashesPubkey,
}

// accountsOf loads a message's own keys, then the writable and the read-only
// ones from its lookup tables.
func (s *state) accountsOf(m *solana.Message) ([]*loaded, *Failure) {
	var accounts, readonly []*loaded
	signers := int(m.Header.NumRequiredSignatures)
	for i, address := range m.AccountKeys {
		a := &loaded{address: address, signer: i < signers, writable: i < len(m.AccountKeys)-int(m.Header.NumReadonlyUnsignedAccounts)}
		if a.signer {
			a.writable = i < signers-int(m.Header.NumReadonlySignedAccounts)
		}
		accounts = append(accounts, a)
	}
	for _, lookup := range m.AddressTableLookups {
		const header = 56
		table := s.account(lookup.AccountKey)
		if table.Owner != solana.AddressLookupTableProgramID {
			return nil, &Failure{Reason: AddressLookupTableNotFound}
		}
		for n, index := range slices.Concat(lookup.WritableIndexes, lookup.ReadonlyIndexes) {
			at := header + int(index)*solana.PublicKeyLength
			if at+solana.PublicKeyLength > len(table.Data) {
				return nil, &Failure{Reason: InvalidAddressLookupTableIndex}
			}
			a := &loaded{address: solana.PublicKey(table.Data[at:]), writable: n < len(lookup.WritableIndexes)}
			if a.writable {
				accounts = append(accounts, a)
			} else {
				readonly = append(readonly, a)
			}
		}
	}
	accounts = append(accounts, readonly...)
	for _, in := range m.Instructions {
		accounts[in.ProgramIDIndex].writable = false
	}
	seen := map[solana.PublicKey]bool{}
	for _, a := range accounts {
		if seen[a.address] {
			return nil, &Failure{Reason: AccountLoadedTwice}
		}
		seen[a.address] = true
		a.writable = a.writable && !slices.Contains(reserved, a.address)
		a.Account = s.account(a.address)
		a.before = a.Account
	}
	return accounts, nil
}
