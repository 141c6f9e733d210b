package server

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// An Order is all that a caller may choose about a purchase. The network, node
// and mint are the operator's, so naming one is an error.
type Order struct {
	ID        string  `json:"id" jsonschema:"Names this request: up to 128 letters, digits and ._:@+=-. Reuse it on every retry."`
	Ask       string  `json:"ask" jsonschema:"One product in plain words, such as: one espresso"`
	Store     string  `json:"store,omitempty" jsonschema:"The store's name; by default the operator's."`
	BudgetRaw *uint64 `json:"budget_raw,omitempty" jsonschema:"The most to pay, in the mint's smallest unit. It can only lower the operator's cap."`
	Table     uint8   `json:"table,omitempty" jsonschema:"The table to serve, 0 to 255."`
}

func (s *service) buy(ctx context.Context, o Order) (buyer.Outcome, error) {
	c := callOf(ctx)
	switch {
	case !c.hasPurchases():
		return buyer.Outcome{}, c.notAnAgent()
	case !s.AllowBuy:
		return buyer.Outcome{}, problem(http.StatusForbidden, "buying_disabled", "this server does not buy; ask its operator to start it with --allow-buy")
	case o.ID == "":
		return buyer.Outcome{}, invalid("the id is empty; choose one and reuse it on every retry, so that a retry cannot pay twice")
	}
	// A caller who hangs up must not strand signed bytes. The buyer's own
	// timeout bounds the wait.
	outcome, err := s.Buyer.Buy(context.WithoutCancel(ctx), buyer.Request{
		ID: o.ID, Agent: c.agent, Ask: o.Ask, Store: storeName(o.Store), BudgetRaw: o.BudgetRaw, Table: o.Table,
	})
	if err != nil {
		return buyer.Outcome{}, err
	}
	return c.disclose(outcome), nil
}

type purchaseQuery struct {
	ID string `json:"id" jsonschema:"The id that the purchase was asked under."`
}

func (s *service) purchase(ctx context.Context, q purchaseQuery) (buyer.Outcome, error) {
	c := callOf(ctx)
	if !c.hasPurchases() {
		return buyer.Outcome{}, c.notAnAgent()
	}
	absent := problem(http.StatusNotFound, "not_found", "you have no purchase with the id %s; ask for it under that same id", text.Quote(q.ID))
	if strings.Contains(q.ID, "/") { // the journal would read it as agent/id
		return buyer.Outcome{}, absent
	}
	outcome, err := s.Buyer.Lookup(strings.TrimPrefix(c.agent+"/"+q.ID, "/"))
	if errors.Is(err, buyer.ErrNotFound) {
		err = absent
	}
	if err != nil {
		return buyer.Outcome{}, err
	}
	return c.disclose(outcome), nil
}

type menuQuery struct {
	Store string `json:"store,omitempty" jsonschema:"The store's name; by default the operator's."`
}

type menuAnswer struct {
	Network pin.Network  `json:"network"`
	Menu    *pin.Menu    `json:"menu"`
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

const withheld = "the cause is on the server; its operator can read it in the log"

// disclose logs an outcome, and returns it without the operator's file names.
func (c *call) disclose(o buyer.Outcome) buyer.Outcome {
	c.note("id", text.Cut(o.ID, 128))
	c.note("kind", string(o.Kind))
	o.Steps, o.Warnings, o.Mismatches = slices.Clone(o.Steps), slices.Clone(o.Warnings), slices.Clone(o.Mismatches)
	o.Detail = c.withhold(o.Detail)
	for i := range o.Warnings {
		o.Warnings[i] = c.withhold(o.Warnings[i])
	}
	for i := range o.Mismatches {
		m := &o.Mismatches[i]
		if m.Field == pin.FieldKey { // both values and the note can name the key's file
			c.note("error", m.Error()+"; "+m.Note)
			m.Asked, m.Found, m.Note = pin.Text("a usable wallet key"), pin.Text("none"), withheld
		}
		m.Note = c.withhold(m.Note)
		o.Refusal = &o.Mismatches[0]
	}
	for i := range o.Steps {
		step := &o.Steps[i]
		switch {
		case step.OK:
		case o.Refusal != nil:
			step.Detail = o.Refusal.Error()
		default:
			step.Detail = c.withhold(step.Detail)
		}
	}
	return o
}

var absolutePath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[\s("'])(/|[A-Za-z]:\\|\\\\)[^\s"']`) })

// withhold moves a message that names a file to the log. It takes the whole
// message, because nothing marks the end of a path that holds spaces. URLs need
// no such care: the node's and Gecko's clients name only their host.
func (c *call) withhold(message string) string {
	if !absolutePath().MatchString(message) {
		return message
	}
	c.note("error", message)
	return withheld
}
