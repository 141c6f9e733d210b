package ledger

import (
	"bytes"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
)

// The Token program's instructions.
const (
	tokenInitMint        = 0
	tokenInitAccount     = 1
	tokenTransfer        = 3
	tokenApprove         = 4
	tokenRevoke          = 5
	tokenSetAuthority    = 6
	tokenMintTo          = 7
	tokenBurn            = 8
	tokenClose           = 9
	tokenFreeze          = 10
	tokenThaw            = 11
	tokenTransferChecked = 12
	tokenApproveChecked  = 13
	tokenMintToChecked   = 14
	tokenBurnChecked     = 15
	tokenInitAccount3    = 18
	tokenInitMint2       = 20
)

// The Token program's errors.
const (
	tokenNotExempt     code = 0
	tokenFunds         code = 1
	tokenInvalidMint   code = 2
	tokenMintMismatch  code = 3
	tokenOwnerMismatch code = 4
	tokenFixedSupply   code = 5
	tokenInUse         code = 6
	tokenNative        code = 10
	tokenHasBalance    code = 11
	tokenBadData       code = 12
	tokenInvalidState  code = 13
	tokenOverflow      code = 14
	tokenAuthorityType code = 15
	tokenCannotFreeze  code = 16
	tokenFrozen        code = 17
	tokenDecimals      code = 18
)

func token(c *call) error { return c.judgeChanges(c.dispatchToken) }

// judgeChanges runs an instruction and then, like the runtime, judges what it changed.
func (c *call) judgeChanges(instruction func() error) error {
	before := make([]Account, len(c.accounts))
	for i, a := range c.accounts {
		before[i] = a.Account
	}
	if err := instruction(); err != nil {
		return err
	}
	for i, a := range c.accounts {
		was := before[i]
		switch changed := !bytes.Equal(was.Data, a.Data); {
		case a.Lamports < was.Lamports && was.Owner != c.program:
			return errForeignLamports
		case a.Lamports != was.Lamports && !a.writable:
			return errReadonlyFunds
		case changed && !a.writable:
			return errReadonlyData
		case changed && was.Owner != c.program:
			return errForeignData
		}
	}
	return nil
}

// A quantity is an amount and, in a Checked instruction, the decimals that its sender assumes.
type quantity struct {
	amount   uint64
	checked  bool
	decimals uint8
}

func (c *call) dispatchToken() error {
	data := fields{rest: c.data}
	tag := data.u8()
	amount := func(checkedTag uint8) (q quantity) {
		q.amount, q.checked = data.u64(), tag == checkedTag
		if q.checked {
			q.decimals = data.u8()
		}
		return q
	}
	needs := 3
	var do func() error
	switch tag {
	case tokenInitMint, tokenInitMint2:
		m := program.Mint{Decimals: data.u8(), Authority: new(data.key()), FreezeAuthority: data.optionalKey()}
		needs, do = 1, func() error { return initMint(c.accounts[0], m) }
	case tokenInitAccount:
		needs, do = 4, func() error { return initAccount(c.accounts[0], c.accounts[1], c.accounts[2].address) }
	case tokenInitAccount3:
		owner := data.key()
		needs, do = 2, func() error { return initAccount(c.accounts[0], c.accounts[1], owner) }
	case tokenTransfer, tokenTransferChecked:
		q := amount(tokenTransferChecked)
		do = func() error { return c.withMint(q, transfer) }
	case tokenApprove, tokenApproveChecked:
		q := amount(tokenApproveChecked)
		do = func() error { return c.withMint(q, approve) }
	case tokenRevoke:
		needs, do = 1, func() error { return revoke(c.accounts[0], c.accounts[1:]) }
	case tokenSetAuthority:
		role, next := data.u8(), data.optionalKey()
		data.short = data.short || role > roleClose
		needs, do = 2, func() error { return setAuthority(c.accounts[0], c.accounts[1], role, next) }
	case tokenMintTo, tokenMintToChecked:
		q := amount(tokenMintToChecked)
		do = func() error { return mintTo(c.accounts[0], c.accounts[1], c.accounts[2], q) }
	case tokenBurn, tokenBurnChecked:
		q := amount(tokenBurnChecked)
		do = func() error { return burn(c.accounts[0], c.accounts[1], c.accounts[2], q) }
	case tokenClose:
		do = func() error { return closeAccount(c.accounts[0], c.accounts[1], c.accounts[2]) }
	case tokenFreeze, tokenThaw:
		do = func() error { return freeze(c.accounts[0], c.accounts[1], c.accounts[2], tag == tokenFreeze) }
	default:
		return c.unmodelled(uint32(tag))
	}
	if data.short {
		return tokenBadData
	}
	if len(c.accounts) < needs {
		return errFewAccounts
	}
	return do()
}

// withMint serves the instructions whose Checked form puts the mint second.
func (c *call) withMint(q quantity, do func(source, mint, target, authority *loaded, q quantity) error) error {
	a := c.accounts
	if !q.checked {
		return do(a[0], nil, a[1], a[2], q)
	}
	if len(a) < 4 {
		return errFewAccounts
	}
	return do(a[0], a[1], a[2], a[3], q)
}

func asToken(a *loaded) (program.TokenAccount, error) {
	t, ok := program.DecodeTokenAccount(a.Data)
	return t, unpacked(ok, a, program.TokenAccountSize)
}

func asMint(a *loaded) (program.Mint, error) {
	m, ok := program.DecodeMint(a.Data)
	return m, unpacked(ok, a, program.MintSize)
}

func unpacked(ok bool, a *loaded, size int) error {
	switch {
	case ok:
		return nil
	case len(a.Data) != size:
		return errAccountData
	}
	return errUninitialized
}

// mintOf returns t's mint, which must be a and have the decimals that q assumes.
func mintOf(t program.TokenAccount, a *loaded, q quantity) (program.Mint, error) {
	if a.address != t.Mint {
		return program.Mint{}, tokenMintMismatch
	}
	m, err := asMint(a)
	if err == nil && q.checked && q.decimals != m.Decimals {
		err = tokenDecimals
	}
	return m, err
}

func authorize(want solana.PublicKey, authority *loaded) error {
	if authority.address != want {
		return tokenOwnerMismatch
	}
	if !authority.signer {
		return errUnsigned
	}
	return nil
}
