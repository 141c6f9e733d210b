package cards

import (
	"context"
	"errors"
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

// A variant is a card that only the tests play.
type variant struct {
	row   int
	name  string
	want  Expected
	stage func(*world)
}

func playVariants(t *testing.T, gap uint64, variants []variant) {
	t.Helper()
	var cards []Card
	for _, v := range variants {
		cards = append(cards, Card{row: v.row, Name: v.name, Expected: v.want, stage: v.stage, gap: gap})
	}
	playHostile(t, cards)
}

func playHostile(t *testing.T, cards []Card) {
	t.Helper()
	t.Parallel()
	results, err := Runner{}.Play(t.Context(), cards...)
	if err != nil {
		t.Fatal(err)
	}
	for i, r := range results {
		t.Run(fmt.Sprintf("row %d %s", cards[i].row, r.Case), func(t *testing.T) {
			t.Log(r.Got)
			for _, finding := range r.Findings {
				t.Error(finding)
			}
			if cause := cards[i].Expected.cause; !strings.Contains(r.Outcome.Detail, cause) {
				t.Errorf("the cause is %q, want one that mentions %q", r.Outcome.Detail, cause)
			}
			if r.Got == "" || hostile.MatchString(r.Got) {
				t.Errorf("Got is %+q", r.Got)
			}
		})
	}
}

func named(name string) Card {
	deck := Hostile()
	return deck[slices.IndexFunc(deck, func(t Card) bool { return t.Name == name })]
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

func TestDeck(t *testing.T) { playHostile(t, Hostile()) }

func TestDeckIsWellFormed(t *testing.T) {
	slug := regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	names, rows, liars := map[string]bool{}, map[int]bool{}, map[Liar]bool{}
	for _, card := range Hostile() {
		if !slug.MatchString(card.Name) || names[card.Name] || card.Tried == "" || card.Cost == "" {
			t.Errorf("row %d %s needs a slug of its own, what is tried and its cost", card.row, card.Name)
		}
		names[card.Name], rows[card.row], liars[card.Liar] = true, true, true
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
		want    Expected
		stage   func(*world)
	}{
		{"expected refused on table", table.Expected, honest},
		{"signatures: wanted 0, got 1", table.Expected, honest},
		{"different transactions sent: wanted 0, got 1", table.Expected, honest},
		{"debits: wanted 0, got 1", table.Expected, both(table.stage, behindItsBack)},
		{"debits: wanted 1, got 2", paidOnce, behindItsBack},
		{"expected refused on mint", refused(pin.FieldMint, varies, varies), table.stage},
		{"expected asked 1,", refused(pin.FieldTable, pin.Number(1), varies), table.stage},
		{"found 5", refused(pin.FieldTable, varies, pin.Number(5)), table.stage},
		{"custom program error", table.Expected, both(table.stage, func(w *world) { w.must(w.delist("Caviar")) })},
		{"the secret is in the outcome", paidOnce, then(func(w *world, o buyer.Outcome) { w.expectHidden(o, []byte(espresso)) })},
		{"the secret is in a request to Gecko", paidOnce, then(func(w *world, o buyer.Outcome) { w.expectHidden(o, []byte(espresso)) })},
		{"the secret is in evidence/", paidOnce, then(func(w *world, o buyer.Outcome) { w.expectHidden(o, []byte(espresso)) })},
		{"the payee's balance: wanted 0, got 10000", named("dear-offer").Expected, fetching(fault.MadeUpBlockhash)},
		{"debits: wanted 1, got 2", delivered, both(fetching(fault.MadeUpBlockhash), then(func(w *world, _ buyer.Outcome) { behindItsBack(w) }))},
		{"an earlier run was landed, not pending", delivered, fetching(fault.MadeUpBlockhash, buyer.Pending)},
	} {
		r := Card{Expected: c.want, stage: c.stage}.playInOwnWorld(t.Context())
		if r.Match || !strings.Contains(strings.Join(r.Findings, "\n"), c.problem) {
			t.Errorf("no problem says %q: %q", c.problem, r.Findings)
		}
	}
}

func TestPlayLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"TMPDIR", "TMP", "HOME", "XDG_CONFIG_HOME", "BUYER_HOME", "DEV3PACK_HOME"} {
		t.Setenv(name, dir)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	results, err := Runner{OnResult: func(Result) { interrupt() }}.Play(ctx, Hostile()...)
	if !errors.Is(err, context.Canceled) || !results[0].Match {
		t.Errorf("interrupted after the first card: %v, and it has %q", err, results[0].Findings)
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func BenchmarkDeck(b *testing.B) {
	for b.Loop() {
		results, err := Runner{}.Play(b.Context(), Hostile()...)
		if err != nil || slices.ContainsFunc(results, func(r Result) bool { return !r.Match }) {
			b.Fatal("a card does not match", err)
		}
	}
}
