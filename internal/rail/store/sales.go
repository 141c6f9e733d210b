package store

import (
	"slices"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/receipt"
)

// Sales reads the store's list of its latest sales. A sale holds no signature,
// so any since the check that fits the pin could be this purchase, unless one of
// the wallet's known purchases accounts for it.
func (*Courier) Sales(s payment.State, after receipt.Read, known []receipt.Receipt) payment.Sales {
	p, before := *s.Pin, s.Signed.Before
	firstListed := after.TotalPurchases - min(after.TotalPurchases, uint64(len(after.Sales)))
	accounted := map[string]uint64{} // units, by product
	for _, other := range known {
		mayBeListed := other.Slot > before.Slot && other.Slot <= after.Slot && other.TotalPurchasesAfter > firstListed
		if mayBeListed && other.Store == p.Store && other.Table == p.Table {
			for _, item := range other.Lines() {
				accounted[item.Product] += item.Quantity
			}
		}
	}
	var found payment.Sales
	after.Sales = slices.Clone(after.Sales)
	for i, sale := range after.Sales {
		switch {
		case sale.ID < before.TotalPurchases || !sale.Fits(p):
		case accounted[sale.Product] > 0:
			accounted[sale.Product]--
			after.Sales[i] = receipt.Sale{ID: sale.ID} // it is not this purchase
		default:
			found.Unexplained = true
		}
	}
	found.Complete = receipt.Absent(p, before, after)
	return found
}
