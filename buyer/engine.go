package buyer

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/rail/link"
	"github.com/pinbuy/pinbuy/internal/rail/store"
	"github.com/pinbuy/pinbuy/internal/rail/web"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
	"github.com/pinbuy/pinbuy/verify"
)

func (b *Buyer) newEngine() *payment.Engine {
	engine := &payment.Engine{
		Journal: b.journal, Nodes: b.nodes, Courier: b.courier, Guards: b.guards, Poll: b.config.Poll,
		RevokeSigner: func(ctx context.Context) (payment.Signer, error) { return b.signer(ctx) },
		WriteFiles:   func(s payment.State) error { return home.WriteEvidence(b.settings.Home, s) },
		CheckFiles:   home.CheckEvidence,
		Describe:     describe,
	}
	if !b.config.KeepRepeats {
		engine.RemoveFiles = func(s payment.State) error { return home.RemoveIntent(b.settings.Home, s) }
	}
	return engine
}

// describe names each part of a request as its caller knows it.
func describe(a payment.Asked) []string {
	return []string{
		a.Ask,
		"store " + a.Seller,
		"network " + string(a.Network),
		"buyer " + a.Buyer.String(),
		"mint " + a.Mint.String(),
		fmt.Sprint("table ", a.Table),
		"budget " + cmp.Or(a.Budget, "default"),
		"rail " + a.Rail.Name(),
		"terms " + cmp.Or(a.Binding, "none"),
	}
}

// courier returns what follows an earlier run's payment on its rail.
func (b *Buyer) courier(s payment.State) (payment.Courier, error) {
	node, err := b.chainOf(s)
	if err != nil {
		return nil, err
	}
	switch s.Asked.Rail {
	case pin.RailStore:
		return &store.Courier{Chain: node, Poll: b.config.Poll}, nil
	case pin.RailTransfer:
		return &link.TransferCourier{Chain: node, Poll: b.config.Poll}, nil
	case pin.RailX402:
		return &web.Courier{Bodies: web.BodiesOf(b.settings.Home)}, nil
	default:
		return nil, fmt.Errorf("this buyer knows no rail named %s; upgrade it", text.Quote(string(s.Asked.Rail)))
	}
}

// guards returns what revokes a guard. Only a store purchase leaves one, but it stands in the way of any rail.
func (b *Buyer) guards(s payment.State) (payment.GuardCourier, error) {
	node, err := b.chainOf(s)
	return &store.Courier{Chain: node, Poll: b.config.Poll}, err
}

// chainOf returns the buyer's node, unless the payment is another network's.
func (b *Buyer) chainOf(s payment.State) (Chain, error) {
	if s.Asked.Network != b.settings.Network {
		return nil, fmt.Errorf("it was signed for %s, and this buyer is on %s", s.Asked.Network, b.settings.Network)
	}
	return b.chain()
}

// order fills in what a request has on every rail. The caller adds the rest of
// Asked, and the Rail.
func (b *Buyer) order(ctx context.Context, req Request) (payment.Request, *policy.Policy, error) {
	asked := policy.Request{
		Agent: req.Agent, DryRun: req.DryRun,
		BudgetRaw: b.config.BudgetRaw, Budget: b.config.Budget, LowerRaw: req.BudgetRaw,
	}
	rules, err := policy.New(ctx, b.settings, b.journal, asked)
	order := payment.Request{
		Key: payment.Key{Agent: req.Agent, ID: req.ID}, DryRun: req.DryRun,
		Progress: progressOf(req.Progress), Policy: rules,
		Order: payment.Order{
			Asked:  payment.Asked{Network: b.settings.Network, Mint: b.settings.Mint, Budget: asked.AskedBudget()},
			Source: receipt.Source(b.settings.Network), Out: b.config.Out,
		},
	}
	if b.config.Recorded {
		order.Source = receipt.Recorded
	}
	// What the id has already signed can be reported and settled with no key.
	signer, keyErr := b.signer(ctx)
	order.Signer = func() (payment.Signer, error) { return signer, keyErr }
	if keyErr == nil {
		order.Asked.Buyer = signer.Address()
	}
	return order, rules, err
}

// pay runs an order on any rail.
func (b *Buyer) pay(ctx context.Context, order payment.Request) (Outcome, error) {
	if refusal := checkID(order.Key.ID); refusal != nil {
		return outcomeOrError(b.engine.Refuse(ctx, order, refusal))
	}
	return outcomeOrError(b.engine.Pay(ctx, order))
}

func checkID(id string) *pin.Refusal {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._:@+=-"
	if len(id) <= 128 && strings.Trim(id, allowed) == "" && id != "." && id != ".." {
		return nil
	}
	return &pin.Refusal{
		Field: pin.FieldRequest, Asked: pin.Text("an id of at most 128 letters, digits and ._:@+=-"),
		Found: pin.Name(text.Cut(id, 200)), Where: pin.InSigner, Note: "choose another id",
	}
}

func progressOf(p Progress) payment.Progress {
	progress := payment.Progress{OnNote: p.OnNote}
	if p.OnStep != nil {
		progress.OnStep = func(s payment.Step, checks []verify.Line) { p.OnStep(stepOf(s, checks)) }
	}
	if p.OnPin != nil {
		progress.OnPin = func(s payment.State) { p.OnPin(*pinnedOf(s)) }
	}
	return progress
}
