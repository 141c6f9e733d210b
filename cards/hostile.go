package cards

import (
	"context"
	"fmt"
	"slices"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/cards/internal/threat"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/receipt"
)

// A Liar is the party that misbehaves: "preparer", "merchant", "node" or "seller".
type Liar string

// A Threat is a hostile card: a move by a preparer, a merchant, a node or an x402
// seller. It is code and not a file, because it needs a chain of its own to
// misbehave on.
type Threat struct {
	Name     string   `json:"name"`
	Liar     Liar     `json:"liar"`
	Tried    string   `json:"tried"`
	Cost     string   `json:"cost"` // to a buyer that fell for it
	Expected Expected `json:"expected"`
}

// Hostile returns the hostile deck.
func Hostile() []Threat {
	var all []Threat
	for _, t := range threat.Deck() {
		all = append(all, Threat{t.Name, Liar(t.Liar), t.Tried, t.Cost, expectedOf(t.Want)})
	}
	return all
}

func expectedOf(end threat.End) Expected {
	e := Expected{Outcome: end.Kind, Asked: end.Asked, Found: end.Found, Shape: end.Cause}
	if end.Field != "" {
		e.Field = Fields{end.Field}
	}
	return e
}

// PlayHostile plays the named threats of the Hostile deck side by side. Each has
// a sandbox and a journal of its own, so the Config is not used.
func (r Runner) PlayHostile(ctx context.Context, names ...string) ([]Result, error) {
	var hand []threat.Threat
	deck := threat.Deck()
	for _, name := range names {
		i := slices.IndexFunc(deck, func(t threat.Threat) bool { return t.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("the hostile deck has no card named %s", text.Quote(name))
		}
		hand = append(hand, deck[i])
	}
	var results []Result
	for played := range threat.PlayAll(ctx, hand) {
		t, outcome := played.Threat, played.Outcome
		result := newResult(Card{Name: t.Name, Ask: outcome.Ask, Why: t.Tried, Expected: expectedOf(t.Want)}, receipt.Sandbox)
		outcome.IntentPath, outcome.RecordPath = nil, nil // they went with its home
		result.Outcome, result.Cost, result.Got = &outcome, t.Cost, played.Ended
		for _, step := range outcome.Steps {
			result.Took += step.Took
		}
		if result.Findings, result.Match = append(result.Findings, played.Problems...), played.Held(); result.Match {
			result.Proof = fmt.Sprintf("signatures %d, debits on chain %d, paid %d", played.Signatures, played.Debits, played.PaidRaw)
			if outcome.Kind == buyer.Failed && outcome.FeeLamports > 0 {
				result.Proof += fmt.Sprintf(", and a fee of %d lamports", outcome.FeeLamports)
			}
		}
		results = append(results, result)
		r.report(result)
	}
	return results, ctx.Err()
}
