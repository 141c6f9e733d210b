package ledger

import (
	"crypto/ed25519"
	"crypto/sha256"
	"slices"

	"github.com/gagliardetto/solana-go"
)

// This file is for the services that live beside the chain: the faucet and the seller.

// KnownKey returns the key of one of them. It is no secret and guards nothing real.
func KnownKey(name string) solana.PrivateKey {
	seed := sha256.Sum256([]byte("pinbuy sandbox " + name))
	return solana.PrivateKey(ed25519.NewKeyFromSeed(seed[:]))
}

// AddAccounts sets those of the accounts whose addresses are unused.
func (l *Ledger) AddAccounts(entries ...Entry) error {
	var missing bool
	err := l.view(Confirmed, func(s *state) error { // most calls can spare the disk a write
		missing = slices.ContainsFunc(entries, func(e Entry) bool { return !s.account(e.Address).Exists() })
		return nil
	})
	if err != nil || !missing {
		return err
	}
	return l.update(func(s *state) error {
		for _, e := range entries {
			if !s.account(e.Address).Exists() {
				s.overwrite(e.Address, e.Account)
			}
		}
		return nil
	})
}

// SetNote keeps fields with the chain's state, and on no block.
func (l *Ledger) SetNote(key string, fields ...string) error {
	return l.update(func(s *state) error {
		s.save(noteKey+key, fields)
		return nil
	})
}

// Note returns what SetNote kept, or nil.
func (l *Ledger) Note(key string) (fields []string, err error) {
	err = l.view(Confirmed, func(s *state) error {
		s.load(noteKey+key, &fields)
		return nil
	})
	return fields, err
}
