package server

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/pin"
)

// A PurchaseRequest is all that a caller may choose about a purchase. The network, node
// and mint are the operator's, so naming one is an error.
type PurchaseRequest struct {
	ID string `json:"id" jsonschema:"Names this request: up to 128 letters, digits and ._:@+=-. Reuse it on every retry."`
	Goods
}

// Goods is what an order asks for, in words or as items.
type Goods struct {
	Ask       *string     `json:"ask,omitempty" blank:"kept" jsonschema:"The order in plain words, such as: one espresso. Give this or items."`
	Items     []orderItem `json:"items,omitempty" jsonschema:"The order as exact names from get_menu, with counts. Give this or ask."`
	Store     string      `json:"store,omitempty" jsonschema:"The store's name; by default the operator's."`
	BudgetRaw *uint64     `json:"budget_raw,omitempty" blank:"kept" jsonschema:"The most to pay, in the mint's smallest unit. It can only lower the operator's cap; leave it out for that cap."`
	Table     *uint8      `json:"table,omitempty" jsonschema:"The table to serve, 0 to 255."`
}

// An orderItem is a pin.Item as a caller gives it.
type orderItem struct {
	Product  string `json:"product" jsonschema:"The name, exactly as the menu has it."`
	Quantity uint64 `json:"quantity" jsonschema:"How many."`
	PriceRaw uint64 `json:"price_raw,omitempty" blank:"kept" jsonschema:"The price of one unit that you expect. Unless it is 0, any other price is refused."`
}

func (g Goods) request(ctx context.Context) (buyer.Request, error) {
	c := callOf(ctx)
	r := buyer.Request{
		Agent: c.agent, Ask: *cmp.Or(g.Ask, new("")), Store: storeName(g.Store), BudgetRaw: g.BudgetRaw,
		Table: *cmp.Or(g.Table, new(uint8)), TableSet: g.Table != nil, Progress: progressOf(ctx),
	}
	switch {
	case len(g.Items) == 0 && g.Ask == nil:
		return r, invalid(`the order is missing; send ask, such as "one espresso", or items, such as [{"product": "Espresso", "quantity": 1}]`)
	case len(g.Items) == 0:
	case strings.TrimSpace(r.Ask) != "":
		return r, invalid("the order is given twice; send ask or items, not both")
	default:
		var items []pin.Item
		for _, item := range g.Items {
			items = append(items, pin.Item(item))
		}
		r.Ask, r.Items = "", pin.ItemsOf(items...)
	}
	return r, c.configured()
}

func checkHasID(id string) error {
	if id == "" {
		return invalid("the id is empty; choose one and reuse it on every retry, so that a retry cannot pay twice")
	}
	return nil
}

func (s *service) buy(ctx context.Context, o PurchaseRequest) (Answer, error) {
	if err := checkHasID(o.ID); err != nil {
		return Answer{}, err
	}
	request, err := o.request(ctx)
	if err != nil {
		return Answer{}, err
	}
	request.ID = o.ID
	if err := s.admit(ctx); err != nil {
		return Answer{}, err
	}
	// A caller who hangs up must not strand signed bytes. The buyer's own
	// timeout bounds the wait.
	outcome, err := s.Buyer.Buy(context.WithoutCancel(ctx), request)
	if err != nil {
		return Answer{}, err
	}
	return s.conclude(ctx, outcome)
}

// admit comes before every call that could pay.
func (s *service) admit(ctx context.Context) error {
	c := callOf(ctx)
	if err := s.throttle.wait(ctx, c.agent); err != nil {
		return err
	}
	return s.webhook.prepare(ctx, c.settings.Webhook)
}

// record takes note of the outcome of a call that could pay.
func (s *service) record(ctx context.Context, outcome buyer.Outcome) {
	s.throttle.observe(outcome)
	s.observe(context.WithoutCancel(ctx), asDelivered(outcome))
	if outcome.Kind == buyer.Pending {
		signal(s.unsettled)
	}
}

// conclude records the outcome of a call that could pay, and explains it.
func (s *service) conclude(ctx context.Context, outcome buyer.Outcome) (Answer, error) {
	s.record(ctx, outcome)
	return s.explainCall(ctx, outcome)
}

// explainCall puts the outcome of a call that could pay in the caller's terms.
func (s *service) explainCall(ctx context.Context, outcome buyer.Outcome) (Answer, error) {
	c := callOf(ctx)
	outcome = c.disclose(outcome)
	answer := AnswerOf(outcome)
	switch {
	case outcome.Kind != buyer.Refused:
		return answer, nil
	case outcome.Attempt > 0:
		if outcome.Refusal.Field == pin.FieldBudget && outcome.Pin != nil {
			total, _ := outcome.Pin.TotalRaw()
			answer.FreesAt, _ = s.fitsAt(ctx, outcome.Rail, outcome.Pin.Store, total) // the refusal stands without it
		}
		if answer.FreesAt != "" {
			answer.Next = "The daily total is used up until frees_at. Tell the user, or ask again then."
		}
		return answer, nil
	}
	// The journal did not take this call, perhaps because the id is in use.
	earlier, err := s.lookup(c, outcome.ID)
	if errors.Is(err, buyer.ErrNotFound) {
		return answer, nil
	}
	return TurnedAway(outcome, earlier), err
}

type menuQuery struct {
	Store string `json:"store,omitempty" jsonschema:"The store's name; by default the operator's."`
}

type menuAnswer struct {
	Network pin.Network  `json:"network"`
	Menu    *pin.Menu    `json:"menu" jsonschema:"The store as the chain lists it. Only products whose mint is pay_mint can be bought."`
	Refusal *pin.Refusal `json:"refusal"`
}

func (s *service) menu(ctx context.Context, q menuQuery) (menuAnswer, error) {
	menu, err := s.Buyer.Menu(ctx, storeName(q.Store))
	if refusal, ok := errors.AsType[*pin.Refusal](err); ok {
		return menuAnswer{Network: s.Buyer.Network(), Refusal: refusal}, nil
	}
	return menuAnswer{Network: s.Buyer.Network(), Menu: &menu}, err
}

// storeName reads a name as --store does.
func storeName(typed string) string { return strings.ToLower(strings.TrimSpace(typed)) }

type briefMenu struct {
	Store     string         `json:"store,omitempty"`
	Decimals  *uint8         `json:"decimals,omitempty"`
	Products  []briefProduct `json:"products,omitempty"`
	Unpayable []string       `json:"unpayable,omitempty" jsonschema:"Products priced in another token than the wallet's."`
	Refusal   *shortRefusal  `json:"refusal,omitempty"`
}

type briefProduct struct {
	Name     string `json:"name"`
	PriceRaw uint64 `json:"price_raw"`
}

func (a menuAnswer) brief() briefMenu {
	if a.Menu == nil {
		return briefMenu{Refusal: briefRefusal(a.Refusal, 200)}
	}
	b := briefMenu{Store: a.Menu.Store, Decimals: &a.Menu.PayDecimals}
	for _, product := range a.Menu.Products {
		if product.Mint == a.Menu.PayMint {
			b.Products = append(b.Products, briefProduct{product.Name, product.PriceRaw})
		} else {
			b.Unpayable = append(b.Unpayable, product.Name)
		}
	}
	return b
}
