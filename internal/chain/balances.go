package chain

import (
	"context"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/pin"
)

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
