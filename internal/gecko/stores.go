package gecko

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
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

// Differences says where the listing is not the menu on chain, in lines that are
// safe to print. It leaves out the count of sales, which moves between two reads.
func (s Store) Differences(menu pin.Menu) []string {
	var found []string
	differ := func(what, theirs, ours string) {
		if theirs != ours {
			found = append(found, fmt.Sprintf("%s: Gecko lists %s, the chain has %s", what, theirs, ours))
		}
	}
	differ("address", s.Address.String(), menu.Address.String())
	differ("owner", s.Authority.String(), menu.Authority.String())
	differ("channel", text.Quote(strings.TrimSpace(s.Fulfilment.Channel)), text.Quote(strings.TrimSpace(menu.Channel)))
	for _, ours := range menu.Products {
		product := text.Quote(ours.Name)
		theirs, listed := pin.Menu{Products: s.Products}.Product(ours.Name)
		if !listed {
			differ("product", "nothing", product)
			continue
		}
		differ("price_raw of "+product, fmt.Sprint(theirs.PriceRaw), fmt.Sprint(ours.PriceRaw))
		differ("mint of "+product, theirs.Mint.String(), ours.Mint.String())
		differ("decimals of "+product, fmt.Sprint(theirs.Decimals), fmt.Sprint(ours.Decimals))
	}
	for _, theirs := range s.Products[:min(len(s.Products), program.MaxProducts+1)] {
		if _, sold := menu.Product(theirs.Name); !sold {
			differ("product", text.Quote(theirs.Name), "nothing")
		}
	}
	return found
}
