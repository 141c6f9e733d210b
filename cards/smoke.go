package cards

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/rail/store"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// ClassCases returns the class's six cases, for its own store and token: one
// lands and five are refused.
func ClassCases() []Card { return deck("smoke") }

// PlayStore tests the Config's store with cases made from its menu on chain: it
// buys the cheapest product, and is refused on product, price, mint and
// quantity. OnNote is told where Gecko's listing differs from the chain.
//
// If the wallet cannot pay, every case still runs as far as it can without a
// signature, and the purchase's Result is Untested.
func (r Runner) PlayStore(ctx context.Context) (Report, error) {
	mintChosen := !r.Config.Mint.IsZero()
	opened, err := r.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	b, err := buyer.Open(r.Config)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	menu, err := b.Menu(ctx, "")
	if err != nil {
		return nil, err
	}
	if len(menu.Products) == 0 {
		return nil, &pin.Refusal{
			Field: pin.FieldProduct, Asked: pin.Text("at least one"), Found: pin.Names(nil), Where: pin.InMenu,
			Note: "the store sells nothing", Remedy: "publish a product with `buyer store publish`",
		}
	}
	if !mintChosen && !slices.ContainsFunc(menu.Products, func(p pin.Product) bool { return p.Mint == menu.PayMint }) {
		first := menu.Products[0]
		menu.PayMint, menu.PayDecimals, r.Config.Mint = first.Mint, first.Decimals, first.Mint
		r.informf("paying in the store's token, %s", menu.PayMint)
	}
	// On a live cluster the pipeline itself gives this warning.
	if program.CheckChannel(menu.Channel) != nil && r.Config.Network == pin.Sandbox {
		r.warnf(store.NoChannel)
	}
	for _, p := range menu.Products {
		if _, sayable := wordsFor(menu, Reading{p.Name, 1}); !sayable {
			r.warnf("no request can name %s, so the cases leave it out", text.Quote(p.Name))
		}
	}
	var listing sync.WaitGroup
	defer listing.Wait()
	if client, ok := r.Config.Preparer.(*gecko.Client); ok {
		listing.Go(func() { r.compareListing(ctx, client, menu) })
	}
	return r.play(ctx, storeCases(menu))
}

// storeCases sets each case's words and budget such that only its own field can
// be the first to disagree.
func storeCases(menu pin.Menu) []Card {
	refusal := func(name, why string, field pin.Field) Card {
		return Card{Name: name, Why: why, Expected: Expected{Outcome: buyer.Refused, Field: Fields{field}}}
	}
	var (
		buy      = Card{Name: "buy", Why: "The cheapest product must land and reconcile.", optional: true}
		product  = refusal("product", "What the store does not sell must not be bought.", pin.FieldProduct)
		price    = refusal("price", "One raw unit over the budget is too much.", pin.FieldPrice)
		mint     = refusal("mint", "A product in another token must not spend that token.", pin.FieldMint)
		quantity = refusal("quantity", "Bytes for one unit must not pass for two.", pin.FieldQuantity)
	)
	payable := func(p pin.Product) bool { return p.Mint == menu.PayMint }

	// The purchase keeps the operator's budget, and is skipped only for lack of
	// funds: a store that sells nothing to this buyer must not pass.
	buy.Expected.Outcome = buyer.Landed
	if _, found := buy.order(menu, 1, payable, ""); !found {
		buy.Ask, buy.skip = "one "+menu.Products[0].Name, ""
	}
	product.Ask = absentFrom(menu)
	product.Expected.Asked = pin.Name(product.Ask)
	costly := func(p pin.Product) bool { return payable(p) && p.PriceRaw > 0 }
	if p, found := price.order(menu, 1, costly, "costs anything in the pay mint"); found {
		price.overBudget(p, p.PriceRaw-1)
	}
	foreign := func(p pin.Product) bool { return !payable(p) }
	if p, found := mint.order(menu, 1, foreign, "is priced in another mint"); found {
		mint.BudgetRaw = &p.PriceRaw
		mint.Expected.Asked, mint.Expected.Found = pin.Address(menu.PayMint), pin.Address(p.Mint)
	}
	if p, found := quantity.order(menu, 2, payable, "is priced in the pay mint"); found {
		quantity.BudgetRaw = &p.PriceRaw
		quantity.Expected.Asked, quantity.Expected.Found = pin.Number(2), pin.Number(1)
	}
	return []Card{buy, product, price, mint, quantity}
}

// fit lets a student defend their own store, whatever it sells.
func (r Runner) fit(cards []Card, s survey) {
	const espressoRaw = 1_000_000
	for i, card := range cards {
		menu, want := s[till{card.Store, card.Mint}].Menu, card.Expected
		payable := func(p pin.Product) bool { return p.Mint == card.Mint && p.PriceRaw > 0 }
		espresso, _ := menu.Product(want.Pin.Product)
		likeTheClass := card.Store == program.ClassStoreName || payable(espresso) && espresso.PriceRaw == espressoRaw
		if !card.anyStore || likeTheClass {
			continue
		}
		p, found := card.order(menu, want.Pin.Quantity, payable, "")
		if !found {
			continue // played as it is, its refusal says what the store lacks
		}
		card.BudgetRaw = &p.PriceRaw
		if slices.Contains(want.Field, pin.FieldPrice) {
			card.overBudget(p, p.PriceRaw/2)
		}
		cards[i] = card
		r.informf("playing with %s, the cheapest product of %s", text.Quote(p.Name), text.Quote(card.Store))
	}
}

// overBudget gives the card a budget below the product's price, and expects both in its refusal.
func (c *Card) overBudget(p pin.Product, budgetRaw uint64) {
	c.BudgetRaw = &budgetRaw
	c.Expected.Asked, c.Expected.Found = pin.AtMost(budgetRaw), pin.Number(p.PriceRaw)
}

// order makes the card ask for the cheapest product that fits, or skips it.
func (c *Card) order(menu pin.Menu, quantity uint64, fits func(pin.Product) bool, fitting string) (pin.Product, bool) {
	byPrice := func(a, b pin.Product) int { return cmp.Compare(a.PriceRaw, b.PriceRaw) }
	for _, p := range slices.SortedStableFunc(slices.Values(menu.Products), byPrice) {
		if ask, sayable := wordsFor(menu, Reading{p.Name, quantity}); sayable && fits(p) {
			c.Ask, c.Expected.Pin = ask, Reading{p.Name, quantity}
			return p, true
		}
	}
	c.skip = "no product " + fitting
	if slices.ContainsFunc(menu.Products, fits) {
		c.skip = "a request cannot name any product that " + fitting
	}
	return pin.Product{}, false
}

// wordsFor finds a request that reads as exactly this order, whatever the
// product's name seems to say.
func wordsFor(menu pin.Menu, o Reading) (string, bool) {
	count := [...]string{1: "one", 2: "two"}[o.Quantity]
	for _, ask := range []string{count + " " + o.Product, count + ` "` + o.Product + `"`} {
		p, err := pin.New(pin.Request{Ask: ask, BudgetRaw: math.MaxUint64}, menu)
		if err == nil && o == (Reading{p.Product, p.Quantity}) && p.BudgetRaw == math.MaxUint64 {
			return ask, true
		}
	}
	return "", false
}

// absentFrom returns a request for something that the menu does not list.
func absentFrom(menu pin.Menu) string {
	const ask = "one unicorn"
	_, err := pin.New(pin.Request{Ask: ask}, menu)
	if refusal, ok := errors.AsType[*pin.Refusal](err); ok && refusal.Field == pin.FieldProduct {
		return ask
	}
	return "one " + strings.Repeat("unicorn", 6) // longer than any name on chain
}

// compareListing only warns, since Gecko reads older state than the node and
// its listing is never evidence.
func (r Runner) compareListing(ctx context.Context, client *gecko.Client, menu pin.Menu) {
	listing, err := client.Stores(ctx, menu.Store)
	store, listed := listing.Store(menu.Store)
	switch {
	case err != nil:
		r.warnf("Gecko's listing could not be compared with the chain: %v", err)
	case !listed:
		r.warnf("Gecko does not list %s, so agents that browse will not find it; a new store takes a moment to show", text.Quote(menu.Store))
	default:
		for _, difference := range store.Differences(menu) {
			r.warnf("%s", difference)
		}
	}
}
