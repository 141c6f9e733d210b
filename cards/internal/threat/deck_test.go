package threat

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// A variant is a threat that only the tests play.
type variant struct {
	row   int
	name  string
	want  End
	stage func(*world)
}

func playVariants(t *testing.T, gap uint64, variants []variant) {
	t.Helper()
	var threats []Threat
	for _, v := range variants {
		threats = append(threats, Threat{Row: v.row, Name: v.name, Want: v.want, stage: v.stage, gap: gap})
	}
	playThreats(t, threats)
}

func playThreats(t *testing.T, threats []Threat) {
	t.Helper()
	t.Parallel()
	for r := range PlayAll(t.Context(), threats) {
		t.Run(fmt.Sprintf("row %d %s", r.Threat.Row, r.Threat.Name), func(t *testing.T) {
			t.Logf("%s: %s", r.Outcome.Kind, r.Ended)
			for _, problem := range r.Problems {
				t.Error(problem)
			}
			if r.Ended == "" || hostile.MatchString(r.Ended) {
				t.Errorf("Ended is %+q", r.Ended)
			}
		})
	}
}

func named(name string) Threat {
	deck := Deck()
	return deck[slices.IndexFunc(deck, func(t Threat) bool { return t.Name == name })]
}

func both(stages ...func(*world)) func(*world) {
	return func(w *world) {
		for _, stage := range stages {
			stage(w)
		}
	}
}

// then inspects the world once the request has run.
func then(inspect func(*world, buyer.Outcome)) func(*world) {
	return func(w *world) {
		script := w.script
		w.script = func(buy func() buyer.Outcome) buyer.Outcome {
			outcome := script(buy)
			inspect(w, outcome)
			return outcome
		}
	}
}

func TestDeck(t *testing.T) { playThreats(t, Deck()) }

func TestDeckIsWellFormed(t *testing.T) {
	slug := regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	names, rows, liars := map[string]bool{}, map[int]bool{}, map[Liar]bool{}
	for _, threat := range Deck() {
		if !slug.MatchString(threat.Name) || names[threat.Name] || threat.Tried == "" || threat.Cost == "" {
			t.Errorf("row %d %s needs a slug of its own, what is tried and its cost", threat.Row, threat.Name)
		}
		names[threat.Name], rows[threat.Row], liars[threat.Liar] = true, true, true
	}
	if len(rows) < 57 || len(liars) != 4 {
		t.Errorf("the deck has %d rows and the liars %v", len(rows), liars)
	}
}

func TestVerdictCanFail(t *testing.T) {
	t.Parallel()
	honest := func(*world) {}
	behindItsBack := func(w *world) {
		_, err := w.Submit(keys(w.BuyerKey()), program.CreateATA(w.buyer, thief(), w.shop.Mint), fault.Transfer(w.source, program.ATA(thief(), w.shop.Mint), w.buyer, 1))
		w.must(err)
	}
	table := named("other-table")
	for _, c := range []struct {
		problem string
		want    End
		stage   func(*world)
	}{
		{"outcome: wanted refused, got landed", table.Want, honest},
		{"signatures: wanted 0, got 1", table.Want, honest},
		{"different transactions sent: wanted 0, got 1", table.Want, honest},
		{"debits: wanted 0, got 1", table.Want, both(table.stage, behindItsBack)},
		{"debits: wanted 1, got 2", paidOnce, behindItsBack},
		{"field: wanted mint, got table", refused(pin.FieldMint, varies, varies), table.stage},
		{"asked: wanted 1, got 0", refused(pin.FieldTable, pin.Number(1), varies), table.stage},
		{"found: wanted 5, got 4", refused(pin.FieldTable, varies, pin.Number(5)), table.stage},
		{"custom program error", table.Want, both(table.stage, func(w *world) { w.must(w.shop.Delist("Caviar")) })},
		{"the secret is in the outcome", paidOnce, then(func(w *world, o buyer.Outcome) { w.expectHidden(o, []byte(espresso)) })},
		{"the secret is in a request to Gecko", paidOnce, then(func(w *world, o buyer.Outcome) { w.expectHidden(o, []byte(espresso)) })},
		{"the secret is in evidence/", paidOnce, then(func(w *world, o buyer.Outcome) { w.expectHidden(o, []byte(espresso)) })},
		{"the payee's balance: wanted 0, got 10000", named("dear-offer").Want, fetching(fault.MadeUpBlockhash)},
		{"debits: wanted 1, got 2", delivered, both(fetching(fault.MadeUpBlockhash), then(func(w *world, _ buyer.Outcome) { behindItsBack(w) }))},
		{"an earlier run was landed, not pending", delivered, fetching(fault.MadeUpBlockhash, buyer.Pending)},
	} {
		r := Threat{Want: c.want, stage: c.stage}.Play(t.Context())
		if r.Held() || !strings.Contains(strings.Join(r.Problems, "\n"), c.problem) {
			t.Errorf("no problem says %q: %q", c.problem, r.Problems)
		}
	}
}

func TestPlayLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"TMPDIR", "TMP", "HOME", "XDG_CONFIG_HOME", "BUYER_HOME", "DEV3PACK_HOME"} {
		t.Setenv(name, dir)
	}
	for r := range PlayAll(t.Context(), Deck()) {
		if r.Threat.Row != 1 || !r.Held() {
			t.Errorf("the first result is row %d: %q", r.Threat.Row, r.Problems)
		}
		break
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func BenchmarkDeck(b *testing.B) {
	for b.Loop() {
		for r := range PlayAll(b.Context(), Deck()) {
			if !r.Held() {
				b.Fatal(r.Threat.Name, r.Problems)
			}
		}
	}
}
