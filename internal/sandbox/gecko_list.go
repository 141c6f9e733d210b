package sandbox

import (
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
)

// maxStores is how many accounts Gecko reads before it applies any filter.
const maxStores = 512

type listArguments struct {
	target
	Store   string `json:"store"`
	Product string `json:"product"`
}

func (s *standin) list(a listArguments) (geckoObject, error) {
	node, err := a.resolve()
	if err != nil {
		return geckoObject{"error": err.Error()}, nil //nolint:nilerr // this tool has no declines, and answers so instead
	}
	all, err := s.ledger.StoresAt(ledger.Finalized)
	if err != nil {
		return nil, err
	}
	stores := []geckoObject{}
	for _, store := range all[:min(len(all), maxStores)] {
		if !mentions(store.Name, a.Store) {
			continue
		}
		products, kind := matching(store.Products, a.Product), "product"
		if len(products) == 0 {
			if !mentions(store.Name, a.Product) {
				continue
			}
			products, kind = store.Products, "store_name"
		}
		entry, err := s.describe(store, products)
		if err != nil {
			return nil, err
		}
		if a.Product != "" {
			entry["match_kind"] = kind
		}
		stores = append(stores, entry)
	}
	return geckoObject{
		"program": program.LetMeBuy, "network": node.Network, "stores": stores,
		"skipped_undecodable": 0, "truncated": len(all) > maxStores,
		"store_filter":   geckoObject{"applied": a.Store != "", "query": orNull(a.Store)},
		"product_filter": geckoObject{"applied": a.Product != "", "query": orNull(a.Product)},
	}, nil
}

func (s *standin) describe(store program.Store, products []program.Product) (geckoObject, error) {
	menu := []geckoObject{}
	for _, p := range products {
		mint, err := s.ledger.Account(p.Mint)
		if err != nil {
			return nil, err
		}
		programID := geckoObject{"address": mint.Owner, "name": mint.Owner, "read": true, "recognised": false}
		switch {
		case !mint.Exists():
			programID = geckoObject{"address": nil, "name": "unknown", "read": false, "recognised": false, "reason": "the mint does not exist"}
		case mint.Owner == solana.TokenProgramID:
			programID["name"], programID["recognised"] = "classic-spl-token", true
		}
		line := summary(p)
		line["price_raw"], line["decimals"], line["token_program"], line["mint_note"] = p.Price, p.Decimals, programID, nil
		if p.Mint == program.USDC {
			line["mint_note"] = "USDC"
		}
		menu = append(menu, line)
	}
	return geckoObject{
		"store": store.Name, "address": program.StoreAddress(store.Name), "authority": store.Authority,
		"total_purchases": store.TotalPurchases, "products": menu,
		"fulfilment": geckoObject{"telegram_channel_id": store.Channel, "set": store.Channel != ""},
	}, nil
}

func summary(p program.Product) geckoObject {
	return geckoObject{"name": p.Name, "price_ui": pin.FormatAmount(p.Price, p.Decimals), "mint": p.Mint}
}

func matching(products []program.Product, part string) []program.Product {
	return slices.DeleteFunc(slices.Clone(products), func(p program.Product) bool { return !mentions(p.Name, part) })
}

func mentions(name, part string) bool {
	return strings.Contains(strings.ToLower(name), strings.ToLower(part))
}
