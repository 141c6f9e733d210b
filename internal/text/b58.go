package text

// This file is the one place where outside text is decoded from base58.
//
// solana-go decodes an address or a hash of the wrong length in quadratic time,
// so that a megabyte costs minutes, and its errors repeat the text, which may be
// a secret key pasted by mistake. The functions here do neither.

import (
	"errors"
	"fmt"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/base58"
)

// The errors for text that is not what it should be.
var (
	ErrAddress   = errors.New("not an address: expected 32 to 44 base58 characters, in their exact letter case")
	ErrHash      = errors.New("not a hash: expected 32 to 44 base58 characters")
	ErrSignature = errors.New("not a signature: expected 64 to 88 base58 characters, in their exact letter case")
)

// Address decodes an account's address.
func Address(s string) (key solana.PublicKey, _ error) {
	if base58.Decode32(s, (*[32]byte)(&key)) != nil {
		return solana.PublicKey{}, ErrAddress
	}
	return key, nil
}

// Hash decodes a blockhash or a genesis hash.
func Hash(s string) (solana.Hash, error) {
	key, err := Address(s)
	if err != nil {
		return solana.Hash{}, ErrHash
	}
	return solana.Hash(key), nil
}

// Signature decodes a signature, or any other 64 bytes such as a secret key.
func Signature(s string) (signature solana.Signature, _ error) {
	if base58.Decode64(s, (*[64]byte)(&signature)) != nil {
		return solana.Signature{}, ErrSignature
	}
	return signature, nil
}

// Transaction decodes a transaction, or a part of one such as an instruction's data.
func Transaction(s string) ([]byte, error) {
	const longest = 1683 // 1,232 bytes, the most that a transaction has
	if len(s) > longest {
		return nil, fmt.Errorf("base58 encoded transaction too large: %d bytes", len(s))
	}
	return base58.Decode(s)
}
