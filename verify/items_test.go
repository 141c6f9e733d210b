package verify_test

import (
	"math"
	"testing"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// aRound pins two espressos and a bag of beans, with bytes that buy the named products.
func aRound(edit func(*scene), products ...string) func(*scene) {
	return func(s *scene) {
		s.pin = s.pin.WithLines(pin.Item{Product: "Espresso", Quantity: 2, PriceRaw: 1e6}, pin.Item{Product: "Beans", Quantity: 1, PriceRaw: 1.5e6})
		s.pin.BudgetRaw, s.calls = 3.5e6, nil
		for _, name := range products {
			s.add(s.purchase(func(p *program.Purchase) { p.Product = name }))
		}
		if edit != nil {
			edit(s)
		}
	}
}

func TestEveryItemIsCompared(t *testing.T) {
	honest := func(edit func(*scene)) func(*scene) { return aRound(edit, "Espresso", "Beans", "Espresso") }
	beans := func(edit func(*pin.Product)) func(*scene) {
		return honest(func(s *scene) { edit(&s.facts.Menu.Products[4]) })
	}
	run(t, []row{
		{"in any order", honest(nil), "", ""},
		{"locked", honest((*scene).lock), "", ""},
		{"swapped", aRound(nil, "Espresso", "Espresso", "Tip"), "product quantity", `asked ["Espresso", "Beans"], found "Tip"`},
		{"counts swapped", aRound(nil, "Espresso", "Beans", "Beans"), "quantity", `asked 2, found 1 | the bytes buy another number of "Espresso"`},
		{"dropped", aRound(nil, "Espresso", "Espresso"), "quantity", `asked 1, found 0 | the bytes buy another number of "Beans"`},
		{"doubled", aRound(nil, "Espresso", "Espresso", "Beans", "Beans"), "quantity", "asked 1, found 2"},
		{"one unit from Gecko", aRound(nil, "Espresso"), "quantity", "asked 3, found 1 | Gecko prepares one unit"},
		{"the summary as a product", aRound(nil, "2 × Espresso, 1 × Beans"), "product quantity", ""},
		{"total over the budget", honest(func(s *scene) { s.pin.BudgetRaw-- }), "price_raw", "asked at most 3499999, found 3500000"},
		{"total over the funds", honest(func(s *scene) { s.facts.Source.AmountRaw = 3e6 }), "funds", "asked 3500000"},
		{"one re-priced", beans(func(p *pin.Product) { p.PriceRaw-- }), "price_raw", `the price of "Beans"`},
		{"one delisted", beans(func(p *pin.Product) { p.Name = "Peas" }), "product", `asked "Beans"`},
		{"one in another mint", beans(func(p *pin.Product) { p.Mint = program.LookalikeMint }), "mint", `"Beans" is priced in another token`},
		{"a false total in the pin", honest(func(s *scene) { s.pin.PriceRaw = 1 }), "product", "do not sum up"},
		{"a product on two lines", aRound(func(s *scene) {
			s.pin = s.pin.WithLines(s.pin.Lines()[1], s.pin.Lines()[1])
		}, "Beans", "Beans"), "quantity", ""},
	})
}

func TestPriorityFee(t *testing.T) {
	built := func(price, allowed uint64) func(*scene) {
		return func(s *scene) {
			wire, err := program.BuildLocked(s.pin, program.NewLock(s.pin, program.LockBalances{TokenRaw: s.facts.Source.AmountRaw, Lamports: s.facts.Lamports, PriorityFee: price}, ""), blockhash)
			if err != nil {
				t.Fatal(err)
			}
			s.wire, s.terms.Locked, s.terms.PriorityFee = func([]byte) []byte { return wire }, true, allowed
		}
	}
	run(t, []row{
		{"as set", built(5e5, 5e5), "", ""},
		{"over the cap", built(2e6, 2e6), "fee", "asked at most 100000, found 205000 | this fee, in lamports, is due even if the purchase fails"},
		{"beyond any wallet", built(math.MaxUint64, math.MaxUint64), "fee funds", ""},
		{"not asked for", built(1, 0), "instructions", ""},
		{"higher than set", built(2, 1), "instructions", ""},
		{"left out", built(0, 1), "instructions", ""},
	})
}
