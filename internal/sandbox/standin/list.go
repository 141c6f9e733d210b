package standin

import (
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/rail/letmebuy/class"
	"github.com/pinbuy/pinbuy/internal/rail/letmebuy/codec"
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

func (s *standin) list(a listArguments) (object, error) {
	node, err := a.resolve()
	if err != nil {
		return object{"error": err.Error()}, nil //nolint:nilerr // this tool has no declines, and answers so instead
	}
	all, err := s.ledger.StoresAt(ledger.Finalized)
	if err != nil {
		return nil, err
	}
	stores := []object{}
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
	return object{
		"program": codec.ProgramID, "network": node.Network, "stores": stores,
		"skipped_undecodable": 0, "truncated": len(all) > maxStores,
		"store_filter":   object{"applied": a.Store != "", "query": orNull(a.Store)},
		"product_filter": object{"applied": a.Product != "", "query": orNull(a.Product)},
	}, nil
}

func (s *standin) describe(store codec.Store, products []codec.Product) (object, error) {
	menu := []object{}
	for _, p := range products {
		mint, err := s.ledger.Account(p.Mint)
		if err != nil {
			return nil, err
		}
		program := object{"address": mint.Owner, "name": mint.Owner, "read": true, "recognised": false}
		switch {
		case !mint.Exists():
			program = object{"address": nil, "name": "unknown", "read": false, "recognised": false, "reason": "the mint does not exist"}
		case mint.Owner == solana.TokenProgramID:
			program["name"], program["recognised"] = "classic-spl-token", true
		}
		line := summary(p)
		line["price_raw"], line["decimals"], line["token_program"], line["mint_note"] = p.Price, p.Decimals, program, nil
		if p.Mint == class.USDC {
			line["mint_note"] = "USDC"
		}
		menu = append(menu, line)
	}
	return object{
		"store": store.Name, "address": codec.StoreAddress(store.Name), "authority": store.Authority,
		"total_purchases": store.TotalPurchases, "products": menu,
		"fulfilment": object{"telegram_channel_id": store.Channel, "set": store.Channel != ""},
	}, nil
}

func summary(p codec.Product) object {
	return object{"name": p.Name, "price_ui": pin.FormatAmount(p.Price, p.Decimals), "mint": p.Mint}
}

func matching(products []codec.Product, part string) []codec.Product {
	return slices.DeleteFunc(slices.Clone(products), func(p codec.Product) bool { return !mentions(p.Name, part) })
}

func mentions(name, part string) bool {
	return strings.Contains(strings.ToLower(name), strings.ToLower(part))
}
