package ledger

import (
	"cmp"
	"math"

	"github.com/pinbuy/pinbuy/internal/program"
)

// debit takes amount from t. A signer who is the delegate spends from the
// allowance even if they are also the owner, which the price lock relies on.
func debit(t *program.TokenAccount, authority *loaded, amount uint64) error {
	t.Amount -= amount
	if t.Delegate == nil || *t.Delegate != authority.address {
		return authorize(t.Owner, authority)
	}
	if !authority.signer {
		return errUnsigned
	}
	if t.DelegatedAmount < amount {
		return tokenFunds
	}
	t.DelegatedAmount -= amount
	if t.DelegatedAmount == 0 {
		t.Delegate = nil
	}
	return nil
}

// transfer makes every check before it treats a transfer to the same account
// as doing nothing, which the price lock's floor relies on.
func transfer(source, mint, target, authority *loaded, q quantity) error {
	from, fromErr := asToken(source)
	to, toErr := asToken(target)
	switch err := cmp.Or(fromErr, toErr); {
	case err != nil:
		return err
	case from.Frozen || to.Frozen:
		return tokenFrozen
	case from.Amount < q.amount:
		return tokenFunds
	case from.Mint != to.Mint:
		return tokenMintMismatch
	}
	if q.checked {
		if _, err := mintOf(from, mint, q); err != nil {
			return err
		}
	}
	if err := debit(&from, authority, q.amount); err != nil || source == target {
		return err
	}
	if q.amount > math.MaxUint64-to.Amount {
		return tokenOverflow
	}
	to.Amount += q.amount
	source.Data, target.Data = from.Encode(), to.Encode()
	if from.NativeReserve != nil {
		return moveLamports(source, target, q.amount)
	}
	return nil
}

// thawed returns a token account that is not frozen.
func thawed(a *loaded) (program.TokenAccount, error) {
	t, err := asToken(a)
	if t.Frozen {
		err = tokenFrozen
	}
	return t, err
}

func approve(source, mint, delegate, owner *loaded, q quantity) error {
	t, err := thawed(source)
	if err == nil && q.checked {
		_, err = mintOf(t, mint, q)
	}
	if err := cmp.Or(err, authorize(t.Owner, owner)); err != nil {
		return err
	}
	t.Delegate, t.DelegatedAmount = &delegate.address, q.amount
	source.Data = t.Encode()
	return nil
}

// revoke takes the signature of the owner or of the delegate.
func revoke(source *loaded, authority []*loaded) error {
	t, err := asToken(source)
	switch {
	case err != nil:
		return err
	case len(authority) == 0:
		return errFewAccounts
	case t.Frozen:
		return tokenFrozen
	}
	entitled := t.Owner
	if t.Delegate != nil && *t.Delegate == authority[0].address {
		entitled = *t.Delegate
	}
	if err := authorize(entitled, authority[0]); err != nil {
		return err
	}
	t.Delegate, t.DelegatedAmount = nil, 0
	source.Data = t.Encode()
	return nil
}

func mintTo(mint, target, authority *loaded, q quantity) error {
	t, err := thawed(target)
	if err != nil {
		return err
	}
	if t.NativeReserve != nil {
		return tokenNative
	}
	m, err := mintOf(t, mint, q)
	if err != nil {
		return err
	}
	if m.Authority == nil {
		return tokenFixedSupply
	}
	if err := authorize(*m.Authority, authority); err != nil {
		return err
	}
	if q.amount > math.MaxUint64-max(m.Supply, t.Amount) {
		return tokenOverflow
	}
	m.Supply += q.amount
	t.Amount += q.amount
	mint.Data, target.Data = m.Encode(), t.Encode()
	return nil
}

func burn(source, mint, authority *loaded, q quantity) error {
	t, tokenErr := asToken(source)
	_, mintErr := asMint(mint)
	switch err := cmp.Or(tokenErr, mintErr); {
	case err != nil:
		return err
	case t.Frozen:
		return tokenFrozen
	case t.NativeReserve != nil:
		return tokenNative
	case t.Amount < q.amount:
		return tokenFunds
	}
	m, err := mintOf(t, mint, q)
	if err := cmp.Or(err, debit(&t, authority, q.amount)); err != nil {
		return err
	}
	m.Supply -= min(m.Supply, q.amount)
	source.Data, mint.Data = t.Encode(), m.Encode()
	return nil
}
