package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// checkListed compares one of the pin's items with the menu.
func (c *checker) checkListed(item pin.Item) {
	product, listed := c.facts.Menu.Product(item.Product)
	if !listed {
		names := make([]string, len(c.facts.Menu.Products))
		for i, product := range c.facts.Menu.Products {
			names[i] = product.Name
		}
		c.refuse(pin.FieldProduct, pin.Name(item.Product), pin.Names(names), pin.InMenu,
			"the store does not list this product; choose one that it does")
		return
	}
	c.pass(pin.FieldProduct, c.products(), c.products())
	if product.PriceRaw != item.PriceRaw {
		c.refuse(pin.FieldPrice, pin.Number(item.PriceRaw), pin.Number(product.PriceRaw), pin.InMenu,
			"the price of "+text.Quote(item.Product)+" on chain is not the pinned one; ask under a new id to accept the new price")
	}
	c.sameAddress(pin.FieldMint, c.pin.Mint, product.Mint, pin.InMenu,
		text.Quote(item.Product)+" is priced in another token than the one you pay in, whatever its label; "+
			"choose another product")
	c.otherMint = c.otherMint || product.Mint != c.pin.Mint
}

// products returns the name of the pin's product, or the names of several.
func (c *checker) products() pin.Value {
	names := make([]string, len(c.lines))
	for i, item := range c.lines {
		names[i] = item.Product
	}
	if len(names) == 1 {
		return pin.Name(names[0])
	}
	return pin.Names(names)
}

// lineOf returns the index of a product among the pin's lines, or -1.
func (c *checker) lineOf(product string) int {
	return slices.IndexFunc(c.lines, func(item pin.Item) bool { return item.Product == product })
}

// countUnit adds one purchase instruction to the count of the line that it buys.
func (c *checker) countUnit(product string) {
	line := c.lineOf(product)
	if line < 0 {
		c.refuse(pin.FieldProduct, c.products(), pin.Name(product), pin.InPrepared, "the bytes buy another product"+distrust)
		line = 0 // already refused; it still counts as a unit
	}
	c.pass(pin.FieldProduct, c.products(), c.products())
	c.bought[line]++
}

// checkQuantity compares the units in all, and then line by line: two teas and
// a cookie are not a tea and two cookies.
func (c *checker) checkQuantity() {
	asked, units := c.pin.Units(), uint64(0)
	for _, n := range c.bought {
		units += n
	}
	if units == 1 && asked > 1 && !c.terms.Locked {
		c.refuse(pin.FieldQuantity, pin.Number(asked), pin.Number(units), pin.InPrepared,
			"Gecko prepares one unit at a time; ask for one")
	}
	for i, item := range c.lines {
		switch {
		case item.Quantity == 0:
			c.refuse(pin.FieldQuantity, pin.Text("at least 1"), pin.Number(0), pin.InMenu,
				"the pin buys nothing; pin the request again")
		case item.Quantity != c.bought[i]:
			c.refuse(pin.FieldQuantity, pin.Number(item.Quantity), pin.Number(c.bought[i]), pin.InPrepared,
				"the bytes buy another number of "+text.Quote(item.Product)+", one for each purchase instruction"+distrust)
		}
	}
	c.pass(pin.FieldQuantity, pin.Number(asked), pin.Number(units))
}

// checkBudget returns what the bytes cost, or the largest uint64 if that is
// more. The price is the chain's wherever the chain has one. Units beyond the
// pin's are a matter of quantity, not of price.
func (c *checker) checkBudget() uint64 {
	p, charged := c.pin, slices.Clone(c.lines)
	for i := range charged {
		item := &charged[i]
		item.Quantity = min(item.Quantity, c.bought[i])
		if c.facts != nil {
			if product, listed := c.facts.Menu.Product(item.Product); listed {
				item.PriceRaw = product.PriceRaw
			}
		}
	}
	cost, fits := p.WithLines(charged...).TotalRaw()
	found := pin.Number(cost)
	if fits && cost <= p.BudgetRaw {
		c.pass(pin.FieldPrice, pin.AtMost(p.BudgetRaw), found)
		return cost
	}

	var terms, prices []string
	for _, item := range charged {
		terms = append(terms, fmt.Sprintf("%d times %d", item.Quantity, item.PriceRaw))
		prices = append(prices, fmt.Sprintf("%s costs %d raw a unit", text.Quote(item.Product), item.PriceRaw))
	}
	if !fits {
		found = pin.Text(strings.Join(terms, " plus "))
	}
	c.refuse(pin.FieldPrice, pin.AtMost(p.BudgetRaw), found, pin.InPrepared,
		strings.Join(prices, ", ")+"; order something cheaper")
	return cost
}
