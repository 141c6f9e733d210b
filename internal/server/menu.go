package server

import (
	"context"
	"errors"
	"strings"

	"github.com/pinbuy/pinbuy/pin"
)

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
	Refusal   *Refusal       `json:"refusal,omitempty"`
}

type briefProduct struct {
	Name     string `json:"name"`
	PriceRaw uint64 `json:"price_raw"`
}

func (a menuAnswer) brief() briefMenu {
	if a.Menu == nil {
		return briefMenu{Refusal: RefusalOf(a.Refusal, 200)}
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
