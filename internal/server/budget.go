package server

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/pin"
)

type budgetQuery struct {
	TotalRaw *uint64 `json:"total_raw,omitempty" jsonschema:"An amount to test against the limits, in the mint's smallest unit."`
}

// An allowance is what a caller may spend. The daily figures are those of whichever
// total has less left: the caller's own, or the whole wallet's.
type allowance struct {
	Network     pin.Network      `json:"network"`
	Mint        solana.PublicKey `json:"mint"`
	BudgetRaw   uint64           `json:"budget_raw" jsonschema:"The most that one purchase may cost, in the mint's smallest unit."`
	DailyRaw    *uint64          `json:"daily_raw" jsonschema:"The total for any 24 hours: yours or the whole wallet's, whichever has less left. Null if there is none."`
	SpentRaw    uint64           `json:"spent_raw" jsonschema:"Paid against that total in the last 24 hours."`
	ReservedRaw uint64           `json:"reserved_raw" jsonschema:"Set aside for purchases that have not ended."`
	LeftRaw     *uint64          `json:"left_raw" jsonschema:"What is left of that total. Null if there is none."`
	FreesAt     string           `json:"frees_at,omitempty" jsonschema:"When more of the daily total is free; with total_raw, when that much is."`
	ApprovalRaw *uint64          `json:"approval_above_raw,omitempty" jsonschema:"A higher total waits for people to approve it."`
	BalanceRaw  *uint64          `json:"balance_raw,omitempty" jsonschema:"What the wallet holds of the mint. Left out if it cannot be read."`
	Lamports    *uint64          `json:"balance_lamports,omitempty" jsonschema:"The wallet's SOL, which pays for fees."`
	Frozen      bool             `json:"frozen" jsonschema:"The operator has stopped all purchases."`
	Fits        *bool            `json:"fits,omitempty" jsonschema:"Whether total_raw could be spent now."`
}

func (s *service) budget(ctx context.Context, q budgetQuery) (allowance, error) {
	c := callOf(ctx)
	a, err := s.daily(c)
	if err != nil {
		return a, err
	}
	a.BudgetRaw, err = s.cap(ctx)
	if err != nil {
		return a, err
	}
	if balance := s.balance(ctx); balance != nil {
		a.BalanceRaw, a.Lamports = &balance.TokenRaw, &balance.Lamports
	}
	within := func(limit *uint64) bool { return limit == nil || *q.TotalRaw <= *limit }
	if q.TotalRaw != nil {
		a.Fits = new(!a.Frozen && within(&a.BudgetRaw) && within(a.LeftRaw) && within(a.BalanceRaw))
	}
	switch {
	case a.LeftRaw == nil:
	case q.TotalRaw != nil:
		a.FreesAt, err = s.fitsAt(ctx, pin.RailStore, "", *q.TotalRaw)
	default:
		a.FreesAt, err = s.fitsAt(ctx, pin.RailStore, "", *a.LeftRaw+1)
	}
	return a, err
}

// cap returns the most that one purchase by the caller may cost.
func (s *service) cap(ctx context.Context) (uint64, error) {
	var decimals uint8
	if s.Cap.Budget != "" { // it is given in tokens
		node, err := s.Buyer.Home().Node()
		if err != nil {
			return 0, err
		}
		mint, err := node.PayMint(ctx, s.Settings.Mint)
		if err != nil {
			return 0, payment.Outage(err)
		}
		decimals = mint.Decimals
	}
	request := s.Cap
	request.Agent = callOf(ctx).agent
	rules, err := policy.New(ctx, s.Settings, s.journal, request)
	if err != nil {
		return 0, err
	}
	return rules.Budget(decimals)
}

// balance returns nil if there is no key, or the node does not soon answer.
func (s *service) balance(ctx context.Context) *buyer.Balance {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	balance, err := s.Buyer.Balance(ctx)
	if err != nil {
		callOf(ctx).note("balance", err.Error())
		return nil
	}
	return &balance
}

// daily returns the part of an allowance that needs neither the store nor the wallet.
func (s *service) daily(c *call) (a allowance, err error) {
	if err := c.configured(); err != nil {
		return a, err
	}
	a.Network, a.Mint = s.Settings.Network, s.Settings.Mint
	if roles := c.settings.Roles; roles.Bundle != "" {
		a.ApprovalRaw = cmp.Or(roles.ApprovalAbove, new(uint64))
	}
	for i, whose := range c.dailyScopes() {
		total, err := s.spending(whose)
		if err != nil {
			return a, err
		}
		if i == 0 || total.LeftRaw != nil && (a.LeftRaw == nil || *total.LeftRaw < *a.LeftRaw) {
			a.DailyRaw, a.SpentRaw, a.ReservedRaw, a.LeftRaw = total.DailyRaw, total.SpentRaw, total.ReservedRaw, total.LeftRaw
		}
	}
	a.Frozen, err = policy.Frozen(s.Settings.Home)
	return a, err
}

// dailyScopes names the totals that bind the caller: its own, then everyone's.
func (c *call) dailyScopes() []string { return slices.Compact([]string{c.agent, ""}) }

// spending returns how one daily total of the pay mint stands.
func (s *service) spending(whose string) (buyer.Spending, error) {
	mints, err := s.Buyer.SpendingOf(whose)
	for _, total := range mints {
		if total.Mint == s.Settings.Mint {
			return total, nil
		}
	}
	return buyer.Spending{}, err
}

// fitsAt is Buyer.FitsAt for the caller, as an answer writes it. The seller may be "".
func (s *service) fitsAt(ctx context.Context, rail pin.Rail, seller string, amountRaw uint64) (string, error) {
	at, err := s.Buyer.FitsAt(ctx, callOf(ctx).agent, rail, seller, amountRaw)
	if at.IsZero() {
		return "", err
	}
	return at.Format(time.RFC3339), nil
}

func (a allowance) needsApproval(totalRaw uint64) bool {
	return a.ApprovalRaw != nil && totalRaw > *a.ApprovalRaw
}
