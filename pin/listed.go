package pin

import (
	"fmt"
	"slices"

	"github.com/pinbuy/pinbuy/internal/text"
)

// maxQuantity is far above what one transaction holds; more is a slip.
const maxQuantity = 1000

// priced returns the items at the menu's prices, with the counts of a product
// that is named twice summed.
func priced(items []Item, menu Menu) ([]Item, *Refusal) {
	var lines []Item
	for _, item := range items {
		product, listed := menu.Product(item.Product)
		switch {
		case !listed:
			refusal := refuse(FieldProduct, Name(item.Product), Names(menu.names()),
				"the store lists no product named exactly "+text.Quote(item.Product)+"; copy the name from the menu")
			refusal.Suggestions = newReader(menu).suggestFor(item.Product)
			return nil, refusal
		case item.PriceRaw != 0 && item.PriceRaw != product.PriceRaw:
			return nil, refuse(FieldPrice, Number(item.PriceRaw), Number(product.PriceRaw),
				"the menu has another price for "+text.Quote(item.Product)+"; give that price, or none, to accept it")
		}
		i := slices.IndexFunc(lines, func(line Item) bool { return line.Product == item.Product })
		if i < 0 {
			i, lines = len(lines), append(lines, Item{Product: product.Name, PriceRaw: product.PriceRaw})
		}
		if item.Quantity == 0 || item.Quantity > maxQuantity-lines[i].Quantity {
			return nil, refuse(FieldQuantity, Text(fmt.Sprintf("one whole count from 1 to %d", maxQuantity)), Number(item.Quantity),
				fmt.Sprintf("order from 1 to %d of %s in all", maxQuantity, text.Quote(item.Product)))
		}
		lines[i].Quantity += item.Quantity
	}
	return lines, nil
}

func (m Menu) names() []string {
	names := make([]string, len(m.Products))
	for i, p := range m.Products {
		names[i] = p.Name
	}
	return names
}
