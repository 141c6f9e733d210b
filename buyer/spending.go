package buyer

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/pin"
)

// Spending is how one mint's daily total stands, in raw units.
type Spending struct {
	Network     pin.Network      `json:"network"`
	Mint        solana.PublicKey `json:"mint"`
	SpentRaw    uint64           `json:"spent_raw"`    // in the last 24 hours
	ReservedRaw uint64           `json:"reserved_raw"` // by open purchases that could have landed within them
	DailyRaw    *uint64          `json:"daily_raw"`    // nil if there is no daily total
	LeftRaw     *uint64          `json:"left_raw"`
}

// Spending reports on the pay mint and on every other that b's network has used.
// Where there is a daily total it asks the node for the chain's time, and
// estimates that if no answer comes.
func (b *Buyer) Spending() ([]Spending, error) { return b.SpendingOf("") }

// SpendingOf is Spending for one agent's own daily total. The agent is bound by
// everyone's as well.
func (b *Buyer) SpendingOf(agent string) ([]Spending, error) {
	ctx := context.Background()
	rules, err := policy.New(ctx, b.settings, b.journal, policy.Request{Agent: agent})
	if err != nil {
		return nil, err
	}
	var chainTime time.Time
	if len(rules.Limits(b.settings.Mint)) > 0 {
		chainTime = b.chainTime()
	}
	usages, err := b.journal.Usages(ctx, b.settings.Network, agent, chainTime)
	if err != nil {
		return nil, err
	}
	if _, used := usages[b.settings.Mint]; !used {
		usages[b.settings.Mint] = payment.Usage{}
	}
	var all []Spending
	for mint, usage := range usages {
		s := Spending{Network: b.settings.Network, Mint: mint, SpentRaw: usage.SpentRaw, ReservedRaw: usage.ReservedRaw}
		for _, limit := range rules.Limits(mint) {
			if limit.Scope.Agent == agent {
				s.DailyRaw, s.LeftRaw = &limit.TotalRaw, new(usage.Left(limit.TotalRaw))
			}
		}
		all = append(all, s)
	}
	slices.SortFunc(all, func(x, y Spending) int { return bytes.Compare(x.Mint[:], y.Mint[:]) })
	return all, nil
}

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
	node, err := b.home.Node()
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

// FitsAt returns when an amount of the pay mint will fit every daily total that binds
// it, if nothing else is paid meanwhile: everyone's, the agent's and the seller's.
// The agent and the seller may be "". The time is zero if the amount fits now, or
// if waiting alone will not make room for it.
func (b *Buyer) FitsAt(ctx context.Context, agent string, rail pin.Rail, seller string, amountRaw uint64) (time.Time, error) {
	rules, err := policy.New(ctx, b.settings, b.journal, policy.Request{Agent: agent})
	if err != nil {
		return time.Time{}, err
	}
	wait, err := rules.UntilFits(rail, seller, amountRaw, b.chainTime)
	if err != nil || wait == 0 {
		return time.Time{}, err
	}
	// The totals run on the chain's clock, and the caller on the machine's.
	return time.Now().Add(wait + time.Second).UTC().Truncate(time.Second), nil
}
