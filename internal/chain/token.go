package chain

import (
	"context"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

// This file reads the accounts of both token programs. A store takes classic
// Token only; a URL or a link may also be paid in Token-2022.

// A PayMint is a mint of either token program.
type PayMint struct {
	program.Mint
	Extensions program.Extensions
	Program    solana.PublicKey
}

// PayMint is Mint for a token that need not suit a store.
func (c *Client) PayMint(ctx context.Context, address solana.PublicKey) (PayMint, error) {
	accounts, err := c.Accounts(ctx, address)
	if err != nil {
		return PayMint{}, err
	}
	a := accounts[0]
	if mint, extensions, ok := program.DecodeAnyMint(a.Owner, a.Data); ok && address != solana.SolMint {
		return PayMint{mint, extensions, a.Owner}, nil
	}
	_, refusal := mintIn(a, address)
	return PayMint{}, refusal
}

// mintFacts sets what a transfer's check needs to know of its mint, if that is one.
func mintFacts(f *verify.Facts, a Account, address solana.PublicKey) {
	mint, extensions, ok := program.DecodeAnyMint(a.Owner, a.Data)
	if !ok || address == solana.SolMint {
		return
	}
	f.Menu.PayMint, f.Menu.PayDecimals, f.MintObjection = address, mint.Decimals, extensions.Objection()
	if a.Owner != solana.TokenProgramID {
		f.TokenProgram = a.Owner
	}
}

func tokenAccount(a Account) verify.TokenAccount {
	t, extensions, ok := program.DecodeAnyTokenAccount(a.Owner, a.Data)
	if !ok {
		return verify.TokenAccount{Exists: !a.vacant()}
	}
	account := verify.TokenAccount{
		Exists: true, Classic: a.Owner == solana.TokenProgramID, Token2022: a.Owner == solana.Token2022ProgramID,
		Mint: t.Mint, Owner: t.Owner, AmountRaw: t.Amount, Frozen: t.Frozen,
		Objection: extensions.Objection(), NeedsMemo: extensions.NeedsMemo(),
		ConfidentialOnly: extensions.ConfidentialOnly(),
	}
	if t.Delegate != nil {
		account.Delegated, account.Delegate, account.DelegatedRaw = true, *t.Delegate, t.DelegatedAmount
	}
	return account
}

// Balances returns what a wallet holds in its associated token account for a
// mint, and in SOL. An account that does not exist holds nothing.
func (c *Client) Balances(ctx context.Context, wallet, mint solana.PublicKey) (tokenRaw, lamports uint64, err error) {
	classic := pin.Pin{Buyer: wallet, Mint: mint}
	newer := pin.Pin{Buyer: wallet, Mint: mint, TokenProgram: solana.Token2022ProgramID}
	accounts, err := c.Accounts(ctx, wallet, classic.Source(), newer.Source())
	if err != nil {
		return 0, 0, err
	}
	// A mint belongs to one token program, so at most one of the two accounts exists.
	return max(tokenAccount(accounts[1]).AmountRaw, tokenAccount(accounts[2]).AmountRaw), accounts[0].Lamports, nil
}
