package buyer

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/pinbuy/pinbuy/pin"
)

// askOf returns the words that stand for items in the journal, and the terms
// that bind an id to their exact names, letter case included. A retry that
// lists the items in another order is the same request.
func askOf(items pin.Items) (ask, terms string) {
	sorted := items.List()
	slices.SortFunc(sorted, func(a, b pin.Item) int {
		return cmp.Or(cmp.Compare(a.Product, b.Product), cmp.Compare(a.Quantity, b.Quantity))
	})
	hash := sha256.New()
	for _, item := range sorted {
		fmt.Fprintf(hash, "%d %q\n", item.Quantity, item.Product)
	}
	return pin.ItemsOf(sorted...).String(), fmt.Sprintf("items %.16x", hash.Sum(nil))
}
