package pin_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/pin"
)

var round = []pin.Item{{Product: "Espresso", Quantity: 2, PriceRaw: 10}, {Product: "Latte\n", Quantity: 1, PriceRaw: 25}}

func TestAnOrderOfSeveralItems(t *testing.T) {
	p := sample.WithLines(round...)
	if total, fits := p.TotalRaw(); total != 45 || !fits || p.PriceRaw*p.Quantity != 45 || p.Units() != 3 {
		t.Errorf("total %d, %d × %d, %d units", total, p.Quantity, p.PriceRaw, p.Units())
	}
	if got, want := p.Summary(), `2 × "Espresso", 1 × "Latte\n"`; got != want || !slices.Equal(p.Lines(), round) {
		t.Errorf("got %s, want %s", got, want)
	}
	const items = `"items":[{"product":"Espresso","quantity":2,"price_raw":10},{"product":"Latte\n","quantity":1,"price_raw":25}]`
	if back, encoded := roundTrip(t, p); back != p || !strings.Contains(encoded, items) {
		t.Errorf("%s came back as %+v", encoded, back)
	}
	dear := pin.Item{Product: "Gold", Quantity: 1, PriceRaw: math.MaxUint64 - 19}
	if total, fits := p.WithLines(round[0], dear).TotalRaw(); fits || total != math.MaxUint64 {
		t.Errorf("an overflow gave %d, %t", total, fits)
	}
}

func TestOneItemKeepsItsShape(t *testing.T) {
	p := sample.WithLines(round...).WithLines(sample.Lines()...)
	if _, encoded := roundTrip(t, p); p != sample || strings.Contains(encoded, "items") {
		t.Errorf("got %s", encoded)
	}
}
