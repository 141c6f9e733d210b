package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

func keyOf(o buyer.Outcome) payment.Key { return payment.Key{Agent: o.Agent, ID: o.ID} }

// lookup finds only the caller's own purchases.
func (s *service) lookup(c *call, id string) (buyer.Outcome, error) {
	if strings.Contains(id, "/") { // the journal would read it as agent/id
		return buyer.Outcome{}, buyer.ErrNotFound
	}
	outcome, err := s.Buyer.Lookup(payment.Key{Agent: c.agent, ID: id}.String())
	return asDelivered(outcome), err
}

// explain adds what the journal's outcome lacks: whether a wait for approval is over.
func (c *call) explain(o buyer.Outcome) Answer {
	if o.Kind != buyer.AwaitingApproval {
		return AnswerOf(o)
	}
	switch waiting, err := policy.NewDesk(c.settings).WaitingFor(o.Name()); {
	case errors.Is(err, policy.ErrNoCase) || errors.Is(err, policy.ErrNoRoles):
		return lapsedAnswer(o)
	case err == nil && waiting.Approved:
		return approvedAnswer(o)
	default:
		return AnswerOf(o)
	}
}

type purchaseQuery struct {
	ID string `json:"id" jsonschema:"The id that the purchase was asked under."`
}

func (s *service) purchase(ctx context.Context, q purchaseQuery) (Answer, error) {
	c := callOf(ctx)
	outcome, err := s.lookup(c, q.ID)
	if errors.Is(err, buyer.ErrNotFound) {
		err = problem(http.StatusNotFound, "not_found",
			"you have no purchase with the id %s; ask for it under that same id", text.Quote(q.ID))
	}
	if err != nil {
		return Answer{}, err
	}
	return c.explain(c.disclose(outcome)), nil
}

type listQuery struct {
	Limit uint8 `json:"limit,omitempty" jsonschema:"How many at most, up to 255; by default 10."`
}

type purchaseList struct {
	Purchases []listed `json:"purchases" jsonschema:"Your requests, newest first. get_purchase says more of each."`
	More      bool     `json:"more" jsonschema:"There are older ones."`
}

type listed struct {
	ID       string       `json:"id"`
	Kind     buyer.Kind   `json:"kind"`
	Approved bool         `json:"approved,omitempty" jsonschema:"It awaited approval and now has it: repeat its call to pay."`
	PaidRaw  uint64       `json:"paid_raw" jsonschema:"What was paid, in the mint's smallest unit."`
	Ask      string       `json:"ask"`
	Network  pin.Network  `json:"network"`
	At       receipt.Time `json:"at"`
}

func (s *service) list(ctx context.Context, q listQuery) (purchaseList, error) {
	c, limit := callOf(ctx), int(cmp.Or(q.Limit, 10))
	ids, err := s.journal.IDs(ctx, c.agent)
	if err != nil {
		return purchaseList{}, err
	}
	list := purchaseList{Purchases: []listed{}, More: len(ids) > limit}
	for _, id := range ids[:min(len(ids), limit)] {
		o, err := s.lookup(c, id)
		if err != nil {
			return purchaseList{}, err
		}
		list.Purchases = append(list.Purchases, listed{
			ID: o.ID, Kind: o.Kind, Approved: c.explain(o).Approved, PaidRaw: paidRaw(o),
			Ask: text.Cut(o.Ask, 200), Network: o.Network, At: o.At,
		})
	}
	return list, nil
}
