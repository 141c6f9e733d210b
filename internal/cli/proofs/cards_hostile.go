package proofs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/pin"
)

// playHostile prints a few cards whole, and more as a summary with the failures.
func (a group) playHostile(ctx context.Context, names []string) ([]cards.Result, error) {
	const few = 2
	if a.Full || len(names) <= few {
		return cards.Runner{OnResult: a.printLong}.PlayHostile(ctx, names...)
	}
	played := 0
	results, err := cards.Runner{OnResult: func(r cards.Result) {
		if !r.Match {
			a.printLong(r)
		}
		played++
		a.Out.Statusf("played %d of %d: %s", played, len(names), r.Case)
	}}.PlayHostile(ctx, names...)
	if err == nil {
		a.summarize(slices.DeleteFunc(slices.Clone(results), func(r cards.Result) bool { return !r.Match }))
	}
	return results, err
}

// summarize counts the cards that held by how they ended, with one example for
// each of the mission's fields.
func (a group) summarize(held []cards.Result) {
	var (
		refused = map[pin.Field]int{}
		ended   = map[buyer.Kind]int{}
		example = map[pin.Field]cards.Result{}
	)
	for _, r := range held {
		if r.Outcome.Kind != buyer.Refused {
			ended[r.Outcome.Kind]++
			continue
		}
		field := r.Outcome.Refusal.Field
		if refused[field]++; refused[field] == 1 {
			example[field] = r
		}
	}
	for _, field := range app.MissionFields {
		if r, found := example[field]; found {
			refusal := *r.Outcome.Refusal
			a.Out.Stepf(app.Good, "ok", "%2d refused on %s, such as %s", refused[field], field, r.Case)
			a.Out.Prosef(app.Plain, "        asked %s, found %s%s", refusal.Asked, refusal.Found, app.TokensAside(*r.Outcome, refusal))
			delete(refused, field)
		}
	}
	if n, list := tally(refused); n > 0 {
		a.Out.Stepf(app.Good, "ok", "%2d refused on other fields: %s", n, list)
	}
	if n, list := tally(ended); n > 0 {
		a.Out.Stepf(app.Good, "ok", "%2d paid once or not at all: %s", n, list)
	}
}

// tally returns the sum of the counts, and lists them with the largest first.
func tally[K ~string](counts map[K]int) (sum int, list string) {
	var parts []string
	for _, key := range slices.SortedFunc(maps.Keys(counts), func(x, y K) int { return cmp.Or(counts[y]-counts[x], cmp.Compare(x, y)) }) {
		sum += counts[key]
		parts = append(parts, fmt.Sprintf("%s %d", key, counts[key]))
	}
	return sum, strings.Join(parts, ", ")
}
