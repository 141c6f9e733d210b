package ledger

import (
	"bytes"
	"math"
	"math/bits"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
)

// Of Token-2022 the sandbox models one instruction, TransferChecked, under every
// extension that changes its outcome. Mints and token accounts come from
// SetAccount and SetBalance.

// Token-2022's own errors.
const (
	tokenNoMemo           code = 36
	tokenNonTransferable  code = 37
	tokenConfidentialOnly code = 49
	tokenPaused           code = 67
)

func token2022(c *call) error {
	return c.judgeChanges(func() error {
		data := fields{rest: c.data}
		tag, amount, decimals := data.u8(), data.u64(), data.u8()
		switch {
		case tag != tokenTransferChecked:
			return c.unmodelled(uint32(tag))
		case data.short:
			return tokenBadData
		case len(c.accounts) < 4:
			return errFewAccounts
		}
		return c.transfer2022(amount, decimals)
	})
}

// An extendedAccount is a token account that is being changed. Its extensions are
// parts of data, which is a copy.
type extendedAccount struct {
	program.TokenAccount
	program.Extensions
	data []byte
}

func asExtended(a *loaded) (extendedAccount, error) {
	data := bytes.Clone(a.Data)
	account, extensions, ok := program.DecodeAnyTokenAccount(solana.Token2022ProgramID, data)
	if account.Frozen {
		return extendedAccount{}, tokenFrozen
	}
	return extendedAccount{account, extensions, data}, unpacked(ok, a, program.TokenAccountSize)
}

func (e extendedAccount) encode() []byte {
	copy(e.data, e.Encode())
	return e.data
}

// transfer2022 makes the program's checks in the program's order.
func (c *call) transfer2022(amount uint64, decimals uint8) error {
	source, mintAccount, target, authority := c.accounts[0], c.accounts[1], c.accounts[2], c.accounts[3]
	from, err := asExtended(source)
	mint, rules, isMint := program.DecodeAnyMint(solana.Token2022ProgramID, mintAccount.Data)
	switch {
	case source.Owner != c.program || target.Owner != c.program || mintAccount.Owner != c.program:
		return errProgramID
	case err != nil:
		return err
	case from.Amount < amount:
		return tokenFunds
	case from.Has(program.NonTransferableAccount):
		return tokenNonTransferable
	case from.Mint != mintAccount.address:
		return tokenMintMismatch
	case !isMint:
		return errAccountData
	case mint.Decimals != decimals:
		return tokenDecimals
	case rules.Paused():
		return tokenPaused
	}
	if delegate := rules.Delegate(); !delegate.IsZero() && authority.address == delegate {
		from.Amount -= amount
		err = authorize(delegate, authority)
	} else {
		err = debit(&from.TokenAccount, authority, amount)
	}
	if err != nil {
		return err
	}

	to, err := asExtended(target)
	fee := feeOn(amount, rules, c.run.Slot/SlotsInEpoch)
	switch {
	case err != nil:
		return err
	case from.Mint != to.Mint:
		return tokenMintMismatch
	case to.NeedsMemo() && c.run.previous != solana.MemoProgramID:
		return tokenNoMemo
	case source == target:
		return nil
	case to.ConfidentialOnly():
		return tokenConfidentialOnly
	case amount-fee > math.MaxUint64-to.Amount:
		return tokenOverflow
	case fee > 0 && !to.Has(program.WithheldFee):
		return tokenInvalidState
	case !rules.Hook().IsZero():
		return errMissingAccount // the hook's program is not among a plain transfer's accounts
	}
	to.Amount += amount - fee
	if fee > 0 {
		withheld := to.Extensions[program.WithheldFee]
		le.PutUint64(withheld, le.Uint64(withheld)+fee)
	}
	source.Data, target.Data = from.encode(), to.encode()
	return nil
}

// feeOn returns what a mint withholds of an amount, rounded up.
func feeOn(amount uint64, rules program.Extensions, epoch uint64) uint64 {
	const whole = 10_000 // basis points
	fee, newer := rules.Fees()
	if epoch >= newer.Epoch {
		fee = newer
	}
	high, low := bits.Mul64(amount, min(uint64(fee.BasisPoints), whole))
	due, fraction := bits.Div64(high, low, whole)
	return min(due+min(fraction, 1), fee.MaximumRaw)
}

// newTokenAccount returns an empty associated token account, with the
// extensions that its mint demands.
func newTokenAccount(owner, mint solana.PublicKey, issuer Account) Account {
	data := program.TokenAccount{Mint: mint, Owner: owner}.Encode()
	if issuer.Owner != solana.Token2022ProgramID {
		return exempt(solana.TokenProgramID, data)
	}
	_, rules, _ := program.DecodeAnyMint(issuer.Owner, issuer.Data)
	extensions := program.Extensions{program.ImmutableOwner: nil}
	for _, demand := range []struct {
		ofMint, ofAccount program.Extension
		size              int
	}{
		{program.TransferFee, program.WithheldFee, 8},
		{program.NonTransferable, program.NonTransferableAccount, 0},
		{program.TransferHook, program.TransferHookAccount, 1},
		{program.Pausable, program.PausableAccount, 0},
	} {
		if rules.Has(demand.ofMint) {
			extensions[demand.ofAccount] = make([]byte, demand.size)
		}
	}
	return exempt(issuer.Owner, program.Extend(data, extensions))
}

// tokenProgramOf returns the program that keeps a mint's tokens. For a mint that
// does not exist, that is classic Token.
func tokenProgramOf(mint Account) solana.PublicKey {
	if mint.Owner == solana.Token2022ProgramID {
		return mint.Owner
	}
	return solana.TokenProgramID
}
