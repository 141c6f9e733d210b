package buyer

import (
	"context"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
)

// A Balance is what the wallet holds.
type Balance struct {
	Mint     solana.PublicKey `json:"mint"`      // the one that purchases are paid in
	TokenRaw uint64           `json:"token_raw"` // in the token account that pays
	Lamports uint64           `json:"lamports"`
}

// Balance reads the wallet's balances from the node that the settings name. It
// needs the key, for its address.
func (b *Buyer) Balance(ctx context.Context) (Balance, error) {
	signer, err := b.signer(ctx)
	if err != nil {
		return Balance{}, err
	}
	node, err := b.links.Node()
	if err != nil {
		return Balance{}, err
	}
	genesis, err := node.Cluster(ctx)
	if err != nil {
		return Balance{}, payment.Outage(err)
	}
	if err := b.settings.Network.Confirm(genesis); err != nil {
		return Balance{}, err
	}
	balance := Balance{Mint: b.settings.Mint}
	balance.TokenRaw, balance.Lamports, err = node.Balances(ctx, signer.Address(), balance.Mint)
	return balance, payment.Outage(err)
}

// FreesAt returns when payments of at least amountRaw, in the pay mint, will have
// stopped counting against an agent's daily total, or with "" against everyone's.
// The time is zero if less than that is counted.
func (b *Buyer) FreesAt(ctx context.Context, agent string, amountRaw uint64) (time.Time, error) {
	scope := payment.DailyScope{Network: b.settings.Network, Mint: b.settings.Mint, Agent: agent}
	wait, frees, err := b.journal.UntilFreed(ctx, scope, amountRaw, b.chainTime())
	if !frees {
		return time.Time{}, err
	}
	// The total runs on the chain's clock, and the caller on the machine's.
	return time.Now().Add(wait + time.Second).UTC().Truncate(time.Second), err
}
