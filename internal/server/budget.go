package server

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/pin"
)

type budgetQuery struct {
	TotalRaw *uint64 `json:"total_raw,omitempty" jsonschema:"An amount to test against the limits, in the mint's smallest unit."`
}

// A budget is what a caller may spend. The daily figures are those of whichever
// total has less left: the caller's own, or the whole wallet's.
type budget struct {
	Network     pin.Network      `json:"network"`
	Mint        solana.PublicKey `json:"mint"`
	BudgetRaw   uint64           `json:"budget_raw" jsonschema:"The most that one purchase may cost, in the mint's smallest unit."`
	DailyRaw    *uint64          `json:"daily_raw" jsonschema:"The total for any 24 hours: yours or the whole wallet's, whichever has less left. Null if there is none."`
	SpentRaw    uint64           `json:"spent_raw" jsonschema:"Paid against that total in the last 24 hours."`
	ReservedRaw uint64           `json:"reserved_raw" jsonschema:"Set aside for purchases that have not ended."`
	LeftRaw     *uint64          `json:"left_raw" jsonschema:"What is left of that total. Null if there is none."`
	ApprovalRaw *uint64          `json:"approval_above_raw,omitempty" jsonschema:"A higher total waits for people to approve it."`
	Frozen      bool             `json:"frozen" jsonschema:"The operator has stopped all purchases."`
	Fits        *bool            `json:"fits,omitempty" jsonschema:"Whether total_raw could be spent now."`
}

func (s *service) budget(ctx context.Context, q budgetQuery) (budget, error) {
	c := callOf(ctx)
	b, err := s.daily(c)
	if err != nil {
		return b, err
	}
	var menu pin.Menu
	if s.Cap.Budget != "" { // in tokens, so it needs the mint's decimals
		if menu, err = s.Buyer.Menu(ctx, ""); err != nil {
			return b, err
		}
	}
	rules := s.Cap
	rules.Agent = c.agent
	guard, err := policy.New(ctx, s.Settings, s.journal, rules)
	if err != nil {
		return b, err
	}
	b.BudgetRaw, err = guard.Budget(menu.PayDecimals)
	if q.TotalRaw != nil {
		b.Fits = new(!b.Frozen && *q.TotalRaw <= b.BudgetRaw && (b.LeftRaw == nil || *q.TotalRaw <= *b.LeftRaw))
	}
	return b, err
}

// daily returns all of a budget but the cap on one purchase.
func (s *service) daily(c *call) (b budget, err error) {
	if err := c.configured(); err != nil {
		return b, err
	}
	b.Network, b.Mint = s.Settings.Network, s.Settings.Mint
	if roles := c.settings.Roles; roles.Bundle != "" {
		b.ApprovalRaw = cmp.Or(roles.ApprovalAbove, new(uint64))
	}
	for i, whose := range slices.Compact([]string{c.agent, ""}) {
		mints, err := s.Buyer.SpendingOf(whose)
		if err != nil {
			return b, err
		}
		total := mints[slices.IndexFunc(mints, func(m buyer.Spending) bool { return m.Mint == b.Mint })] // the pay mint is always there
		if i == 0 || total.LeftRaw != nil && (b.LeftRaw == nil || *total.LeftRaw < *b.LeftRaw) {
			b.DailyRaw, b.SpentRaw, b.ReservedRaw, b.LeftRaw = total.DailyRaw, total.SpentRaw, total.ReservedRaw, total.LeftRaw
		}
	}
	b.Frozen, err = policy.Frozen(s.Settings.Home)
	return b, err
}

type quote struct {
	Money         string   `json:"money" jsonschema:"What it would cost. A quote pays nothing."`
	Next          string   `json:"next" jsonschema:"What to do now."`
	TotalRaw      *uint64  `json:"total_raw,omitempty" jsonschema:"The whole order's price now, in the mint's smallest unit."`
	Fits          bool     `json:"fits" jsonschema:"The total is within the cap and what is left of the daily total."`
	NeedsApproval bool     `json:"needs_approval,omitempty" jsonschema:"A buy would wait for people to approve it."`
	Pin           *pin.Pin `json:"pin,omitempty"`
	Refusal       *Refusal `json:"refusal,omitempty" jsonschema:"Why there is no pin."`
	Detail        string   `json:"detail,omitempty" jsonschema:"More about the refusal."`
}

func (s *service) quote(ctx context.Context, goods Goods) (quote, error) {
	const longest = 200
	request, err := goods.request(ctx)
	if err != nil {
		return quote{}, err
	}
	c := callOf(ctx)
	p, err := s.Buyer.Quote(ctx, request)
	if refusal, ok := errors.AsType[*pin.Refusal](err); ok {
		told := c.discloseRefusal(*refusal)
		return quote{Money: "Nothing was paid, and it cannot be bought as asked.", Next: withBuy.remedy(&told), Refusal: RefusalOf(&told, longest), Detail: ForCallers(told.Note)}, nil
	} else if err != nil {
		return quote{}, err
	}
	b, err := s.daily(c)
	total, _ := p.TotalRaw() // an overflow reads as the largest amount, which fits no cap
	q := quote{Money: "Nothing was paid. It would cost " + pin.TokensAndRaw(total, p.Decimals) + ".", TotalRaw: &total, Pin: &p}
	switch {
	case total > p.BudgetRaw:
		q.Next = "That is over the cap of " + pin.TokensAndRaw(p.BudgetRaw, p.Decimals) + " on one purchase. Order less."
	case b.LeftRaw != nil && total > *b.LeftRaw:
		q.Next = "Only " + pin.TokensAndRaw(*b.LeftRaw, p.Decimals) + " of the daily total is left. Order less, or wait."
	case !s.AllowBuy || p.Buyer.IsZero():
		q.Fits, q.Next = true, "This server cannot buy now: it has no key, or buying is off. Tell the user."
	case p.Units() > 1 && !s.Settings.Local:
		q.Fits, q.Next = true, OneUnitACall
	default:
		q.Fits, q.Next = true, "To pay, call buy with these arguments and a new id."
	}
	q.NeedsApproval = q.Fits && b.ApprovalRaw != nil && total > *b.ApprovalRaw
	return q, err
}
