package verify

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/rail/letmebuy/codec"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// checkPin refuses pins that no bytes could make safe. Any caller can write a
// Pin, and the receipt relies on its addresses.
func (c *checker) checkPin() {
	p := c.pin
	if len(p.Store) > codec.MaxName {
		c.refuse(pin.FieldStore, pin.Name(p.Store), pin.Text("no such address"), pin.InMenu, "a store's name has at most 32 bytes; check --store")
	}
	if store := c.derived(codec.AtStore); p.StoreAddress != store {
		c.refuse(pin.FieldStore, pin.Address(p.StoreAddress), pin.Address(store), pin.InMenu,
			"the pin's address is not the one that its store's name gives; pin the request again")
	}
	if destination := c.derived(codec.AtDestination); p.Destination != destination {
		c.refuse(pin.FieldDestination, pin.Address(p.Destination), pin.Address(destination), pin.InMenu,
			"the pin's destination is not its authority's token account; pin the request again")
	}
	if p.Buyer == p.Authority {
		c.refuse(pin.FieldDestination, pin.Text("a merchant other than the buyer"), pin.Address(p.Authority), pin.InMenu,
			"the store would record a sale and nothing would move; buy with another key than the store's own")
	}
	if p.Mint == solana.SolMint {
		c.refuse(pin.FieldMint, pin.Text("a token"), pin.Address(p.Mint), pin.InMenu,
			"this address makes the program take SOL, which no budget here covers; choose a product priced in a token")
	}
}

// checkMenu compares the pin with the store as it stands now. The program
// charges the listed price and pays whomever it is told to, so only this read
// ties the bytes to an amount and to the store's real owner.
func (c *checker) checkMenu() {
	p, menu := c.pin, c.facts.Menu
	if menu.Address.IsZero() {
		c.refuse(pin.FieldStore, pin.Name(p.Store), pin.Text("no such store"), pin.InMenu, "the store is not on this cluster; check --store and the network")
		return
	}
	c.sameName(pin.FieldStore, p.Store, menu.Store, pin.InMenu, "the account at the store's address holds another store; check --store")
	c.sameAddress(pin.FieldStore, p.StoreAddress, menu.Address, pin.InMenu, "the menu comes from another account; pin the request again")
	c.sameAddress(pin.FieldDestination, p.Authority, menu.Authority, pin.InMenu,
		"the store's owner on chain is not the pinned one; find out who runs it before buying again")

	if product, listed := menu.Product(p.Product); listed {
		c.checkProduct(product)
	} else {
		names := make([]string, len(menu.Products))
		for i, product := range menu.Products {
			names[i] = product.Name
		}
		c.refuse(pin.FieldProduct, pin.Name(p.Product), pin.Names(names), pin.InMenu, "the store does not list this product; choose one that it does")
	}

	switch {
	case menu.PayMint != p.Mint:
		c.refuse(pin.FieldMint, pin.Address(p.Mint), pin.Text("no mint of the classic Token program"), pin.InMenu,
			"the store's program takes classic tokens only; check --mint")
	case menu.PayDecimals != p.Decimals:
		c.refuse(pin.FieldMint, pin.Text(fmt.Sprintf("%d decimals", p.Decimals)), pin.Text(fmt.Sprintf("%d decimals", menu.PayDecimals)), pin.InMenu,
			"a cap in the request was read at the wrong scale; pin the request again")
	}
}

func (c *checker) checkProduct(product pin.Product) {
	p := c.pin
	c.pass(pin.FieldProduct, pin.Name(p.Product), pin.Name(product.Name))
	if product.PriceRaw != p.PriceRaw {
		c.refuse(pin.FieldPrice, pin.Number(p.PriceRaw), pin.Number(product.PriceRaw), pin.InMenu,
			"the price of "+text.Quote(p.Product)+" on chain is not the pinned one; ask again to accept the new price")
	}
	c.sameAddress(pin.FieldMint, p.Mint, product.Mint, pin.InMenu,
		"the product is priced in another token, whatever its label; pass that address as --mint only if you mean to spend it")
}

func (c *checker) checkQuantity(units uint64) {
	asked := c.pin.Quantity
	switch {
	case asked == 0:
		c.refuse(pin.FieldQuantity, pin.Text("at least 1"), pin.Number(0), pin.InMenu, "the pin buys nothing; pin the request again")
	case units == 1 && asked > 1 && !c.terms.Locked:
		c.refuse(pin.FieldQuantity, pin.Number(asked), pin.Number(units), pin.InPrepared,
			"Gecko prepares one unit at a time; ask for one, or buy them all in one transaction with --preparer local")
	default:
		c.sameNumber(pin.FieldQuantity, asked, units, "each purchase instruction buys one unit"+distrust)
	}
}

// checkBudget returns what the units cost, or the largest uint64 if that is
// more. The price is the chain's wherever the chain has one.
func (c *checker) checkBudget(units uint64) uint64 {
	p, price := c.pin, c.pin.PriceRaw
	if c.facts != nil {
		if product, listed := c.facts.Menu.Product(p.Product); listed {
			price = product.PriceRaw
		}
	}
	overflow, cost := bits.Mul64(price, units)
	found := pin.Number(cost)
	if overflow == 0 && cost <= p.BudgetRaw {
		c.pass(pin.FieldPrice, pin.AtMost(p.BudgetRaw), found)
		return cost
	}
	if overflow != 0 {
		cost, found = math.MaxUint64, pin.Text(fmt.Sprintf("%d times %d", units, price))
	}
	limit := "--budget"
	if p.Network == pin.Mainnet { // where no flag raises it
		limit = "budget_raw under [mainnet] in config.toml"
	}
	c.refuse(pin.FieldPrice, pin.AtMost(p.BudgetRaw), found, pin.InPrepared, fmt.Sprintf(
		"%s costs %d raw a unit; order something cheaper, or raise %s and any cap in the request", text.Quote(p.Product), price, limit))
	return cost
}
