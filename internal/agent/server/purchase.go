package server

import (
	"context"
	"errors"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/agent/answer"
)

// An Order is all that a caller may choose about a purchase. The network, node
// and mint are the operator's, so naming one is an error.
type Order struct {
	ID string `json:"id" jsonschema:"Names this request: up to 128 letters, digits and ._:@+=-. Reuse it on every retry."`
	Goods
}

// Goods is what an order asks for.
type Goods struct {
	Ask       string  `json:"ask" jsonschema:"The order in plain words, such as: one espresso"`
	Store     string  `json:"store,omitempty" jsonschema:"The store's name; by default the operator's."`
	BudgetRaw *uint64 `json:"budget_raw,omitempty" blank:"unclear" jsonschema:"The most to pay, in the mint's smallest unit. It can only lower the operator's cap; leave it out for that cap."`
	Table     uint8   `json:"table,omitempty" jsonschema:"The table to serve, 0 to 255."`
}

func (g Goods) request(ctx context.Context) (buyer.Request, error) {
	c := callOf(ctx)
	return buyer.Request{
		Agent: c.agent, Ask: g.Ask, Store: storeName(g.Store), BudgetRaw: g.BudgetRaw, Table: g.Table, Progress: progressOf(ctx),
	}, c.configured()
}

func (s *service) buy(ctx context.Context, o Order) (answer.Purchase, error) {
	if o.ID == "" {
		return answer.Purchase{}, invalid("the id is empty; choose one and reuse it on every retry, so that a retry cannot pay twice")
	}
	request, err := o.request(ctx)
	if err != nil {
		return answer.Purchase{}, err
	}
	request.ID = o.ID
	// A caller who hangs up must not strand signed bytes. The buyer's own
	// timeout bounds the wait.
	outcome, err := s.Buyer.Buy(context.WithoutCancel(ctx), request)
	if err != nil {
		return answer.Purchase{}, err
	}
	c := callOf(ctx)
	outcome = c.disclose(outcome)
	s.announcer.announce(c.settings, outcome)
	if outcome.Kind == buyer.Pending {
		select {
		case s.unsettled <- struct{}{}:
		default:
		}
	}
	if outcome.Kind != buyer.Refused || outcome.Attempt > 0 {
		return answer.Of(outcome), nil
	}
	// The journal did not take this call, perhaps because the id is in use.
	earlier, err := s.lookup(c, o.ID)
	if errors.Is(err, buyer.ErrNotFound) {
		return answer.Of(outcome), nil
	}
	return answer.TurnedAway(outcome, earlier), err
}
