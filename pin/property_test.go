package pin_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/pin"
)

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

// A sentence built from an order reads back as that order, and stops being an
// order wherever one word is added that the reader has no rule for.
func TestEveryWordCounts(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	names := []string{"Espresso", "Decaf Espresso", "Espresso Tonic", "Module 3", "Module 30", "7 Up", "Café crème", "Gin and Tonic"}
	for range 1000 {
		r.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		menu, name, n := menuOf(names...), pick(r, names...), r.Uint64N(1000)+1
		limit := pin.FormatAmount(r.Uint64N(1e12)+1, 6)
		ask := pick(r, "", "please buy ", "could I get ", "je voudrais ") +
			fmt.Sprintf(pick(r, "%d %s", "%dx %s", "%d units of %s", "%[2]s x%[1]d"), n, pick(r, name, strings.ToUpper(name), strings.ToLower(name))) +
			fmt.Sprintf(pick(r, " up to %s USDC in total", ", budget %s", " (max %s total)"), limit) +
			pick(r, "", ".", ", thanks", ", paid in USDC")
		wantPin(t, menu, ask, name, n, limit)

		words := strings.Fields(ask)
		spoilt := strings.Join(slices.Insert(words, r.IntN(len(words)+1), pick(r, "not", "or", "iced", "5", "❌", "нет")), " ")
		if p, refusal := order(t, spoilt, menu); refusal == nil {
			t.Fatalf("%q pinned %d of %q", spoilt, p.Quantity, p.Product)
		}
	}
}

func TestAmountsRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		raw, decimals := r.Uint64()>>r.UintN(64), uint8(r.UintN(256)>>r.UintN(6))
		s := pin.FormatAmount(raw, decimals)
		if got, err := pin.ParseAmount(s, decimals); err != nil || got != raw {
			t.Fatalf("%d at %d decimals is %q, which reads as %d, %v", raw, decimals, s, got, err)
		}
	}
}

func FuzzNew(f *testing.F) {
	f.Add("two bags of beans, up to 2,5 USDC each", "Beans", "Beans (decaf)")
	f.Add("could I get a 7 up?", "7 Up", "")
	f.Add("quatre-vingt-un \"Latte \" x-2", "Latte ", "L\u0430tte\u200b")
	f.Add("a glass of wine", "🍷 Wine [glass", "(Wine), #1\xff")
	f.Fuzz(func(t *testing.T, ask, first, second string) {
		menu := menuOf(first, second, "Espresso")
		p, refusal := order(t, ask, menu)
		if refusal != nil {
			if shown := refusal.Error() + refusal.Note; strings.ContainsAny(shown, "\x1b\r\n\u202e") {
				t.Fatalf("the refusal is unsafe to print: %q", shown)
			}
		} else if product, ok := menu.Product(p.Product); !ok || product.PriceRaw != p.PriceRaw || p.Quantity < 1 || p.Quantity > 1000 {
			t.Fatalf("pinned %+v", p)
		}
		// The merchant chooses the menu's order, so it must decide nothing.
		slices.Reverse(menu.Products)
		if reversed, _ := order(t, ask, menu); reversed != p {
			t.Fatalf("pinned %+v, but %+v from the reversed menu", p, reversed)
		}
		if capped, _ := pin.New(pin.Request{Ask: ask, BudgetRaw: 7}, menu); capped.BudgetRaw != min(p.BudgetRaw, 7) {
			t.Fatalf("a budget of 7 became %d", capped.BudgetRaw)
		}
	})
}

func BenchmarkNew(b *testing.B) {
	req := pin.Request{Ask: "could I get two double espressos, up to 5 USDC in total?", BudgetRaw: math.MaxUint64}
	for b.Loop() {
		if _, err := pin.New(req, shop); err != nil {
			b.Fatal(err)
		}
	}
}
