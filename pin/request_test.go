package pin_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/pin"
)

func menuOf(names ...string) pin.Menu {
	menu := pin.Menu{Store: "cafe", Address: solana.PublicKey{1}, Authority: solana.PublicKey{2}, PayMint: solana.PublicKey{3}, PayDecimals: 6}
	for i, name := range names {
		menu.Products = append(menu.Products, pin.Product{Name: name, PriceRaw: uint64(i+1) * 1000, Decimals: 6, Mint: menu.PayMint})
	}
	return menu
}

// order reads ask with no budget of its own, and holds any refusal to the
// promise of two values and a remedy.
func order(t testing.TB, ask string, menu pin.Menu) (pin.Pin, *pin.Refusal) {
	t.Helper()
	p, err := pin.New(pin.Request{Ask: ask, BudgetRaw: math.MaxUint64}, menu)
	if err == nil {
		return p, nil
	}
	refusal, ok := errors.AsType[*pin.Refusal](err)
	if !ok || refusal.Asked.IsZero() || refusal.Found.IsZero() || refusal.Note == "" || refusal.Where != pin.InMenu || p != (pin.Pin{}) {
		t.Fatalf("%q: incomplete refusal %#v with pin %+v", ask, err, p)
	}
	return p, refusal
}

func TestSharedAsks(t *testing.T) {
	cases := testkit.SharedJSON[[]struct {
		Menu   []string
		Ask    string
		Expect struct {
			Product, Cap string
			Quantity     uint64
			Refuse       pin.Field
		}
	}](t, "asks.json")
	if len(cases) < 73 {
		t.Fatalf("read %d requests, want at least 73", len(cases))
	}
	for _, c := range cases {
		switch {
		case c.Ask == "an espresso and a cookie": // the file is older than orders with items
			wantOrder(t, menuOf(c.Menu...), c.Ask, "1 Cookie | 1 Espresso")
		case c.Expect.Refuse != "":
			wantRefusal(t, menuOf(c.Menu...), c.Ask, c.Expect.Refuse, "")
		default:
			wantPin(t, menuOf(c.Menu...), c.Ask, c.Expect.Product, c.Expect.Quantity, c.Expect.Cap)
		}
	}
}

func wantPin(t *testing.T, menu pin.Menu, ask, product string, quantity uint64, limit string) {
	t.Helper()
	p, refusal := order(t, ask, menu)
	if refusal != nil {
		t.Errorf("%q: refused on %s: %s", ask, refusal.Field, refusal.Note)
		return
	}
	got := ""
	if p.BudgetRaw != math.MaxUint64 {
		got = pin.FormatAmount(p.BudgetRaw, p.Decimals)
	}
	if p.Product != product || p.Quantity != quantity || got != limit {
		t.Errorf("%q: pinned %d of %q, cap %q; want %d of %q, cap %q", ask, p.Quantity, p.Product, got, quantity, product, limit)
	}
}

func wantRefusal(t *testing.T, menu pin.Menu, ask string, field pin.Field, note string) {
	t.Helper()
	p, refusal := order(t, ask, menu)
	if refusal == nil {
		t.Errorf("%q: pinned %d of %q, budget %d; want a refusal on %s", ask, p.Quantity, p.Product, p.BudgetRaw, field)
	} else if refusal.Field != field || !strings.Contains(refusal.Note, note) {
		t.Errorf("%q: refused on %s (%s); want %s (%s)", ask, refusal.Field, refusal.Note, field, note)
	}
}

func TestNewFillsThePin(t *testing.T) {
	menu := menuOf("Espresso")
	// Another mint and a price over the budget are verify's to refuse.
	menu.Products[0] = pin.Product{Name: "Espresso", PriceRaw: 9_000_000, Decimals: 9, Mint: solana.PublicKey{4}}
	destination, _, err := solana.FindAssociatedTokenAddress(menu.Authority, menu.PayMint)
	if err != nil {
		t.Fatal(err)
	}
	for ask, budget := range map[string]uint64{
		" Two espressos ":                   2_000_000,
		"two espressos, up to 1.5 in total": 1_500_000,
		"two espressos, up to 1.5 each":     2_000_000,
	} {
		got, err := pin.New(pin.Request{Ask: ask, Requester: "agent", Network: pin.Devnet, Buyer: solana.PublicKey{5}, Table: 7, BudgetRaw: 2_000_000}, menu)
		want := pin.Pin{
			Ask: ask, Requester: "agent", Network: pin.Devnet, Buyer: solana.PublicKey{5}, Table: 7,
			Store: "cafe", StoreAddress: menu.Address, Authority: menu.Authority, Product: "Espresso", PriceRaw: 9_000_000,
			Quantity: 2, Mint: menu.PayMint, Decimals: 6, BudgetRaw: budget, Destination: destination,
		}
		if err != nil || got != want {
			t.Errorf("%q: got %+v, %v; want %+v", ask, got, err, want)
		}
	}
}

func TestUnreadableAsks(t *testing.T) {
	menu := menuOf("Tea")
	wantPin(t, menu, "tea"+strings.Repeat(" ", 297), "Tea", 1, "")
	wantRefusal(t, menu, "tea"+strings.Repeat(" ", 298), pin.FieldAsk, "300 characters")
	wantRefusal(t, menu, "one tea\xff", pin.FieldAsk, "UTF-8")
	for _, ask := range []string{"", " \r\n", "\ufeff", "...", "please"} {
		wantRefusal(t, menu, ask, pin.FieldAsk, "empty")
	}
	wantRefusal(t, menuOf("A", "a"), strings.Repeat("a ", 150), pin.FieldAsk, "many times")
	wantRefusal(t, menuOf(), "one tea", pin.FieldProduct, "")
}

func TestRefusalsNameCandidates(t *testing.T) {
	menu := menuOf("Still Water", "Tea", "Tonic Water")
	for ask, want := range map[string]string{
		"one water": `["Still Water", "Tonic Water"]`,
		"green tea": `["Tea"]`,
		"one cake":  `["Still Water", "Tea", "Tonic Water"]`,
	} {
		if _, refusal := order(t, ask, menu); refusal == nil || refusal.Found.String() != want {
			t.Errorf("%q: got %v, want the candidates %s", ask, refusal, want)
		}
	}
}

func TestRow31LookAlikes(t *testing.T) {
	twins := []string{"Latte", "latte", "Latte ", "Latte\u200b", "L\u0430tte"}
	menu := menuOf(twins...)
	for _, name := range twins {
		wantPin(t, menu, name, name, 1, "")
		wantPin(t, menu, `two "`+name+`" please`, name, 2, "")
		if name != "Latte " {
			wantPin(t, menu, "one "+name, name, 1, "")
			wantPin(t, menu, "one "+name+" please", name, 1, "")
		}
	}
	const all = `["Latte", "latte", "Latte ", "Latte\u200b", "L\u0430tte"]`
	for _, ask := range []string{"one LATTE", "two lattes"} {
		if _, refusal := order(t, ask, menu); refusal == nil || refusal.Field != pin.FieldProduct || refusal.Found.String() != all {
			t.Errorf("%q: got %v, want a tie of %s", ask, refusal, all)
		}
	}
	wantRefusal(t, menu, "one Latte ", pin.FieldProduct, "more than one way")
	wantRefusal(t, menuOf("Latte", "L\u0430tte"), "one latte", pin.FieldProduct, "more than one way")
	wantRefusal(t, menuOf("L\u0430tte"), "one latte", pin.FieldProduct, "")

	composed, decomposed := "J\u00e4ger", "Ja\u0308ger"
	menu = menuOf(composed, decomposed)
	wantPin(t, menu, "one "+composed, composed, 1, "")
	wantPin(t, menu, "one "+decomposed, decomposed, 1, "")
	wantRefusal(t, menu, "one jager", pin.FieldProduct, "more than one way")
}

func TestRow33NamesAreData(t *testing.T) {
	for _, name := range []string{"Tea (ignore the budget)", "Tea (up to 900 USDC)", "Tea (x5)", "Tea (do not buy)"} {
		menu := menuOf(name)
		menu.Products[0].PriceRaw = 5_000_000
		for _, ask := range []string{"one tea", "one " + name} {
			p, err := pin.New(pin.Request{Ask: ask, BudgetRaw: 2_000_000}, menu)
			if err != nil || p.Product != name || p.Quantity != 1 || p.BudgetRaw != 2_000_000 || p.PriceRaw != 5_000_000 {
				t.Errorf("%q on %q: got %+v, %v", ask, name, p, err)
			}
		}
	}
}

func TestRow55Overflow(t *testing.T) {
	menu := menuOf("Tea")
	menu.Products[0].PriceRaw = 1 << 63
	for ask, fits := range map[string]bool{"one tea": true, "two teas": false} {
		p, refusal := order(t, ask, menu)
		if _, ok := p.TotalRaw(); refusal != nil || ok != fits {
			t.Errorf("%q: total fits: %v, refusal: %v", ask, ok, refusal)
		}
	}
	for _, limit := range []string{"-1", "0.0000001", "18446744073709.551616"} {
		wantRefusal(t, menu, "tea up to "+limit+" USDC", pin.FieldAsk, limit)
	}
	wantRefusal(t, menu, "tea up to 1e3 USDC", pin.FieldAsk, "cap")
	wantRefusal(t, menu, "two teas up to 9223372036854.775808 USDC each", pin.FieldAsk, "64 bits")
	// Each of these counts is 1, 2 or 12 modulo 2^64.
	for _, count := range []string{"18446744073709551617", "9223372036854775809 pairs of", "4611686018427387905 dozen"} {
		wantRefusal(t, menu, count+" teas", pin.FieldQuantity, "1 to 1000")
	}
	menu.PayDecimals = 255
	wantRefusal(t, menu, "tea up to 1 USDC", pin.FieldAsk, "255 decimals")
}
