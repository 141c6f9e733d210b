package buyer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/rail/store"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

// A Request asks for one purchase. Nothing in it can loosen what Config and
// config.toml allow, so it may come from a caller who is not the operator.
type Request struct {
	// The order is given once: in plain words, or as exact names and counts.
	Ask   string
	Items pin.Items // see pin.ItemsOf

	// ID names the request: up to 128 letters, digits and any of ._:@+=-. Reuse
	// it on every retry, and the request pays at most once. Without one, a
	// request that is identical to a pending one settles that one instead.
	ID string
	// Agent is the [[agent]] of config.toml who asks; "" is the operator. The
	// caller must have authenticated it.
	Agent string

	Store     string  // "" is the default store
	BudgetRaw *uint64 // can only lower the operator's cap
	Table     uint8   // words that name another table are refused
	TableSet  bool    // Table was chosen, even if it is zero
	DryRun    bool    // stop after the check

	Progress
}

// Progress lets a caller follow a purchase. Any function may be nil.
type Progress struct {
	OnStep func(Step)
	OnNote func(Note)   // what is being waited for, or a warning
	OnPin  func(Pinned) // once the pin is on disk
}

// A Note is a line of progress, with a Kind and a Text.
type Note = payment.Note

// The kinds of Note.
const (
	NoteWait         = payment.NoteWait         // what is being waited for; it holds until the next note or step
	NoteInfo         = payment.NoteInfo         // something that has happened
	NoteWarning      = payment.NoteWarning      // something that the user may want to mend
	NoteOrderWarning = payment.NoteOrderWarning // a warning that matters only if the payment is made
)

// Buy runs a request to its outcome. A refusal, an outage and a doubt are all
// outcomes; an error means bad configuration or a journal that cannot be used,
// and that this call sent nothing.
func (b *Buyer) Buy(ctx context.Context, req Request) (Outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, b.config.Timeout)
	defer cancel()
	order, err := b.storeOrder(ctx, req)
	if err != nil {
		return Outcome{}, err
	}
	return b.pay(ctx, order)
}

// Quote returns the pin that Buy would make of a request now. It records and
// signs nothing, and does not test the pin's total against any budget. A
// request that cannot be pinned is a *pin.Refusal.
func (b *Buyer) Quote(ctx context.Context, req Request) (pin.Pin, error) {
	ctx, cancel := context.WithTimeout(ctx, b.config.Timeout)
	defer cancel()
	order, err := b.storeOrder(ctx, req)
	if err != nil {
		return pin.Pin{}, err
	}
	rail, err := order.Rail()
	if err != nil {
		return pin.Pin{}, err
	}
	trace := new(payment.Trace)
	if err := order.Policy.Screen(trace, payment.State{Key: order.Key, Order: order.Order}); err != nil {
		return pin.Pin{}, err
	}
	return rail.Pin(ctx, trace, nil)
}

// storeOrder sets a request up on the let_me_buy rail.
func (b *Buyer) storeOrder(ctx context.Context, req Request) (payment.Request, error) {
	order, rules, err := b.order(ctx, req)
	ask := req.Ask
	if !req.Items.IsZero() {
		if ask != "" {
			return order, errors.New("the order is given twice; give it in words or as items")
		}
		ask, order.Asked.Binding = askOf(req.Items)
	}
	// This bounds what the journal stores. An ask that it changes is refused anyway when it is read.
	order.Asked.Ask = text.Cut(strings.ToValidUTF8(ask, "\ufffd"), 2000)
	order.Asked.Seller = text.Cut(strings.ToValidUTF8(cmp.Or(req.Store, b.settings.Store), "\ufffd"), 100)
	order.Asked.Table = req.Table
	order.Guarded = !b.settings.Local && store.NeedsGuard(b.config.Preparer)
	order.Exclusive = b.settings.Local || order.Guarded
	order.Rail = func() (payment.Rail, error) { return b.purchase(req, order.Order, rules) }
	return order, err
}

func (b *Buyer) purchase(req Request, order payment.Order, rules *policy.Policy) (*store.Purchase, error) {
	node, err := b.chain()
	if err != nil {
		return nil, err
	}
	preparer, err := b.preparer()
	if err != nil {
		return nil, err
	}
	maxLamports, maxFeeLamports := rules.FeeCaps()
	purchase := &store.Purchase{
		Courier: store.Courier{Chain: node, Poll: b.config.Poll},
		Order:   order, Budget: rules.Budget, Preparer: preparer,
		Request: pin.Request{
			Ask: req.Ask, Items: req.Items, Table: req.Table, TableSet: req.TableSet,
			Requester: req.Agent, Network: order.Asked.Network, Buyer: order.Asked.Buyer,
		},
		Terms: verify.Terms{
			Guarded: order.Guarded, Locked: order.PriceLocked(),
			MaxLamports: maxLamports, MaxFeeLamports: maxFeeLamports,
		},

		ReadsFinalized: chain.Commitment(b.settings.Commitment) == chain.Finalized,
	}
	if fee := b.settings.PriorityFee; fee != nil && order.PriceLocked() {
		purchase.Terms.PriorityFee = *fee
	}
	if b.settings.Relay {
		purchase.Relay, _ = preparer.(store.Relay)
	}
	return purchase, nil
}

// askOf returns the words that stand for items in the journal, and the terms
// that bind an id to their exact names, letter case included. A retry that
// lists the items in another order is the same request.
func askOf(items pin.Items) (ask, terms string) {
	sorted := items.List()
	slices.SortFunc(sorted, func(a, b pin.Item) int {
		return cmp.Or(cmp.Compare(a.Product, b.Product), cmp.Compare(a.Quantity, b.Quantity))
	})
	hash := sha256.New()
	for _, item := range sorted {
		fmt.Fprintf(hash, "%d %q\n", item.Quantity, item.Product)
	}
	return pin.ItemsOf(sorted...).String(), fmt.Sprintf("items %.16x", hash.Sum(nil))
}
