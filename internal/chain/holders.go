package chain

import (
	"context"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
)

// A Holding is one account of the classic Token program.
type Holding struct {
	Address solana.PublicKey
	program.TokenAccount
}

// A holdingEntry is a Holding as a node lists it.
type holdingEntry struct {
	Pubkey  *solana.PublicKey
	Account *accountEntry
}

// Holdings lists an owner's token accounts, of every mint.
func (c *Client) Holdings(ctx context.Context, owner solana.PublicKey) ([]Holding, error) {
	type filter struct {
		Program solana.PublicKey `json:"programId"`
	}
	cfg := c.current()
	cfg.Encoding = "base64"
	entries, _, err := callAt(ctx, c, request[[]holdingEntry]{
		method: "getTokenAccountsByOwner", params: []any{owner, filter{solana.TokenProgramID}}, check: completeHoldings,
	}, cfg)
	return holdingsIn(entries, func(h Holding) bool { return h.Owner == owner }), err
}

// Holders lists a mint's token accounts. Many nodes refuse the search, and a
// widely held mint has more holders than one answer may carry.
func (c *Client) Holders(ctx context.Context, mint solana.PublicKey) ([]Holding, error) {
	cfg := c.current()
	cfg.Encoding = "base64"
	cfg.Filters = []accountFilter{{Size: program.TokenAccountSize}, {Match: &keyAt{Offset: 0, Key: mint}}}
	entries, err := call(ctx, c, request[[]holdingEntry]{
		method: "getProgramAccounts", params: []any{solana.TokenProgramID, cfg}, check: completeHoldings,
	})
	return holdingsIn(entries, func(h Holding) bool { return h.Mint == mint }), err
}

type accountFilter struct {
	Size  uint64 `json:"dataSize,omitempty"`
	Match *keyAt `json:"memcmp,omitempty"`
}

type keyAt struct {
	Offset uint64           `json:"offset"`
	Key    solana.PublicKey `json:"bytes"`
}

func completeHoldings(entries []holdingEntry) error {
	if slices.ContainsFunc(entries, func(e holdingEntry) bool { return e.Pubkey == nil || !e.Account.complete() }) {
		return errIncomplete
	}
	return nil
}

// holdingsIn keeps the entries that are what was asked for.
func holdingsIn(entries []holdingEntry, asked func(Holding) bool) []Holding {
	var holdings []Holding
	for _, e := range entries {
		account := e.Account.at(0)
		token, ok := program.DecodeTokenAccount(account.Data)
		if h := (Holding{*e.Pubkey, token}); ok && account.Owner == solana.TokenProgramID && asked(h) {
			holdings = append(holdings, h)
		}
	}
	return holdings
}
