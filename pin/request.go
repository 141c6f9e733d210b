package pin

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/internal/words"
)

// A Request is an order, in plain words or as items, and the terms that go with it.
type Request struct {
	Ask       string
	Requester string // the agent that asks; empty for the operator
	Network   Network
	Buyer     solana.PublicKey
	Table     uint8  // the words may name a table only if this one is unset or the same
	BudgetRaw uint64 // for the whole order; the words can only lower it

	Items    Items // exact names and counts, in place of Ask
	TableSet bool  // Table was chosen, even if it is zero
}

// New reads a request against a menu. Every word must be accounted for, since
// a skipped word is how "do not buy an espresso" buys one. The error is a
// *Refusal. Whether the total and the products' mints suit the pin is left to
// package verify.
func New(req Request, menu Menu) (Pin, error) {
	var names words.Menu
	if req.Items.IsZero() { // items need no word lists, which take time to load
		names = words.NewMenu(menu.names())
	}
	p, refusal := req.pin(menu, names)
	if refusal == nil {
		return p, nil
	}
	if refusal.Try != "" {
		// Words are offered only if they would be pinned.
		req.Ask = refusal.Try
		if _, again := req.pin(menu, names); again != nil {
			refusal.Try = ""
		}
	}
	return Pin{}, refusal
}

func (req Request) pin(menu Menu, names words.Menu) (Pin, *Refusal) {
	said, refusal := req.read(names)
	if refusal != nil {
		return Pin{}, refusal
	}
	items := req.Items.List()
	for _, item := range said.Items {
		items = append(items, Item{Product: item.Name, Quantity: item.Count})
	}
	lines, refusal := priced(items, menu)
	if refusal != nil {
		return Pin{}, refusal
	}
	capRaw, refusal := req.capRaw(said.Cap, lines, menu.PayDecimals)
	if refusal != nil {
		return Pin{}, refusal
	}
	if said.HasTable && said.Table != req.Table && (req.TableSet || req.Table != 0) {
		return Pin{}, refuse(FieldTable, Number(uint64(req.Table)), Number(uint64(said.Table)),
			fmt.Sprintf("the words say table %d, and table %d was given beside them; give the table once", said.Table,
				req.Table))
	}
	p := Pin{
		Ask: cmp.Or(req.Ask, ItemsOf(lines...).String()), Requester: req.Requester, Network: req.Network, Buyer: req.Buyer,
		Store: menu.Store, StoreAddress: menu.Address, Authority: menu.Authority, Table: cmp.Or(said.Table, req.Table),
		Mint: menu.PayMint, Decimals: menu.PayDecimals, BudgetRaw: min(req.BudgetRaw, capRaw),
	}
	p.Destination = p.TokenAccount(p.Authority)
	return p.WithLines(lines...), nil
}

// read returns what the request's words mean, which is nothing if it has items instead.
func (req Request) read(names words.Menu) (words.Meaning, *Refusal) {
	var none words.Meaning
	length := utf8.RuneCountInString(req.Ask)
	switch {
	case !req.Items.IsZero() && req.Ask != "":
		return none, refuse(FieldAsk, Text("words or items"), Text("both"), "give the order once: in words or as items")
	case !req.Items.IsZero():
		return none, nil
	case length > words.MaxLength:
		limit := fmt.Sprintf("at most %d characters", words.MaxLength)
		return none, refuse(FieldAsk, Text(limit), Number(uint64(length)), "the request is too long; say it in "+limit)
	case !utf8.ValidString(req.Ask):
		return none, refuse(FieldAsk, Text("UTF-8 text"), Text("other bytes"), "send the request as UTF-8")
	}
	said, unread := names.Read(req.Ask)
	if unread != nil {
		return none, req.refusalOf(unread)
	}
	return said, nil
}

var wholeCount = Text(fmt.Sprintf("one whole count from 1 to %d", words.MaxCount))

// refusalOf gives the reader's refusal its field and both values.
func (req Request) refusalOf(unread *words.Refusal) *Refusal {
	refusal := refuse(FieldAsk, Text("one plain order"), Name(req.Ask), unread.Cause+"; "+unread.Advice)
	switch unread.Problem {
	case words.NotAnOrder:
	case words.BadProduct:
		refusal.Field, refusal.Asked, refusal.Found = FieldProduct, Name(req.Ask), Names(unread.Candidates)
		refusal.Suggestions, refusal.Try = unread.Suggestions, unread.Mended
	case words.BadCount:
		refusal.Field, refusal.Asked = FieldQuantity, wholeCount
	case words.BadTable:
		refusal.Field, refusal.Asked = FieldTable, Text("one table, from 0 to 255")
	case words.BadCap:
		refusal.Asked = Text("one exact cap above zero")
	case words.OtherCurrency:
		refusal.Asked = Text("USDC, the token that the buyer pays in")
	}
	return refusal
}

// capRaw returns the most that a cap in the words allows for the whole order.
func (req Request) capRaw(limit words.Cap, lines []Item, decimals uint8) (uint64, *Refusal) {
	if limit == (words.Cap{}) {
		return math.MaxUint64, nil
	}
	badCap := func(cause, advice string) *Refusal {
		return req.refusalOf(&words.Refusal{Problem: words.BadCap, Cause: cause, Advice: advice})
	}
	raw, err := ParseAmount(limit.Amount, decimals)
	if err != nil {
		return 0, refuse(FieldAsk, Text("one exact cap above zero"), Name(req.Ask), text.Line(err.Error()))
	}
	if raw == 0 {
		return 0, badCap("a cap of zero buys nothing", "raise it or leave it out")
	}
	if limit.Exclusive {
		raw--
	}
	if !limit.Each {
		return raw, nil
	}
	var units uint64
	for _, line := range lines {
		// A pin caps the total, in which a cheap product could hide an expensive one.
		if line.PriceRaw > raw && len(lines) > 1 {
			return 0, refuse(FieldPrice, AtMost(raw), Number(line.PriceRaw),
				text.Quote(line.Product)+" costs more than the cap for each; raise the cap, or order something cheaper")
		}
		units += line.Quantity
	}
	overflow, total := bits.Mul64(raw, units)
	if overflow != 0 {
		return 0, badCap("the cap times the count does not fit in 64 bits", "give a smaller cap")
	}
	return total, nil
}

// priced returns the items at the menu's prices, with the counts of a product
// that is named twice summed.
func priced(items []Item, menu Menu) ([]Item, *Refusal) {
	var lines []Item
	for _, item := range items {
		product, listed := menu.Product(item.Product)
		switch {
		case !listed:
			refusal := refuse(FieldProduct, Name(item.Product), Names(menu.names()),
				"the store lists no product named exactly "+text.Quote(item.Product)+"; copy the name from the menu")
			refusal.Suggestions = words.NewMenu(menu.names()).Suggest(item.Product)
			return nil, refusal
		case item.PriceRaw != 0 && item.PriceRaw != product.PriceRaw:
			return nil, refuse(FieldPrice, Number(item.PriceRaw), Number(product.PriceRaw),
				"the menu has another price for "+text.Quote(item.Product)+"; give that price, or none, to accept it")
		}
		i := slices.IndexFunc(lines, func(line Item) bool { return line.Product == item.Product })
		if i < 0 {
			i, lines = len(lines), append(lines, Item{Product: product.Name, PriceRaw: product.PriceRaw})
		}
		if item.Quantity == 0 || item.Quantity > words.MaxCount-lines[i].Quantity {
			return nil, refuse(FieldQuantity, wholeCount, Number(item.Quantity),
				fmt.Sprintf("order from 1 to %d of %s in all", words.MaxCount, text.Quote(item.Product)))
		}
		lines[i].Quantity += item.Quantity
	}
	return lines, nil
}

func (m Menu) names() []string {
	names := make([]string, len(m.Products))
	for i, p := range m.Products {
		names[i] = p.Name
	}
	return names
}

func refuse(field Field, asked, found Value, note string) *Refusal {
	return &Refusal{Field: field, Asked: asked, Found: found, Where: InMenu, Note: note}
}
