package store

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

var round = pin.Pin{Store: "cafe", Buyer: solana.PublicKey{1}, Authority: solana.PublicKey{2}, Mint: solana.PublicKey{3}, Table: 4}.
	WithLines(pin.Item{Product: "Tea", Quantity: 1, PriceRaw: 10}, pin.Item{Product: "Cake", Quantity: 1, PriceRaw: 20})

// A counter is a node with one menu, which counts the sends.
type counter struct {
	Chain
	menu  pin.Menu
	err   error
	sends int
}

func (c *counter) Menu(context.Context, string, solana.PublicKey) (pin.Menu, error) {
	return c.menu, c.err
}

func (c *counter) Send(context.Context, []byte) error { c.sends++; return nil }

func TestALateSendNeedsTheStoreAsItWasPinned(t *testing.T) {
	for name, change := range map[string]func(*counter){
		"":              func(*counter) {},
		"a new owner":   func(c *counter) { c.menu.Authority[0]++ },
		"another mint":  func(c *counter) { c.menu.Products[1].Mint[0]++ },
		"another price": func(c *counter) { c.menu.Products[1].PriceRaw++ },
		"an item gone":  func(c *counter) { c.menu.Products = c.menu.Products[:1] },
		"no answer":     func(c *counter) { c.err = errors.New("down") },
	} {
		node := &counter{menu: pin.Menu{Authority: round.Authority, Products: []pin.Product{
			{Name: "Tea", PriceRaw: 10, Mint: round.Mint}, {Name: "Cake", PriceRaw: 20, Mint: round.Mint},
		}}}
		change(node)
		courier := &Courier{Chain: node, Poll: time.Millisecond}
		_, err := courier.Deliver(t.Context(), new(payment.Trace), payment.State{Pin: &round, Signed: &payment.Signed{}})
		if held := name != ""; (err != nil) != held || (node.sends == 0) != held {
			t.Errorf("%s: %d sends, %v", name, node.sends, err)
		}
	}
}

// The purchase was checked at slot 100, after 50 sales. The store is read at slot 200.
func TestSales(t *testing.T) {
	own := func(id uint64) receipt.Sale {
		return receipt.Sale{ID: id, Buyer: round.Buyer, Product: "Cake", Table: round.Table}
	}
	other := func(id uint64) receipt.Sale { return receipt.Sale{ID: id, Product: "Cake"} }
	known := func(change func(*receipt.Receipt)) []receipt.Receipt {
		r := receipt.Receipt{Store: "cafe", Product: "Cake", Quantity: 1, Table: round.Table, Slot: 150, TotalPurchasesAfter: 99}
		change(&r)
		return []receipt.Receipt{r}
	}
	complete, suspect := payment.Sales{Complete: true}, payment.Sales{Unexplained: true}
	for name, test := range map[string]struct {
		sales []receipt.Sale
		known []receipt.Receipt
		want  payment.Sales
	}{
		"others' sales":             {[]receipt.Sale{other(50), other(51)}, nil, complete},
		"ours from before":          {[]receipt.Sale{own(49), other(50)}, nil, complete},
		"an overflowed list":        {[]receipt.Sale{other(51)}, nil, payment.Sales{}},
		"one like ours":             {[]receipt.Sale{own(50)}, nil, suspect},
		"explained":                 {[]receipt.Sale{own(50)}, known(func(*receipt.Receipt) {}), complete},
		"explained at the read":     {[]receipt.Sale{own(50)}, known(func(r *receipt.Receipt) { r.Slot = 200 }), complete},
		"two, and one explained":    {[]receipt.Sale{own(50), own(51)}, known(func(*receipt.Receipt) {}), suspect},
		"by one from before":        {[]receipt.Sale{own(50)}, known(func(r *receipt.Receipt) { r.Slot = 100 }), suspect},
		"by one after the read":     {[]receipt.Sale{own(50)}, known(func(r *receipt.Receipt) { r.Slot = 201 }), suspect},
		"by another store's":        {[]receipt.Sale{own(50)}, known(func(r *receipt.Receipt) { r.Store = "bar" }), suspect},
		"by another table's":        {[]receipt.Sale{own(50)}, known(func(r *receipt.Receipt) { r.Table++ }), suspect},
		"by another product":        {[]receipt.Sale{own(50)}, known(func(r *receipt.Receipt) { r.Product = "Tea" }), suspect},
		"by one that left the list": {[]receipt.Sale{own(70)}, known(func(r *receipt.Receipt) { r.TotalPurchasesAfter = 70 }), suspect},
	} {
		signed := &payment.Signed{Baseline: payment.Baseline{Before: receipt.Read{Slot: 100, TotalPurchases: 50, Authority: round.Authority}}}
		after := receipt.Read{Slot: 200, TotalPurchases: test.sales[len(test.sales)-1].ID + 1, Authority: round.Authority, Sales: test.sales}
		if got := new(Courier).Sales(payment.State{Pin: &round, Signed: signed}, after, test.known); got != test.want {
			t.Errorf("%s: %+v, want %+v", name, got, test.want)
		}
	}
}
