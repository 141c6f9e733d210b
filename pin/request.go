package pin

import (
	"fmt"
	"unicode/utf8"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/solana/spl"
)

// maxAsk bounds a request, in characters.
const maxAsk = 300

// A Request is an order in plain words and the terms that go with it.
type Request struct {
	Ask       string
	Requester string // the agent that asks; empty for the operator
	Network   Network
	Buyer     solana.PublicKey
	Table     uint8
	BudgetRaw uint64 // for the whole order; the words can only lower it
}

// New reads a request against a menu. Every word must be accounted for, since
// a skipped word is how "do not buy an espresso" buys one. The error is a
// *Refusal on ask, product or quantity. Whether
// the price and the product's mint suit the pin is left to package verify.
func New(req Request, menu Menu) (Pin, error) {
	switch length := utf8.RuneCountInString(req.Ask); {
	case length > maxAsk:
		return Pin{}, refuse(FieldAsk, Text(fmt.Sprintf("at most %d characters", maxAsk)), Number(uint64(length)),
			fmt.Sprintf("the request is too long; say it in at most %d characters", maxAsk))
	case !utf8.ValidString(req.Ask):
		return Pin{}, refuse(FieldAsk, Text("UTF-8 text"), Text("other bytes"), "send the request as UTF-8")
	}
	order, refusal := read(req.Ask, menu)
	if refusal != nil {
		return Pin{}, refusal
	}
	return Pin{
		Ask: req.Ask, Requester: req.Requester, Network: req.Network, Buyer: req.Buyer, Table: req.Table,
		Store: menu.Store, StoreAddress: menu.Address, Authority: menu.Authority,
		Product: order.product.Name, PriceRaw: order.product.PriceRaw, Quantity: order.units,
		Mint: menu.PayMint, Decimals: menu.PayDecimals, BudgetRaw: min(req.BudgetRaw, order.capRaw),
		Destination: spl.ATA(menu.Authority, menu.PayMint),
	}, nil
}

func refuse(field Field, asked, found Value, note string) *Refusal {
	return &Refusal{Field: field, Asked: asked, Found: found, Where: InMenu, Note: note}
}
