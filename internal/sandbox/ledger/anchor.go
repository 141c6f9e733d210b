package ledger

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
)

// Errors of Anchor, the framework that checks let_me_buy's accounts.
const (
	anchorUnknownCall    code = 101
	anchorBadArguments   code = 102
	anchorNotWritable    code = 2000
	anchorSeeds          code = 2006
	anchorTokenMint      code = 2014
	anchorTokenOwner     code = 2015
	anchorUnreadable     code = 3003
	anchorFewAccounts    code = 3005
	anchorWrongOwner     code = 3007
	anchorWrongProgram   code = 3008
	anchorNotSigner      code = 3010
	anchorNotSystemOwned code = 3011
	anchorUninitialized  code = 3012
	anchorNotAssociated  code = 3014
)

var anchorNames = map[code]string{
	anchorUnknownCall: "InstructionFallbackNotFound", anchorBadArguments: "InstructionDidNotDeserialize",
	anchorNotWritable: "ConstraintMut", anchorSeeds: "ConstraintSeeds",
	anchorTokenMint: "ConstraintTokenMint", anchorTokenOwner: "ConstraintTokenOwner",
	anchorUnreadable: "AccountDidNotDeserialize", anchorFewAccounts: "AccountNotEnoughKeys",
	anchorWrongOwner: "AccountOwnedByWrongProgram", anchorWrongProgram: "InvalidProgramId",
	anchorNotSigner: "AccountNotSigner", anchorNotSystemOwned: "AccountNotSystemOwned",
	anchorUninitialized: "AccountNotInitialized", anchorNotAssociated: "AccountNotAssociatedTokenAccount",
}

// require is Anchor's macro of that name.
func require[C code | program.StoreError](holds bool, otherwise C) error {
	if holds {
		return nil
	}
	return code(otherwise)
}

// ownedBy checks an account that must already hold a program's data.
func ownedBy(program solana.PublicKey, a *loaded, unreadable error) error {
	if a.Owner == solana.SystemProgramID && !a.Exists() {
		return anchorUninitialized
	}
	if a.Owner != program {
		return anchorWrongOwner
	}
	return require(unreadable == nil, anchorUnreadable)
}

func writable(accounts ...*loaded) error {
	return require(!slices.ContainsFunc(accounts, func(a *loaded) bool { return !a.writable }), anchorNotWritable)
}

func isProgram(a *loaded, id solana.PublicKey) error {
	return require(a.address == id, anchorWrongProgram)
}

// atStoreAddress crashes on a name too long to be a seed, as the derivation does.
func atStoreAddress(a *loaded, name string) error {
	if len(name) > program.MaxName {
		return errCrashed
	}
	return require(a.address == program.StoreAddress(name), anchorSeeds)
}
