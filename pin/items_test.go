package pin_test

import (
	"errors"
	"fmt"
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

func TestItemsInPlaceOfWords(t *testing.T) {
	menu := menuOf("Espresso", "Latte")
	listed := func(items ...pin.Item) pin.Request { return pin.Request{Items: pin.ItemsOf(items...)} }
	latte := pin.Item{Product: "Latte", Quantity: 1}
	p, err := pin.New(listed(latte, pin.Item{Product: "Espresso", Quantity: 2, PriceRaw: 1000}, latte), menu)
	if want := []pin.Item{{Product: "Latte", Quantity: 2, PriceRaw: 2000}, {Product: "Espresso", Quantity: 2, PriceRaw: 1000}}; err != nil || !slices.Equal(p.Lines(), want) || p.Ask == "" {
		t.Errorf("got %+v, %v", p, err)
	}
	for want, req := range map[string]pin.Request{
		`product ["Latte"]`:    listed(pin.Item{Product: "latte ", Quantity: 1}),
		`product ["Espresso"]`: listed(latte, pin.Item{Product: "Expresso", Quantity: 1}),
		`product []`:           listed(pin.Item{Quantity: 1}),
		`price_raw []`:         listed(pin.Item{Product: "Latte", Quantity: 1, PriceRaw: 1999}),
		`quantity []`:          listed(latte, pin.Item{Product: "Latte", Quantity: math.MaxUint64}),
		`ask []`:               {Ask: "a latte", Items: pin.ItemsOf(latte)},
	} {
		_, err := pin.New(req, menu)
		if r, ok := errors.AsType[*pin.Refusal](err); !ok || fmt.Sprintf("%s %q", r.Field, r.Suggestions) != want {
			t.Errorf("%s: got %#v, want %s", req.Items, err, want)
		}
	}
}

func TestTheTableIsGivenOnce(t *testing.T) {
	for _, c := range []struct {
		req  pin.Request
		want string
	}{
		{pin.Request{Ask: "a tea", Table: 3}, "3"},
		{pin.Request{Ask: "a tea for table 3"}, "3"},
		{pin.Request{Ask: "a tea for table 3", Table: 3}, "3"},
		{pin.Request{Ask: "a tea for table 3", Table: 4}, "table: asked 4, found 3"},
		{pin.Request{Ask: "a tea for table 0", Table: 4}, "table: asked 4, found 0"},
		{pin.Request{Ask: "a tea for table 3", TableSet: true}, "table: asked 0, found 3"},
	} {
		p, err := pin.New(c.req, menuOf("Tea"))
		got := fmt.Sprint(p.Table)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%+v: got %s, want %s", c.req, got, c.want)
		}
	}
}

func TestACapForEachHoldsForEveryItem(t *testing.T) {
	menu := menuOf("Tea", "Cookie", "Cake") // at 0.001, 0.002 and 0.003
	wantOrder(t, menu, "two teas and a cookie, up to 0.002 USDC each", "1 Cookie | 2 Tea | cap 0.006")
	wantRefusal(t, menu, "two teas and a cake, up to 0.002 USDC each", pin.FieldPrice, `"Cake"`)
}

func TestRefusalsLeadSomewhere(t *testing.T) {
	menu := menuOf("Flat White", "Croissant", "Still Water", "Tonic Water", "Coconut Water", "Table Water")
	for ask, want := range map[string]string{
		"two flatwhites and a crosant for table 4": `"flatwhites", "crosant" ["Flat White" "Croissant"] two Flat White and a Croissant for table 4`,
		"a crossant with jam":                      `"crossant with jam" ["Croissant"] `,
		"a large flat white":                       `"large" ["Flat White"] `,
		"a water":                                  `"water" ["Still Water" "Tonic Water" "Coconut Water"] `,
		"a croissant and a tiramisu":               `"tiramisu" [] `,
	} {
		_, r := order(t, ask, menu)
		if r == nil {
			t.Fatalf("%q was pinned", ask)
		}
		unread := r.Note[strings.Index(r.Note, `"`) : strings.LastIndex(r.Note, `"`)+1]
		if got := fmt.Sprintf("%s %q %s", unread, r.Suggestions, r.Try); got != want {
			t.Errorf("%q: got %s, want %s", ask, got, want)
		}
	}
}
