//go:build bench && linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"testing"
	"time"
)

// onSandbox returns a function that buys on a home's embedded sandbox.
func onSandbox(t *testing.T, home string) func() cost {
	return func() cost { return process(t, "Landed", "buyer", "--home", home, "buy", "one espresso") }
}

func TestProcess(t *testing.T) {
	buy, empty := compare(101, onSandbox(t, t.TempDir()), func() cost { return process(t, "", "empty") })
	report(t, "sandbox purchase, times an empty program", buy.ms/empty.ms, atMost(12), fmt.Sprintf("%.1f ms against %.1f ms", buy.ms, empty.ms))
	report(t, "sandbox purchase, peak MB", buy.mb, under(40), fmt.Sprintf("the empty program takes %.1f", empty.mb))
}

func TestJournal(t *testing.T) {
	const few, many = 100, 100_000
	small, large := homeWith(t, few, time.Microsecond), homeWith(t, many, time.Microsecond)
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

// TestBooks holds one month's CSV to what it costs in a journal of that month alone.
func TestBooks(t *testing.T) {
	const month, many = 5000, 100_000
	const apart = 30 * 24 * time.Hour / month
	alone, among := homeWith(t, month, apart), homeWith(t, many, apart)
	csv := func(home string, monthsAgo int) func() cost {
		until := time.Now().AddDate(0, 0, -30*monthsAgo)
		return func() cost {
			return process(t, ",landed,", "buyer", "--home", home, "log", "--csv",
				"--since", until.AddDate(0, 0, -30).Format(time.RFC3339), "--until", until.Format(time.RFC3339))
		}
	}
	a, b := compare(5, csv(alone, 0), csv(among, 10))
	report(t, "a month's CSV among 20 months, times alone", b.ms/a.ms, atMost(1.5), fmt.Sprintf("%.0f ms against %.0f ms", b.ms, a.ms))
}

// homeWith returns a home whose journal holds one real purchase and its copies.
// Nothing in the product can write such copies, so a test of the journal does.
func homeWith(t *testing.T, purchases int, apart time.Duration) string {
	home := t.TempDir()
	process(t, "Landed", "buyer", "--home", home, "buy", "one espresso", "--id", "0")
	multiply := exec.Command("go", "test", "-tags", "bench", "-count=1", "-run", "^TestMultiply$", "../internal/payment/journal",
		"-args", "-home", home, "-copies", fmt.Sprint(purchases-1), "-apart", apart.String())
	if out, err := multiply.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return home
}
