package proofs

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// runner returns a runner that prints each of so many cards as it ends.
func (a group) runner(c buyer.Config, count int) cards.Runner {
	return cards.Runner{Config: a.Configured(c), OnResult: a.resultPrinter(count), OnNote: a.noteOfCards}
}

// noteOfCards leaves out the warning that the store tells nobody of an order:
// cards test the buyer, and nobody waits for their goods.
func (a group) noteOfCards(note string) {
	if !app.Unheeded(note) {
		a.PrintNote(note)
	}
}

func (a group) resultPrinter(count int) func(cards.Result) {
	if a.Full {
		return a.printLong
	}
	return (&shortList{group: a, left: count, alone: count == 1}).print
}

// A shortList prints cards on one screen: what their pins share once, and then
// each card's own order and end.
type shortList struct {
	group
	left              int  // cards still to come
	alone             bool // there is room for its check and its proof
	mint, destination solana.PublicKey
	failure           string // how the last card that failed ended
}

func (l *shortList) print(r cards.Result) {
	l.left--
	if r.Skipped {
		l.printLong(r)
		return
	}
	o, tone, tag := *cmp.Or(r.Outcome, &buyer.Outcome{}), app.Good, "ok"
	if !r.Match {
		tone, tag = app.Bad, "FAIL"
	}
	pinned := ""
	if p := o.Pin; p != nil {
		pinned = fmt.Sprintf(", pin %s at %d", p.Summary(), p.PriceRaw)
		if !l.alone && (p.Mint != l.mint || p.Destination != l.destination) {
			l.mint, l.destination = p.Mint, p.Destination
			l.Out.Stepf(app.Faint, "pins", "mint        %s", p.Mint)
			l.Out.Stepf(app.Faint, "", "destination %s", p.Destination)
		}
	}
	if !r.Match && r.Got == l.failure { // as when a service is down
		l.Out.Stepf(tone, tag, "%-11s %s, likewise", r.Case, text.Quote(r.Ask))
		return
	}
	l.Out.Stepf(tone, tag, "%-11s %s%s", r.Case, text.Quote(r.Ask), pinned)
	if l.alone && o.Pin != nil {
		l.PrintFields(&o.Pin.Pin, app.Checks(o))
	}
	l.Out.Prosef(app.Plain, "     %s", l.Shorten(end(r, o), 3))
	if o.Receipt != nil && o.Receipt.Explorer != "" {
		l.Out.Linef("     %s", o.Receipt.Explorer)
	}
	if o.Kind == buyer.Pending {
		l.Out.Prosef(app.Warn, "     it may still land; run `%s`", l.Remedies().NodeCommand(o.Network, "resume"))
	}
	if !r.Match {
		l.failure = r.Got
		l.printFindings(r, o)
	} else if l.alone {
		l.Out.Prosef(app.Plain, "     proof: %s", r.Proof)
	}
}

// printFindings gives the remedy too, if the cards to come leave room for it.
func (l *shortList) printFindings(r cards.Result, o buyer.Outcome) {
	l.Out.Prosef(app.Bad, "     %s", l.Shorten(strings.Join(r.Findings, "; "), 3))
	if o.Kind == buyer.Refused {
		if remedy := "     " + o.Refusal.Advice(); l.Out.Rows()+app.Height(remedy)+2*(l.left+1) <= app.ScreenRows {
			l.Out.Prosef(app.Plain, "%s", remedy)
		}
	}
}

// end says how a card ended, without what its pin has said.
func end(r cards.Result, o buyer.Outcome) string {
	const longestMenu = 56
	switch made := o.Receipt; {
	case o.Kind == buyer.Landed:
		return fmt.Sprintf("landed: paid %s, store %+d, sales %d to %d",
			pin.TokensAndRaw(made.PaidRaw(), made.Decimals), made.StoreDeltaRaw, made.TotalPurchasesBefore, made.TotalPurchasesAfter)
	case o.Kind == buyer.Refused && o.Refusal.Field == pin.FieldProduct:
		return fmt.Sprintf("refused on product: asked %s, found %s", o.Refusal.Asked, text.Cut(o.Refusal.Found.String(), longestMenu))
	case o.Kind == buyer.Refused:
		return r.Got + app.TokensAside(o, *o.Refusal)
	default:
		return r.Got
	}
}
