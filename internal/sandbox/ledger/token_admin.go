package ledger

import (
	"cmp"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
)

// The authorities that SetAuthority can replace.
const (
	roleMint = iota
	roleFreeze
	roleOwner
	roleClose
)

// vacant checks that an account is ready to be initialised.
func vacant(a *loaded, size int) error {
	switch {
	case len(a.Data) != size:
		return errAccountData
	case !blank(a.Data):
		return tokenInUse
	case a.Lamports < Rent(size):
		return tokenNotExempt
	}
	return nil
}

func initMint(a *loaded, m program.Mint) error {
	if err := vacant(a, program.MintSize); err != nil {
		return err
	}
	a.Data = m.Encode()
	return nil
}

func initAccount(a, mint *loaded, owner solana.PublicKey) error {
	if err := vacant(a, program.TokenAccountSize); err != nil {
		return err
	}
	t := program.TokenAccount{Mint: mint.address, Owner: owner}
	if mint.address == solana.WrappedSol {
		t.NativeReserve = new(Rent(program.TokenAccountSize))
		t.Amount = a.Lamports - *t.NativeReserve
	} else if err := usableMint(mint); err != nil {
		return err
	}
	a.Data = t.Encode()
	return nil
}

func usableMint(a *loaded) error {
	if a.Owner != solana.TokenProgramID {
		return errProgramID
	}
	if _, err := asMint(a); err != nil {
		return tokenInvalidMint
	}
	return nil
}

func setAuthority(a, authority *loaded, role uint8, next *solana.PublicKey) error {
	switch len(a.Data) {
	case program.TokenAccountSize:
		return setAccountAuthority(a, authority, role, next)
	case program.MintSize:
		return setMintAuthority(a, authority, role, next)
	}
	return errArgument
}

func setAccountAuthority(a, authority *loaded, role uint8, next *solana.PublicKey) error {
	t, err := thawed(a)
	if err != nil {
		return err
	}
	switch role {
	case roleOwner:
		if err := authorize(t.Owner, authority); err != nil {
			return err
		}
		if next == nil {
			return tokenBadData
		}
		t.Owner, t.Delegate, t.DelegatedAmount = *next, nil, 0
		if t.NativeReserve != nil {
			t.CloseAuthority = nil
		}
	case roleClose:
		if err := authorize(closer(t), authority); err != nil {
			return err
		}
		t.CloseAuthority = next
	default:
		return tokenAuthorityType
	}
	a.Data = t.Encode()
	return nil
}

func setMintAuthority(a, authority *loaded, role uint8, next *solana.PublicKey) error {
	m, err := asMint(a)
	holder, gone := &m.Authority, tokenFixedSupply
	if role == roleFreeze {
		holder, gone = &m.FreezeAuthority, tokenCannotFreeze
	}
	switch {
	case err != nil:
		return err
	case role > roleFreeze:
		return tokenAuthorityType
	case *holder == nil:
		return gone
	}
	if err := authorize(**holder, authority); err != nil {
		return err
	}
	*holder = next
	a.Data = m.Encode()
	return nil
}

func closer(t program.TokenAccount) solana.PublicKey { return *cmp.Or(t.CloseAuthority, &t.Owner) }

func closeAccount(a, heir, authority *loaded) error {
	t, err := asToken(a)
	switch {
	case a == heir:
		return errAccountData
	case err != nil:
		return err
	case t.NativeReserve == nil && t.Amount > 0:
		return tokenHasBalance
	}
	if err := authorize(closer(t), authority); err != nil {
		return err
	}
	return a.closeInto(heir)
}

func (a *loaded) closeInto(heir *loaded) error {
	a.Owner, a.Data = solana.SystemProgramID, nil
	return moveLamports(a, heir, a.Lamports)
}

func freeze(a, mint, authority *loaded, frozen bool) error {
	t, err := asToken(a)
	switch {
	case err != nil:
		return err
	case t.Frozen == frozen:
		return tokenInvalidState
	case t.NativeReserve != nil:
		return tokenNative
	}
	m, err := mintOf(t, mint, quantity{})
	if err != nil {
		return err
	}
	if m.FreezeAuthority == nil {
		return tokenCannotFreeze
	}
	if err := authorize(*m.FreezeAuthority, authority); err != nil {
		return err
	}
	t.Frozen = frozen
	a.Data = t.Encode()
	return nil
}
