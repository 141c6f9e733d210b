package program

// This file encodes and decodes the let_me_buy storefront program: its
// store account, its instructions and its errors.

import (
	"crypto/sha256"
	"strings"

	"github.com/gagliardetto/solana-go"
)

// LetMeBuy is the program's address on devnet and mainnet.
var LetMeBuy = solana.MustPublicKeyFromBase58("BUYuxRfhCMWavaUWxhGtPP3ksKEDZxCD5gzknk3JfAya")

// The program's limits. Lengths count bytes.
const (
	StoreSize   = 3681
	MaxName     = 32 // of a store, a product or a channel
	MaxDetails  = 128
	MaxProducts = 20
	MaxSales    = 20 // older sales are dropped from the account
)

// A StoreError is one of the program's custom errors.
type StoreError uint32

// The program's errors.
const (
	InvalidTreasury StoreError = 6000 + iota
	ProductAlreadyExists
	ProductNotFound
	InvalidMint
	InvalidAuthority
	StoreNotEmpty
	ProductNameEmpty
	StringTooLong
	VectorLimitReached
	InvalidStoreName
)

var errorNames = [...]string{
	"InvalidTreasury", "ProductAlreadyExists", "ProductNotFound", "InvalidMint", "InvalidAuthority",
	"StoreNotEmpty", "ProductNameEmpty", "StringTooLong", "VectorLimitReached", "InvalidStoreName",
}

// Name returns the error's name, or "" for a code that is not the program's.
func (c StoreError) Name() string {
	if c < InvalidTreasury || c > InvalidStoreName {
		return ""
	}
	return errorNames[c-InvalidTreasury]
}

// ValidStoreName reports whether the program would open a store of this name.
func ValidStoreName(name string) bool {
	return len(name) <= MaxName && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == "" &&
		strings.Trim(name, "-") == name && !strings.Contains(name, "--")
}

// StoreAddress derives a store's account. A name over MaxName has no address,
// and gives the zero key.
func StoreAddress(name string) solana.PublicKey {
	if len(name) > MaxName {
		return solana.PublicKey{}
	}
	return Derive(LetMeBuy, []byte("receipts"), []byte(name))
}

// tag is Anchor's discriminator.
func tag(name string) string {
	sum := sha256.Sum256([]byte(name))
	return string(sum[:8])
}
