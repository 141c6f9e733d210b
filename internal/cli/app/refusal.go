package app

import (
	"strings"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// printRefusal always gives the first field with its remedy. The short form
// gives the others while the screen has room, and then only names them.
func (a *App) printRefusal(o buyer.Outcome) {
	const closingRows = 4 // the fields left out, the signature's fate, the evidence
	var unshown []string
	for i, refusal := range o.Mismatches {
		lines := a.refusalLines(o, refusal, i == 0)
		if !a.Full && i > 0 && (unshown != nil || a.Out.Rows()+Height(lines...)+closingRows > ScreenRows) {
			unshown = append(unshown, string(refusal.Field))
			continue
		}
		a.Out.Prosef(Bad, "%s", lines[0])
		for _, line := range lines[1:] {
			a.Out.Prosef(Plain, "%s", line)
		}
	}
	if unshown != nil {
		a.Out.Prosef(Bad, "Also on %s; --full gives the values.", strings.Join(unshown, ", "))
	}
	if o.Kind == buyer.Refused && o.GeckoCode != nil && a.Full {
		a.Out.Prosef(Faint, "Gecko declined too (%s): %s", *o.GeckoCode, o.Detail)
	}
	if o.Signed {
		a.Out.Linef("Nothing was sent; the signature never left this process.")
	} else {
		a.Out.Linef("Nothing was signed.")
	}
}

// refusalLines returns the field with both values, and then what to do.
func (a *App) refusalLines(o buyer.Outcome, r pin.Refusal, first bool) []string {
	lead := "Also on "
	if first {
		lead = "Refused on "
	}
	lines := []string{lead + a.Shorten(r.Error(), 6)}
	if !a.Full {
		lines[0] += TokensAside(o, r)
	}
	if noteShown := r.Asked.IsZero() && r.Found.IsZero(); r.Advice() != "" && !noteShown {
		lines = append(lines, "  "+a.Shorten(text.Line(r.Advice()), 5))
	}
	return lines
}

// Shorten keeps text to about so many rows, unless the long form was asked for.
// It drops the middle, since advice tends to come last.
func (a *App) Shorten(s string, rows int) string {
	const gap = " … (--full has the rest) … "
	runes, most := []rune(s), rows*(Columns-10)
	if a.Full || len(runes) <= most {
		return s
	}
	half := (most - len(gap)) / 2
	head, tail := string(runes[:half]), string(runes[len(runes)-half:])
	// Half of an address or an amount would mislead, so whole words are kept.
	if i := strings.LastIndexByte(head, ' '); i > len(head)/2 {
		head = head[:i]
	}
	if i := strings.IndexByte(tail, ' '); i >= 0 && i < len(tail)/2 {
		tail = tail[i+1:]
	}
	return head + gap + tail
}
