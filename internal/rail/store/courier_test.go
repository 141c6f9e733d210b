package store

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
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

// A reading is a counter that also gives facts.
type reading struct {
	counter
	facts verify.Facts
}

func (r *reading) Facts(context.Context, pin.Pin, []byte) (verify.Facts, error) {
	return r.facts, r.err
}

// An allowance that is read from before the guard is an earlier purchase's.
func TestALateSendNeedsAReadFromAfterItsGuard(t *testing.T) {
	const guardSlot = 100
	for slot, sends := range map[uint64]int{guardSlot - 1: 0, guardSlot: 1} {
		node := &reading{facts: verify.Facts{
			Slot: slot, Source: verify.TokenAccount{Owner: round.Buyer, Delegated: true, Delegate: round.Buyer, DelegatedRaw: 30},
			Menu: pin.Menu{Authority: round.Authority, Products: []pin.Product{
				{Name: "Tea", PriceRaw: 10, Mint: round.Mint}, {Name: "Cake", PriceRaw: 20, Mint: round.Mint},
			}},
		}}
		s := payment.State{Pin: &round, Signed: &payment.Signed{Guard: &payment.Guard{AllowanceRaw: 30}}}
		s.GuardSlot = guardSlot
		if _, err := (&Courier{Chain: node}).Deliver(t.Context(), new(payment.Trace), s); node.sends != sends {
			t.Errorf("a read at slot %d: %d sends, %v", slot, node.sends, err)
		}
	}
}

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
		_, err := courier.Deliver(t.Context(), new(payment.Trace), payment.State{Pin: &round, Signed: &payment.Signed{Memo: "ours"}})
		if held := name != ""; (err != nil) != held || (node.sends == 0) != held {
			t.Errorf("%s: %d sends, %v", name, node.sends, err)
		}
	}
}
