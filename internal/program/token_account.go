// Package program holds the on-chain formats that the buyer reads and builds: Token,
// the let_me_buy store, the price lock and plain transfers. It is pure.
package program

// This file holds the little of the System, Token and Associated Token
// programs that the product needs: two account layouts and a few instructions.
// solana-go's program packages would link its RPC client into every start.

import (
	"encoding/binary"

	"github.com/gagliardetto/solana-go"
)

// Account sizes, in bytes.
const (
	TokenAccountSize = 165
	MintSize         = 82
)

// SignatureFee is the base fee of one signature, in lamports.
const SignatureFee = 5000

// A TokenAccount is an initialised account of the classic Token program.
type TokenAccount struct {
	Mint, Owner     solana.PublicKey
	Amount          uint64
	Delegate        *solana.PublicKey
	Frozen          bool
	NativeReserve   *uint64 // set for wrapped SOL
	DelegatedAmount uint64
	CloseAuthority  *solana.PublicKey
}

// A Mint is an initialised mint of the classic Token program.
type Mint struct {
	Authority       *solana.PublicKey
	Supply          uint64
	Decimals        uint8
	FreezeAuthority *solana.PublicKey
}

var le = binary.LittleEndian

// ATA derives the associated token account of owner for mint.
func ATA(owner, mint solana.PublicKey) solana.PublicKey {
	return Derive(solana.SPLAssociatedTokenAccountProgramID, owner[:], solana.TokenProgramID[:], mint[:])
}

// DecodeTokenAccount reports false unless data is an initialised token account.
func DecodeTokenAccount(data []byte) (TokenAccount, bool) {
	if len(data) != TokenAccountSize || (data[108] != 1 && data[108] != 2) {
		return TokenAccount{}, false
	}
	a := TokenAccount{
		Mint:            solana.PublicKey(data[0:32]),
		Owner:           solana.PublicKey(data[32:64]),
		Amount:          le.Uint64(data[64:]),
		Delegate:        optionalKey(data[72:]),
		Frozen:          data[108] == 2,
		DelegatedAmount: le.Uint64(data[121:]),
		CloseAuthority:  optionalKey(data[129:]),
	}
	if data[109] == 1 {
		a.NativeReserve = new(le.Uint64(data[113:]))
	}
	return a, true
}

// Encode returns the account's data.
func (a TokenAccount) Encode() []byte {
	data := make([]byte, TokenAccountSize)
	copy(data, a.Mint[:])
	copy(data[32:], a.Owner[:])
	le.PutUint64(data[64:], a.Amount)
	putOptionalKey(data[72:], a.Delegate)
	data[108] = 1
	if a.Frozen {
		data[108] = 2
	}
	if a.NativeReserve != nil {
		data[109] = 1
		le.PutUint64(data[113:], *a.NativeReserve)
	}
	le.PutUint64(data[121:], a.DelegatedAmount)
	putOptionalKey(data[129:], a.CloseAuthority)
	return data
}

// DecodeMint reports false unless data is an initialised mint.
func DecodeMint(data []byte) (Mint, bool) {
	if len(data) != MintSize || data[45] != 1 {
		return Mint{}, false
	}
	return Mint{
		Authority:       optionalKey(data),
		Supply:          le.Uint64(data[36:]),
		Decimals:        data[44],
		FreezeAuthority: optionalKey(data[46:]),
	}, true
}

// Encode returns the mint's data.
func (m Mint) Encode() []byte {
	data := make([]byte, MintSize)
	putOptionalKey(data, m.Authority)
	le.PutUint64(data[36:], m.Supply)
	data[44], data[45] = m.Decimals, 1
	putOptionalKey(data[46:], m.FreezeAuthority)
	return data
}

func optionalKey(data []byte) *solana.PublicKey {
	if data[0] != 1 {
		return nil
	}
	return new(solana.PublicKey(data[4:36]))
}

func putOptionalKey(data []byte, key *solana.PublicKey) {
	if key != nil {
		data[0] = 1
		copy(data[4:], key[:])
	}
}
