package pin

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/gagliardetto/solana-go"
)

// maxAsk bounds a request, in characters.
const maxAsk = 300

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

// An order is what a request says, before its terms are applied.
type order struct {
	items    []Item
	table    uint8
	hasTable bool
	capRaw   uint64
}

func (o order) differs(other order) bool {
	return !slices.Equal(o.items, other.items) || o.table != other.table || o.hasTable != other.hasTable || o.capRaw != other.capRaw
}

// New reads a request against a menu. Every word must be accounted for, since
// a skipped word is how "do not buy an espresso" buys one. The error is a
// *Refusal. Whether the total and the products' mints suit the pin is left to
// package verify.
func New(req Request, menu Menu) (Pin, error) {
	o, refusal := req.order(menu)
	if refusal != nil {
		return Pin{}, refusal
	}
	lines, refusal := priced(o.items, menu)
	if refusal != nil {
		return Pin{}, refusal
	}
	switch {
	case !o.hasTable:
		o.table = req.Table
	case o.table != req.Table && (req.TableSet || req.Table != 0):
		return Pin{}, refuse(FieldTable, Number(uint64(req.Table)), Number(uint64(o.table)),
			fmt.Sprintf("the words say table %d and --table says %d; give the table once", o.table, req.Table))
	}
	destination, _, err := solana.FindAssociatedTokenAddress(menu.Authority, menu.PayMint)
	if err != nil {
		return Pin{}, fmt.Errorf("derive the store's token account: %w", err)
	}
	return Pin{
		Ask: cmp.Or(req.Ask, ItemsOf(lines...).String()), Requester: req.Requester, Network: req.Network, Buyer: req.Buyer, Table: o.table,
		Store: menu.Store, StoreAddress: menu.Address, Authority: menu.Authority,
		Mint: menu.PayMint, Decimals: menu.PayDecimals, BudgetRaw: min(req.BudgetRaw, o.capRaw),
		Destination: destination,
	}.WithLines(lines...), nil
}

func (req Request) order(menu Menu) (order, *Refusal) {
	switch length := utf8.RuneCountInString(req.Ask); {
	case !req.Items.IsZero() && req.Ask != "":
		return order{}, refuse(FieldAsk, Text("words or items"), Text("both"), "give the order once: in words or as items")
	case !req.Items.IsZero():
		return order{items: req.Items.List(), capRaw: math.MaxUint64}, nil
	case length > maxAsk:
		return order{}, refuse(FieldAsk, Text(fmt.Sprintf("at most %d characters", maxAsk)), Number(uint64(length)),
			fmt.Sprintf("the request is too long; say it in at most %d characters", maxAsk))
	case !utf8.ValidString(req.Ask):
		return order{}, refuse(FieldAsk, Text("UTF-8 text"), Text("other bytes"), "send the request as UTF-8")
	}
	return newReader(menu).read(req.Ask)
}

func refuse(field Field, asked, found Value, note string) *Refusal {
	return &Refusal{Field: field, Asked: asked, Found: found, Where: InMenu, Note: note}
}
