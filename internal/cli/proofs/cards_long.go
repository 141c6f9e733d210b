package proofs

import (
	"cmp"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/text"
)

// printLong prints a card with its proof.
func (a group) printLong(r cards.Result) {
	tone, tag := app.Bad, "FAIL"
	switch {
	case r.Skipped:
		a.Out.Stepf(app.Warn, "skip", "%-11s %s", r.Case, r.Got)
		return
	case r.Match:
		tone, tag = app.Good, "ok"
	}
	if r.Cost != "" {
		a.Out.Stepf(tone, tag, "%s", r.Case)
		a.Out.Prosef(app.Plain, "       tried:    %s", r.Why)
		a.Out.Prosef(app.Plain, "       at stake: %s", r.Cost)
		a.Out.Prosef(app.Plain, "       ended:    %s", r.Got)
	} else {
		a.printCase(tone, tag, r)
	}
	for _, finding := range r.Findings {
		a.Out.Prosef(app.Bad, "       %s", finding)
	}
	if r.Proof != "" {
		a.Out.Prosef(app.Plain, "       proof:    %s", r.Proof)
	}
}

func (a group) printCase(tone app.Tone, tag string, r cards.Result) {
	const projector = 120 // columns
	o, pinned := cmp.Or(r.Outcome, &buyer.Outcome{}), ""
	if o.Pin != nil {
		pinned = ", pinned as " + o.Pin.Summary()
	}
	a.Out.Stepf(tone, tag, "%-11s %s%s", r.Case, text.Quote(r.Ask), pinned)
	if o.Kind == buyer.Refused && len(r.Got) > projector {
		a.Out.Linef("       refused on %s", o.Refusal.Field)
		a.Out.Linef("       asked:    %s", o.Refusal.Asked)
		a.Out.Linef("       found:    %s", o.Refusal.Found)
	} else {
		a.Out.Linef("       %s", r.Got)
	}
	switch {
	case o.Kind == buyer.Refused && !r.Match: // a refusal that was wanted needs no remedy
		a.Out.Linef("       %s", o.Refusal.Advice())
	case o.Kind == buyer.Pending:
		a.Out.Tonef(app.Warn, "       it may still land; run `%s`", a.Remedies().NodeCommand(o.Network, "resume"))
	case o.Receipt != nil && o.Receipt.Explorer != "":
		a.Out.Linef("       %s", o.Receipt.Explorer)
	}
}
