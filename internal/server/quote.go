package server

import (
	"context"
	"errors"

	"github.com/pinbuy/pinbuy/pin"
)

// A quote says what an order or a URL would cost. It signs and records nothing.
type quote struct {
	Money         string   `json:"money" jsonschema:"What it would cost. A quote pays nothing."`
	Next          string   `json:"next" jsonschema:"What to do now."`
	TotalRaw      *uint64  `json:"total_raw,omitempty" jsonschema:"The whole price now, in the mint's smallest unit."`
	Fits          bool     `json:"fits" jsonschema:"The total is within the cap and what is left of the daily total."`
	NeedsApproval bool     `json:"needs_approval,omitempty" jsonschema:"A payment would wait for people to approve it."`
	FreesAt       string   `json:"frees_at,omitempty" jsonschema:"When the daily total will have room for it."`
	Pin           *pin.Pin `json:"pin,omitempty"`
	Refusal       *Refusal `json:"refusal,omitempty" jsonschema:"Why there is no price."`
	Detail        string   `json:"detail,omitempty" jsonschema:"More about the refusal."`
}

// refusedQuote turns a refusal into a quote, and passes any other error on.
func refusedQuote(c *call, with payingTool, err error) (quote, error) {
	const longest = 200
	refusal, refused := errors.AsType[*pin.Refusal](err)
	if !refused {
		return quote{}, err
	}
	told := c.discloseRefusal(*refusal)
	return quote{
		Money: "Nothing was paid, and it cannot be bought as asked.", Next: with.remedy(&told),
		Refusal: briefRefusal(&told, longest), Detail: ForCallers(told.Note),
	}, nil
}

func (s *service) quoteGoods(ctx context.Context, goods Goods) (quote, error) {
	request, err := goods.request(ctx)
	if err != nil {
		return quote{}, err
	}
	p, err := s.Buyer.Quote(ctx, request)
	if err != nil {
		return refusedQuote(callOf(ctx), withBuy, err)
	}
	allowed, err := s.daily(callOf(ctx))
	if err != nil {
		return quote{}, err
	}
	total, _ := p.TotalRaw() // an overflow reads as the largest amount, which fits no cap
	q := quote{Money: "Nothing was paid. It would cost " + pin.TokensAndRaw(total, p.Decimals) + ".", TotalRaw: &total, Pin: &p}
	switch {
	case total > p.BudgetRaw:
		q.Next = "That is over the cap of " + pin.TokensAndRaw(p.BudgetRaw, p.Decimals) + " on one purchase. Order less."
	case allowed.LeftRaw != nil && total > *allowed.LeftRaw:
		q.Next = "Only " + pin.TokensAndRaw(*allowed.LeftRaw, p.Decimals) + " of the daily total is left. Order less, or wait."
		q.FreesAt, err = s.fitsAt(ctx, total)
	case !s.AllowBuy || p.Buyer.IsZero():
		q.Fits, q.Next = true, "This server cannot buy now: it has no key, or buying is off. Tell the user."
	case p.Units() > 1 && !s.Settings.Local:
		q.Fits, q.Next = true, oneUnitACall
	default:
		q.Fits, q.Next = true, "To pay, call buy with these arguments and a new id."
	}
	q.NeedsApproval = q.Fits && allowed.needsApproval(total)
	return q, err
}
