package program

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/gagliardetto/solana-go"
)

// Token-2022 lays out mints and token accounts as the classic Token program does,
// and may add a list of extensions. This file reads that list and judges it.
// solana-go's own reader would link a WebAssembly runtime into every start.

// An Extension is the number of one of Token-2022's extensions.
type Extension uint16

// The extensions whose values matter to a transfer, or that its accounts must have.
const (
	TransferFee            Extension = 1
	WithheldFee            Extension = 2
	ConfidentialAccount    Extension = 5
	ImmutableOwner         Extension = 7
	MemoRequired           Extension = 8
	NonTransferable        Extension = 9
	Interest               Extension = 10
	PermanentDelegate      Extension = 12
	NonTransferableAccount Extension = 13
	TransferHook           Extension = 14
	TransferHookAccount    Extension = 15
	ScaledAmount           Extension = 25
	Pausable               Extension = 26
	PausableAccount        Extension = 27
)

// An accountKind is the byte that tells an extended mint from an extended token account.
type accountKind byte

const (
	kindMint         accountKind = 1
	kindTokenAccount accountKind = 2
)

const (
	multisigSize = 355
	anySize      = -1
)

// studied lists the extensions whose effect on a transfer is known. Any other is refused.
var studied = map[Extension]struct {
	on   accountKind
	size int
}{
	TransferFee:       {kindMint, 108},
	3:                 {kindMint, 32}, // close authority
	4:                 {kindMint, 65}, // confidential transfers
	6:                 {kindMint, 1},  // the state of new accounts
	NonTransferable:   {kindMint, 0},
	Interest:          {kindMint, 52},
	PermanentDelegate: {kindMint, 32},
	TransferHook:      {kindMint, 64},
	16:                {kindMint, 129},     // the fee on confidential transfers
	18:                {kindMint, 64},      // where the metadata is
	19:                {kindMint, anySize}, // metadata
	20:                {kindMint, 64},      // where the group is
	21:                {kindMint, 80},      // group
	22:                {kindMint, 64},      // where the group's member is
	23:                {kindMint, 72},      // group member
	ScaledAmount:      {kindMint, 56},
	Pausable:          {kindMint, 33},

	WithheldFee:            {kindTokenAccount, 8},
	ConfidentialAccount:    {kindTokenAccount, 295},
	ImmutableOwner:         {kindTokenAccount, 0},
	MemoRequired:           {kindTokenAccount, 1},
	11:                     {kindTokenAccount, 1}, // no transfers by another program
	NonTransferableAccount: {kindTokenAccount, 0},
	TransferHookAccount:    {kindTokenAccount, 1},
	17:                     {kindTokenAccount, 64}, // the withheld confidential fee
	PausableAccount:        {kindTokenAccount, 0},
}

// Extensions holds the value of each extension of one mint or token account.
// The values are parts of the account's data, not copies.
type Extensions map[Extension][]byte

// IsTokenProgram reports whether a key is classic Token or Token-2022.
func IsTokenProgram(key solana.PublicKey) bool {
	return key == solana.TokenProgramID || key == solana.Token2022ProgramID
}

// DecodeAnyMint reports false unless an account with this owner and data is an
// initialised mint of either token program.
func DecodeAnyMint(owner solana.PublicKey, data []byte) (Mint, Extensions, bool) {
	base, extensions := splitExtensions(owner, data, kindMint, MintSize)
	mint, ok := DecodeMint(base)
	return mint, extensions, ok
}

// DecodeAnyTokenAccount reports false unless an account with this owner and data
// is an initialised token account of either token program.
func DecodeAnyTokenAccount(owner solana.PublicKey, data []byte) (TokenAccount, Extensions, bool) {
	base, extensions := splitExtensions(owner, data, kindTokenAccount, TokenAccountSize)
	account, ok := DecodeTokenAccount(base)
	return account, extensions, ok
}

// splitExtensions returns the classic part of an account and its extensions, or
// nil if the account is malformed.
func splitExtensions(owner solana.PublicKey, data []byte, kind accountKind, baseSize int) ([]byte, Extensions) {
	if IsTokenProgram(owner) && len(data) == baseSize {
		return data, nil
	}
	if owner != solana.Token2022ProgramID || len(data) <= TokenAccountSize || len(data) == multisigSize {
		return nil, nil
	}
	// A mint is padded with zeros, so that the kind is at one place in both.
	padding, list := data[baseSize:TokenAccountSize], data[TokenAccountSize+1:]
	if !allZero(padding) || accountKind(data[TokenAccountSize]) != kind {
		return nil, nil
	}
	extensions, ok := readExtensions(list, kind)
	if !ok {
		return nil, nil
	}
	return data[:baseSize], extensions
}

// readExtensions reads entries of a number, a length and a value, up to the number 0.
func readExtensions(list []byte, kind accountKind) (Extensions, bool) {
	extensions := Extensions{}
	for len(list) >= 2 && le.Uint16(list) != 0 {
		if len(list) < 4 {
			return nil, false
		}
		number, size, rest := Extension(le.Uint16(list)), int(le.Uint16(list[2:])), list[4:]
		if size > len(rest) || extensions.Has(number) {
			return nil, false
		}
		if rule, known := studied[number]; known && (rule.on != kind || rule.size != size && rule.size != anySize) {
			return nil, false
		}
		extensions[number], list = rest[:size:size], rest[size:]
	}
	return extensions, true
}

func allZero(data []byte) bool { return len(bytes.TrimLeft(data, "\x00")) == 0 }

// Extend returns a mint's or a token account's classic data with extensions after it.
func Extend(base []byte, extensions Extensions) []byte {
	kind := kindTokenAccount
	if len(base) == MintSize {
		kind = kindMint
	}
	data := slices.Concat(base, make([]byte, TokenAccountSize-len(base)), []byte{byte(kind)})
	for _, number := range slices.Sorted(maps.Keys(extensions)) {
		data = le.AppendUint16(data, uint16(number))
		data = le.AppendUint16(data, uint16(len(extensions[number]))) //nolint:gosec // no value is that long
		data = append(data, extensions[number]...)
	}
	return data
}

// Has reports whether an extension is present, whatever its value.
func (e Extensions) Has(number Extension) bool {
	_, present := e[number]
	return present
}

// A Fee is what a mint withholds from each transfer, from one epoch on.
type Fee struct {
	Epoch, MaximumRaw uint64
	BasisPoints       uint16
}

// Fees returns a mint's older and newer fee. Both are zero if it has none.
func (e Extensions) Fees() (older, newer Fee) {
	value, present := e[TransferFee]
	if !present {
		return Fee{}, Fee{}
	}
	at := func(offset int) Fee {
		return Fee{le.Uint64(value[offset:]), le.Uint64(value[offset+8:]), le.Uint16(value[offset+16:])}
	}
	return at(72), at(90)
}

// Hook returns the program that a mint calls on each transfer, or zero.
func (e Extensions) Hook() solana.PublicKey { return e.keyAt(TransferHook, 32) }

// Delegate returns the key that can move or burn anyone's tokens of a mint, or zero.
func (e Extensions) Delegate() solana.PublicKey { return e.keyAt(PermanentDelegate, 0) }

func (e Extensions) keyAt(number Extension, offset int) solana.PublicKey {
	if !e.Has(number) {
		return solana.PublicKey{}
	}
	return solana.PublicKey(e[number][offset:])
}

// Paused reports whether a mint's issuer has stopped all transfers.
func (e Extensions) Paused() bool { return e.Has(Pausable) && e[Pausable][32] != 0 }

// NeedsMemo reports whether a token account takes a transfer only just after a memo.
func (e Extensions) NeedsMemo() bool { return e.Has(MemoRequired) && e[MemoRequired][0] != 0 }

// ConfidentialOnly reports whether a token account refuses public transfers.
func (e Extensions) ConfidentialOnly() bool {
	const allowsPublicCredits = 262
	return e.Has(ConfidentialAccount) && e[ConfidentialAccount][allowsPublicCredits] == 0
}

// Objection says why no payment is made in a mint, or from or to a token account,
// with these extensions. It is "" if there is no reason.
//
// It judges values, not presence: PYUSD and USDG have a fee of 0 and a hook with
// no program. A new fee starts two epochs after it is set, so with both fees at
// zero none can start within a blockhash's life.
func (e Extensions) Objection() string {
	older, newer := e.Fees()
	for _, fee := range []Fee{newer, older} {
		if fee.BasisPoints != 0 && fee.MaximumRaw != 0 {
			return fmt.Sprintf("a transfer fee of %d basis points, so the payee would get less than the price", fee.BasisPoints)
		}
	}
	switch {
	case !e.Hook().IsZero():
		return fmt.Sprintf("a transfer hook, so the program %s would run on each payment", e.Hook())
	case e.Paused():
		return "transfers paused by its issuer"
	case e.Has(NonTransferable) || e.Has(NonTransferableAccount):
		return "tokens that cannot be transferred"
	case e.Has(Interest):
		return "interest, so wallets show other amounts than a budget means"
	case e.Has(ScaledAmount):
		return "scaled amounts, so wallets show other amounts than a budget means"
	}
	for _, number := range slices.Sorted(maps.Keys(e)) {
		if _, known := studied[number]; !known {
			return fmt.Sprintf("extension %d, whose effect on a payment is not known", number)
		}
	}
	return ""
}
