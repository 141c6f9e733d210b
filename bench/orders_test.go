//go:build bench && linux

package bench

import (
	"crypto/ed25519"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/pin"
)

func TestOrders(t *testing.T) {
	menu := pin.Menu{Store: "cafe", PayDecimals: 6}
	for name := range strings.SplitSeq("Espresso|Espresso (double)|Decaf Espresso|Espresso Tonic|Americano|Latte|Chai Latte|Matcha Latte|Cappuccino|Flat White|"+
		"Café crème|Coffee to go|Brewed Coffee (drip)|Hot Chocolate|Sparkling Water|Table Water|Fish and Chips|Blueberry Muffin|Croissant|7 Up", "|") {
		menu.Products = append(menu.Products, pin.Product{Name: name, PriceRaw: 1_000_000})
	}
	const round = "Good morning, how are you? It's been a really long week, so could we please get two double espressos, a flat white for my friend, " +
		"three cups of hot chocolate, a coffee to go, one fish and chips and also a blueberry muffin for Alice? We're at table 12, up to 25.50 USDC in total. Thank you so much!"
	key, message := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), make([]byte, 400)
	public, signed := ed25519.PublicKey(key[ed25519.SeedSize:]), ed25519.Sign(key, message)
	verifyOnce := func() {
		if !ed25519.Verify(public, message, signed) {
			t.Fatal("the signature does not verify")
		}
	}
	for _, c := range []struct {
		measure, ask string
		pins         bool
	}{
		{"a round with talk", round, true},
		{"the same with a typo", strings.Replace(round, "blueberry", "bluebxrry", 1), false},
		{"no known word", strings.Repeat("lorem ipsum dolor sitam amets ", 10), false},
	} {
		req := pin.Request{Ask: fmt.Sprintf("%-300s", c.ask), BudgetRaw: math.MaxUint64}
		if _, err := pin.New(req, menu); (err == nil) != c.pins || len(req.Ask) != 300 {
			t.Fatalf("%s, in %d characters: %v", c.measure, len(req.Ask), err)
		}
		ours, signature := compare(3, timed(func() { _, _ = pin.New(req, menu) }), timed(verifyOnce))
		report(t, "reading "+c.measure+", times one ed25519.Verify", ours.ms/signature.ms, atMost(15),
			fmt.Sprintf("%.0f µs against %.0f µs", ours.ms*1e3, signature.ms*1e3))
	}
}

// timed returns a function that gives the cost of one operation.
func timed(operation func()) func() cost {
	return func() cost {
		const runs = 300
		start := time.Now()
		for range runs {
			operation()
		}
		return cost{ms: since(start).ms / runs}
	}
}
