//go:build bench && linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
)

// onSandbox returns a function that buys on a home's embedded sandbox.
func onSandbox(t *testing.T, home string) func() cost {
	return func() cost { return process(t, "Landed", "buyer", "--home", home, "buy", "one espresso") }
}

func TestProcess(t *testing.T) {
	buy, empty := compare(101, onSandbox(t, t.TempDir()), func() cost { return process(t, "", "empty") })
	report(t, "sandbox purchase, times an empty program", buy.ms/empty.ms, atMost(8), fmt.Sprintf("%.1f ms against %.1f ms", buy.ms, empty.ms))
	report(t, "sandbox purchase, peak MB", buy.mb, under(40), fmt.Sprintf("the empty program takes %.1f", empty.mb))
}

func TestJournal(t *testing.T) {
	const few, many = 100, 100_000
	small, large := homeWith(t, few), homeWith(t, many)
	for _, row := range []struct {
		name string
		in   func(home string, purchases int) func() cost
	}{
		{"log", func(home string, _ int) func() cost {
			return func() cost { return process(t, "landed", "buyer", "--home", home, "log") }
		}},
		{"show", func(home string, purchases int) func() cost {
			random := rand.New(rand.NewPCG(1, 2))
			return func() cost {
				return process(t, "Landed", "buyer", "--home", home, "show", fmt.Sprint(1+random.IntN(purchases-1)))
			}
		}},
		{"buy", func(home string, _ int) func() cost { return onSandbox(t, home) }},
	} {
		a, b := compare(41, row.in(small, few), row.in(large, many))
		report(t, row.name+" at 100,000 purchases, times 100: time", b.ms/a.ms, atMost(1.5), fmt.Sprintf("%.1f ms against %.1f ms", b.ms, a.ms))
		report(t, row.name+" at 100,000 purchases, times 100: memory", b.mb/a.mb, atMost(1.5), fmt.Sprintf("%.1f MB against %.1f MB", b.mb, a.mb))
	}
}

// homeWith returns a home whose journal holds one real purchase and its copies.
func homeWith(t *testing.T, purchases int) string {
	home := t.TempDir()
	process(t, "Landed", "buyer", "--home", home, "buy", "one espresso", "--id", "0")
	check(t, journal.New(home).Multiply(t.Context(), payment.Key{ID: "0"}, purchases-1))
	return home
}
