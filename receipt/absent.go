package receipt

import (
	"slices"

	"github.com/pinbuy/pinbuy/pin"
)

// Absent reports whether the store is a witness that the purchase did not land
// between two reads: under the same authority, after lists every sale since
// before, and none can be this one. False proves nothing.
//
// An owner who closes the store, opens it again and brings the counter back up
// leaves no trace in these reads. So this supports a node's word that it has
// not seen the signature, and never replaces it.
func Absent(p pin.Pin, before, after Read) bool {
	return !p.Authority.IsZero() && before.Authority == p.Authority && after.Authority == p.Authority &&
		after.Slot >= before.Slot && after.rulesOut(p, before.TotalPurchases)
}

// rulesOut reports whether r lists every sale from the id first onwards, and
// none can be p's. A sale holds no signature, so any like it could be.
func (r Read) rulesOut(p pin.Pin, first uint64) bool {
	if r.TotalPurchases < first || r.TotalPurchases-first > uint64(len(r.Sales)) {
		return false
	}
	for id := first; id < r.TotalPurchases; id++ {
		i := slices.IndexFunc(r.Sales, func(s Sale) bool { return s.ID == id })
		if i < 0 || r.Sales[i].Fits(p) {
			return false
		}
	}
	return true
}

// Fits reports whether the sale could be a unit of any of the pin's items.
func (s Sale) Fits(p pin.Pin) bool {
	return s.Buyer == p.Buyer && s.Table == p.Table &&
		slices.ContainsFunc(p.Lines(), func(item pin.Item) bool { return item.Product == s.Product })
}
