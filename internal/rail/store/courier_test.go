package store

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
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
