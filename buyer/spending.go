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
