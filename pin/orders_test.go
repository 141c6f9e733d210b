package pin_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/pin"
)

// spell writes an order as the files in testdata do, whatever the order of its items.
func spell(items []pin.Item, table uint8, capRaw uint64) string {
	var parts []string
	for _, item := range items {
		parts = append(parts, fmt.Sprintf("%d %s", item.Quantity, item.Product))
	}
	if table != 0 {
		parts = append(parts, fmt.Sprint("table ", table))
	}
	if capRaw != math.MaxUint64 {
		parts = append(parts, "cap "+pin.FormatAmount(capRaw, 6))
	}
	slices.Sort(parts)
	return strings.Join(parts, " | ")
}

const refused = "refuse"

func reads(t testing.TB, ask string, menu pin.Menu) (string, *pin.Refusal) {
	t.Helper()
	p, refusal := order(t, ask, menu)
	if refusal != nil {
		return refused, refusal
	}
	return spell(p.Lines(), p.Table, p.BudgetRaw), nil
}

func wantOrder(t *testing.T, menu pin.Menu, ask, want string) {
	t.Helper()
	got, refusal := reads(t, ask, menu)
	switch {
	case got == want:
	case refusal != nil:
		t.Errorf("needless refusal of %q: %s", ask, refusal.Note)
	default:
		t.Errorf("WRONG PIN of %q: got %s, want %s", ask, got, want)
	}
}

func TestSharedOrders(t *testing.T) {
	cases := testkit.SharedJSON[[]struct {
		Menu   []string
		Ask    string
		Expect struct {
			Items        []pin.Item
			Table        uint8
			Cap, Suggest string
			Refuse       bool
		}
	}](t, "orders.json")
	if len(cases) < 120 {
		t.Fatalf("read %d orders, want at least 120", len(cases))
	}
	for _, c := range cases {
		capRaw, err := pin.ParseAmount(c.Expect.Cap, 6)
		if err != nil {
			capRaw = math.MaxUint64
		}
		want := spell(c.Expect.Items, c.Expect.Table, capRaw)
		if c.Expect.Refuse {
			want = refused
		}
		wantOrder(t, menuOf(c.Menu...), c.Ask, want)
		_, refusal := order(t, c.Ask, menuOf(c.Menu...))
		if name := c.Expect.Suggest; name != "" && refusal != nil && (!slices.Contains(refusal.Suggestions, name) || !strings.Contains(refusal.Try, name)) {
			t.Errorf("%q: suggested %q and %q, want %s", c.Ask, refusal.Suggestions, refusal.Try, name)
		}
	}
}

// Each line of a file in testdata/orders is "menu: NAME | NAME…", or a request,
// "=>", and "refuse" or its order. The expectations are model-labelled.
func TestOwnOrders(t *testing.T) {
	paths, _ := filepath.Glob("testdata/orders/*.txt")
	if len(paths) == 0 {
		t.Fatal("no orders to read")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			content, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			var menu pin.Menu
			for line := range strings.Lines(string(content)) {
				line = strings.TrimSpace(line)
				if names, ok := strings.CutPrefix(line, "menu: "); ok {
					menu = menuOf(strings.Split(names, " | ")...)
				} else if ask, want, ok := strings.Cut(line, " => "); ok {
					wantOrder(t, menu, strings.ReplaceAll(ask, `\n`, "\n"), strings.Join(slices.Sorted(strings.SplitSeq(want, " | ")), " | "))
				} else if line != "" && line[0] != '#' {
					t.Errorf("cannot read %q", line)
				}
			}
		})
	}
}
