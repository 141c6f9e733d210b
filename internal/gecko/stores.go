package gecko

import (
	"context"
	"errors"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// A Listing is the answer of list_stores. Gecko reads finalized state, so it
// lags the buyer's node.
type Listing struct {
	Network string  `json:"network"`
	Stores  []Store `json:"stores"`
	// Truncated means that a store which is not listed may exist all the same.
	Truncated bool `json:"truncated"`
}

// A Store is Gecko's description of one store.
type Store struct {
	Name           string           `json:"store"`
	Address        solana.PublicKey `json:"address"`
	Authority      solana.PublicKey `json:"authority"`
	TotalPurchases uint64           `json:"total_purchases"`
	Fulfilment     Fulfilment       `json:"fulfilment"`
	Products       []pin.Product    `json:"products"`
}

// Fulfilment says who is told of an order: no one, unless Set.
type Fulfilment struct {
	Channel string `json:"telegram_channel_id"`
	Set     bool   `json:"set"`
}

// Store finds a store by its exact name.
func (l Listing) Store(name string) (Store, bool) {
	for _, s := range l.Stores {
		if s.Name == name {
			return s, true
		}
	}
	return Store{}, false
}

// Stores lists the stores whose names contain name, in any letter case, or
// all of them if name is empty.
func (c *Client) Stores(ctx context.Context, name string) (Listing, error) {
	network := label(c.options.Network)
	listing, err := ask[Listing](ctx, c, ListStores, struct {
		Store   string `json:"store,omitempty"`
		Network string `json:"network"`
	}{name, network})
	switch {
	case err != nil:
		return Listing{}, err
	case listing.Stores == nil:
		return Listing{}, c.failed(ListStores, errors.New("the answer holds no list of stores"))
	case listing.Network != network:
		return Listing{}, c.failed(ListStores, fmt.Errorf("asked for %s, but the answer is for %s", network, text.Quote(listing.Network)))
	}
	return listing, nil
}
