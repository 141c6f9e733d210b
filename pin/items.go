package pin

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/bits"
	"strings"

	"github.com/pinbuy/pinbuy/internal/text"
)

// An Item is one line of an order: an exact menu name and a count.
type Item struct {
	Product  string `json:"product"`
	Quantity uint64 `json:"quantity"`
	// PriceRaw is the price of one unit. A request may leave it zero; any
	// other value must be the menu's.
	PriceRaw uint64 `json:"price_raw"`
}

// Items is a list of items that cannot be altered and that == compares. So a
// copy of a Pin shares nothing with the pin that was checked or approved, and two
// pins compare field by field. The zero value is the empty list. In JSON it is an array of Item.
type Items struct {
	// For each item: its quantity, its price and its name's length in eight
	// bytes each, then the name. Digests cover this encoding, so it never changes.
	encoded string
}

// ItemsOf returns the list of the given items.
func ItemsOf(items ...Item) Items {
	var data []byte
	for _, item := range items {
		for _, n := range []uint64{item.Quantity, item.PriceRaw, uint64(len(item.Product))} {
			data = binary.BigEndian.AppendUint64(data, n)
		}
		data = append(data, item.Product...)
	}
	return Items{string(data)}
}

// List returns a copy of the items.
func (l Items) List() []Item {
	var items []Item
	for data := []byte(l.encoded); len(data) > 0; {
		name := data[24:][:binary.BigEndian.Uint64(data[16:])]
		items = append(items, Item{Product: string(name), Quantity: binary.BigEndian.Uint64(data),
			PriceRaw: binary.BigEndian.Uint64(data[8:])})
		data = data[24+len(name):]
	}
	return items
}

// IsZero reports whether the list is empty.
func (l Items) IsZero() bool { return l.encoded == "" }

// String returns the counts and quoted names, safe to print: 2 × "Tea", 1 × "Cookie".
func (l Items) String() string { return describe(l.List(), text.Quote) }

// MarshalJSON implements json.Marshaler.
func (l Items) MarshalJSON() ([]byte, error) { return json.Marshal(append([]Item{}, l.List()...)) }

// UnmarshalJSON implements json.Unmarshaler.
func (l *Items) UnmarshalJSON(data []byte) error {
	var items []Item
	if err := json.Unmarshal(data, &items); err != nil {
		return err
	}
	*l = ItemsOf(items...)
	return nil
}

func describe(items []Item, show func(name string) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = fmt.Sprintf("%d × %s", item.Quantity, show(item.Product))
	}
	return strings.Join(parts, ", ")
}

// Lines returns what the pin buys, whether that is one item or several.
func (p Pin) Lines() []Item {
	if p.Items.IsZero() {
		return []Item{{Product: p.Product, Quantity: p.Quantity, PriceRaw: p.PriceRaw}}
	}
	return p.Items.List()
}

// WithLines returns the pin with the items as all that it buys.
func (p Pin) WithLines(items ...Item) Pin {
	if len(items) == 1 {
		p.Items, p.Product, p.Quantity, p.PriceRaw = Items{}, items[0].Product, items[0].Quantity, items[0].PriceRaw
		return p
	}
	p.Items, p.Product = ItemsOf(items...), describe(items, func(name string) string { return name })
	p.Quantity = min(1, uint64(len(items)))
	p.PriceRaw, _ = totalRaw(items)
	return p
}

// Summary returns what the pin buys, safe to print: 2 × "Tea", 1 × "Cookie".
func (p Pin) Summary() string { return describe(p.Lines(), text.Quote) }

// PricedSummary is Summary with the price, and with the table if there is one.
func (p Pin) PricedSummary() string {
	priced := fmt.Sprintf("%s at %d", p.Summary(), p.PriceRaw)
	if p.Table == 0 {
		return priced
	}
	return fmt.Sprintf("%s, table %d", priced, p.Table)
}

// Units returns the sum of the counts, or the largest uint64 if that is more.
func (p Pin) Units() uint64 {
	var units uint64
	for _, item := range p.Lines() {
		units += min(item.Quantity, math.MaxUint64-units)
	}
	return units
}

// TotalRaw returns the price of the whole order. If that overflows, it returns
// the largest uint64 and false.
func (p Pin) TotalRaw() (uint64, bool) { return totalRaw(p.Lines()) }

func totalRaw(items []Item) (uint64, bool) {
	var total uint64
	for _, item := range items {
		high, cost := bits.Mul64(item.PriceRaw, item.Quantity)
		if high != 0 || cost > math.MaxUint64-total {
			return math.MaxUint64, false
		}
		total += cost
	}
	return total, true
}
