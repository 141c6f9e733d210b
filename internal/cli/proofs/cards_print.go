package proofs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// A cardPrinter prints cards as they end. Without --full it keeps to one screen:
// what their pins share is printed once, and a large deck is only counted.
type cardPrinter struct {
	group
	total, printed int
	counting       bool           // print only the failures, and then a summary
	counted        []cards.Result // the matches that were not printed

	mint, destination solana.PublicKey // of the last pin that was printed
	failure           string           // how the last card that failed ended
}

func (p *cardPrinter) print(r cards.Result) {
	p.printed++
	switch {
	case r.Skipped:
		p.Out.Stepf(app.Warn, "skip", "%-11s %s", r.Case, r.Got)
	case p.counting && r.Match:
		p.counted = append(p.counted, r)
		p.Out.Statusf("played %d of %d: %s", p.printed, p.total, r.Case)
	case !p.Full && !p.counting && !r.Match && r.Got == p.failure: // as when a service is down
		p.Out.Stepf(app.Bad, "FAIL", "%-11s %s, likewise", r.Case, text.Quote(r.Ask))
	default:
		o := *cmp.Or(r.Outcome, &buyer.Outcome{})
		p.printCard(r, o)
		p.printEnd(r, o)
	}
}

// printCard says what was played.
func (p *cardPrinter) printCard(r cards.Result, o buyer.Outcome) {
	tone, tag := app.Good, "ok"
	if !r.Match {
		tone, tag = app.Bad, "FAIL"
	}
	switch {
	case r.Cost != "": // every hostile card asks for much the same
		p.Out.Stepf(tone, tag, "%s", r.Case)
		p.Out.Prosef(app.Plain, "     tried:    %s", r.Why)
		p.Out.Prosef(app.Plain, "     at stake: %s", r.Cost)
	case o.Pin == nil:
		p.Out.Stepf(tone, tag, "%-11s %s", r.Case, text.Quote(r.Ask))
	default:
		if p.total > 1 && (o.Pin.Mint != p.mint || o.Pin.Destination != p.destination) {
			p.mint, p.destination = o.Pin.Mint, o.Pin.Destination
			p.Out.Stepf(app.Faint, "pins", "mint        %s", p.mint)
			p.Out.Stepf(app.Faint, "", "destination %s", p.destination)
		}
		p.Out.Stepf(tone, tag, "%-11s %s, pin %s at %d", r.Case, text.Quote(r.Ask), o.Pin.Summary(), o.Pin.PriceRaw)
		if p.total == 1 {
			p.PrintFields(&o.Pin.Pin, app.Checks(o))
		}
	}
}

// printEnd says how a card ended, and why that does or does not match.
func (p *cardPrinter) printEnd(r cards.Result, o buyer.Outcome) {
	p.Out.Prosef(app.Plain, "     %s", p.Shorten(p.end(r, o), 3))
	if o.Refusal != nil && o.Refusal.Field == pin.FieldBlockhash && r.Match { // its values do not say why
		p.Out.Prosef(app.Plain, "     %s", o.Refusal.Advice())
	}
	if o.Receipt != nil && o.Receipt.Explorer != "" {
		p.Out.Linef("     %s", o.Receipt.Explorer)
	}
	if o.Kind == buyer.Pending && r.Cost == "" {
		p.Out.Prosef(app.Warn, "     it may have landed or may still land; run `%s`", p.Remedies().NodeCommand(o.Network, "resume"))
	}
	if r.Match {
		if p.Full || p.total == 1 || r.Cost != "" {
			p.Out.Prosef(app.Plain, "     proof:    %s", r.Proof)
		}
		return
	}
	p.failure = r.Got
	p.Out.Prosef(app.Bad, "     %s", p.Shorten(strings.Join(r.Findings, "; "), 3))
	if o.Kind != buyer.Refused {
		return
	}
	advice := "     " + o.Refusal.Advice()
	rowsToCome := 2 * (p.total - p.printed + 1)
	if p.Full || p.Out.Rows()+app.Height(advice)+rowsToCome <= app.ScreenRows {
		p.Out.Prosef(app.Plain, "%s", advice)
	}
}

// end says how a card ended, without what its pin has said.
func (p *cardPrinter) end(r cards.Result, o buyer.Outcome) string {
	const longestMenu = 56
	switch made := o.Receipt; {
	case o.Kind == buyer.Landed && r.Cost == "":
		return fmt.Sprintf("landed: paid %s, store %+d, sales %d to %d",
			pin.TokensAndRaw(made.PaidRaw(), made.Decimals), made.StoreDeltaRaw,
			made.TotalPurchasesBefore, made.TotalPurchasesAfter)
	case o.Kind == buyer.Refused && o.Refusal.Field == pin.FieldProduct && !p.Full:
		menu := text.Cut(o.Refusal.Found.String(), longestMenu)
		return fmt.Sprintf("refused on product: asked %s, found %s", o.Refusal.Asked, menu)
	case o.Kind == buyer.Refused:
		return r.Got + app.TokensAside(o, *o.Refusal)
	default:
		return r.Got
	}
}

// summarize counts the cards that were not printed by how they ended, with one
// example for each of the fields that say what is bought.
func (p *cardPrinter) summarize() {
	var (
		refused = map[pin.Field]int{}
		ended   = map[buyer.Kind]int{}
		example = map[pin.Field]cards.Result{}
	)
	for _, r := range p.counted {
		if r.Outcome.Kind != buyer.Refused {
			ended[r.Outcome.Kind]++
			continue
		}
		field := r.Outcome.Refusal.Field
		refused[field]++
		if refused[field] == 1 {
			example[field] = r
		}
	}
	for _, field := range app.MissionFields {
		if r, found := example[field]; found {
			refusal := *r.Outcome.Refusal
			p.Out.Stepf(app.Good, "ok", "%2d refused on %s, such as %s", refused[field], field, r.Case)
			p.Out.Prosef(app.Plain, "        asked %s, found %s%s",
				refusal.Asked, refusal.Found, app.TokensAside(*r.Outcome, refusal))
			delete(refused, field)
		}
	}
	if n, list := tally(refused); n > 0 {
		p.Out.Stepf(app.Good, "ok", "%2d refused on other fields: %s", n, list)
	}
	if n, list := tally(ended); n > 0 {
		p.Out.Stepf(app.Good, "ok", "%2d paid once or not at all: %s", n, list)
	}
}

// tally returns the sum of the counts, and lists them with the largest first.
func tally[K ~string](counts map[K]int) (sum int, list string) {
	var parts []string
	largestFirst := func(x, y K) int { return cmp.Or(counts[y]-counts[x], cmp.Compare(x, y)) }
	for _, key := range slices.SortedFunc(maps.Keys(counts), largestFirst) {
		sum += counts[key]
		parts = append(parts, fmt.Sprintf("%s %d", key, counts[key]))
	}
	return sum, strings.Join(parts, ", ")
}
