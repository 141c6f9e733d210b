//go:build bench && linux

package bench

import (
	"fmt"
	"math"
	"strings"
	"testing"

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
		result := testing.Benchmark(func(b *testing.B) {
			for b.Loop() {
				_, _ = pin.New(req, menu)
			}
		})
		report(t, "ms to read "+c.measure, float64(result.NsPerOp())/1e6, under(1), "300 characters, 20 products")
	}
}
