package verify

import (
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// checkPin refuses pins that no bytes could make safe. Any caller can write a
// Pin, and the receipt relies on its addresses.
func (c *checker) checkPin() {
	p := c.pin
	if len(p.Store) > program.MaxName {
		c.refuse(pin.FieldStore, pin.Name(p.Store), pin.Text("no such address"), pin.InMenu,
			"a store's name has at most 32 bytes")
	}
	if store := c.derived(program.AtStore); p.StoreAddress != store {
		c.refuse(pin.FieldStore, pin.Address(p.StoreAddress), pin.Address(store), pin.InMenu,
			"the pin's address is not the one that its store's name gives; pin the request again")
	}
	if destination := c.derived(program.AtDestination); p.Destination != destination {
		c.refuse(pin.FieldDestination, pin.Address(p.Destination), pin.Address(destination), pin.InMenu,
			"the pin's destination is not its authority's token account; pin the request again")
	}
	if whole := p.WithLines(c.lines...); whole != p {
		c.refuse(pin.FieldProduct, pin.Name(p.Product), pin.Text(whole.Summary()), pin.InMenu,
			"the pin's product, quantity and price do not sum up its items; pin the request again")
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
		c.refuse(pin.FieldStore, pin.Name(p.Store), pin.Text("no such store"), pin.InMenu, "the store is not on this cluster")
		return
	}
	c.sameName(pin.FieldStore, p.Store, menu.Store, pin.InMenu, "the account at the store's address holds another store")
	c.sameAddress(pin.FieldStore, p.StoreAddress, menu.Address, pin.InMenu,
		"the menu comes from another account; pin the request again")
	c.sameAddress(pin.FieldDestination, p.Authority, menu.Authority, pin.InMenu,
		"the store's owner on chain is not the pinned one; find out who runs it before buying again")

	for _, item := range c.lines {
		c.checkListed(item)
	}

	switch {
	case menu.PayMint != p.Mint:
		c.refuse(pin.FieldMint, pin.Address(p.Mint), pin.Text("no mint of the classic Token program"), pin.InMenu,
			"the store's program takes classic tokens only")
	case menu.PayDecimals != p.Decimals:
		c.refuse(pin.FieldMint, decimals(p.Decimals), decimals(menu.PayDecimals), pin.InMenu,
			"a cap in the request was read at the wrong scale; pin the request again")
	}
}

func decimals(n uint8) pin.Value { return pin.Text(fmt.Sprintf("%d decimals", n)) }
