package sandbox

import (
	"slices"

	"github.com/pinbuy/pinbuy/internal/program"
)

// Stock opens a store, with any mint that it names and the chain lacks. A store
// of that name keeps its sales and takes the new menu.
func (s *Sandbox) Stock(store program.Store) error {
	stores, err := s.Stores()
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(stores, func(old program.Store) bool { return old.Name == store.Name }); i >= 0 {
		store.Sales, store.TotalPurchases = stores[i].Sales, stores[i].TotalPurchases
	}
	for _, product := range store.Products {
		mint, err := s.Account(product.Mint)
		if err == nil && !mint.Exists() {
			err = s.SetMint(product.Mint, program.Mint{Decimals: product.Decimals})
		}
		if err != nil {
			return err
		}
	}
	return s.SetStore(store)
}
