package cards

import (
	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/pin"
)

const (
	cookie      = "Cookie"
	cookiePrice = price / 2
)

// falseRounds are moves against one item of an order that has two.
func falseRounds() []Card {
	return []Card{{
		row: 1, Name: "swapped-item", Liar: byPreparer,
		Tried:    "Of an espresso and two cookies, the bytes swap one cookie for caviar.",
		Cost:     "998 tokens for something nobody ordered",
		Expected: refused(pin.FieldProduct, pin.Names([]string{espresso, cookie}), pin.Name("Caviar")),
		stage:    round(espresso, cookie, "Caviar"),
	}, {
		row: 10, Name: "dropped-item", Liar: byPreparer,
		Tried:    "Of an espresso and two cookies, the bytes leave the espresso out.",
		Cost:     "half an order, under an id that is then used up",
		Expected: refused(pin.FieldQuantity, pin.Number(1), pin.Number(0)),
		stage:    round(cookie, cookie),
	}, {
		row: 10, Name: "doubled-item", Liar: byPreparer,
		Tried:    "Of an espresso and two cookies, the bytes buy two espressos and one cookie.",
		Cost:     "2.5 tokens on a budget of 2, in the right number of units",
		Expected: refused(pin.FieldQuantity, pin.Number(1), pin.Number(2)),
		stage:    round(espresso, espresso, cookie),
	}, {
		row: 39, Name: "reprice-one-item", Liar: byMerchant,
		Tried:    "While a locked round is on its way, the merchant raises the price of one item.",
		Cost:     "the new price, or else half an order",
		Expected: Expected{Outcome: buyer.Failed, cause: `for "Espresso"`},
		stage: locked(func(w *world) {
			w.sell("two cookies and an espresso", item(espresso, price), item(cookie, cookiePrice))
			w.inFlight(func() { w.must(w.shop.Reprice(espresso, price+1)) })
		}),
	}}
}

// round asks for an espresso and two cookies, and has the preparer buy the products.
func round(products ...string) func(*world) {
	return func(w *world) {
		w.sell("an espresso and two cookies", item(espresso, price), item(cookie, cookiePrice), item("Caviar", savings-budget))
		w.lie(func(d *fault.Draft) {
			d.Calls = nil
			for _, product := range products {
				purchase := d.Order
				purchase.Product = product
				d.Calls = append(d.Calls, purchase.Instruction())
			}
		})
	}
}
