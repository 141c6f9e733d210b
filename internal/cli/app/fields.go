package app

import (
	"fmt"
	"slices"

	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

// MissionFields are those that say what is bought, for how much, and from whom.
var MissionFields = []pin.Field{pin.FieldProduct, pin.FieldPrice, pin.FieldMint, pin.FieldQuantity, pin.FieldDestination}

// PrintFields prints the mission's fields as a check found them, beside the
// pin's. A field that was not checked is shown from p, unless that is nil.
func (a *App) PrintFields(p *pin.Pin, checked []verify.Line) {
	const longest = 46 // of a value, so that its row is one; the pin or the verdict has it whole
	sameMint := !slices.ContainsFunc(checked, func(l verify.Line) bool { return l.Field == pin.FieldMint && !l.OK })
	for _, field := range MissionFields {
		show := func(v pin.Value) string {
			if p != nil && field == pin.FieldPrice && sameMint {
				if raw, ok := v.Uint64(); ok {
					return fmt.Sprintf("%s (%s)", v, pin.Tokens(raw, p.Decimals))
				}
			}
			return text.Cut(v.String(), longest)
		}
		row := func(tone Tone, tag, format string, args ...any) {
			a.Out.Prosef(tone, "     %-3s %-12s %s", tag, field+":", fmt.Sprintf(format, args...))
		}
		i := slices.IndexFunc(checked, func(l verify.Line) bool { return l.Field == field })
		if i < 0 {
			if p != nil {
				row(Plain, "pin", "%s", show(pinnedValue(*p, field)))
			}
			continue
		}
		switch asked, found := show(checked[i].Asked), show(checked[i].Found); {
		case checked[i].OK && asked == found:
			row(Plain, "ok", "%s, as pinned", found)
		case checked[i].OK:
			if len(asked+found) > longest+3 {
				asked = text.Cut(checked[i].Asked.String(), longest) // without its tokens
			}
			row(Plain, "ok", "%s; pinned %s", found, asked)
		case len(asked+found) <= longest-4:
			row(Bad, "NO", "%s, but pinned %s", found, asked)
		default:
			row(Bad, "NO", "%s", found)
			a.Out.Prosef(Bad, "%21s %s", "but pinned", asked)
		}
	}
	if p != nil {
		for _, leg := range describeLegs(*p) {
			a.Out.Prosef(Plain, "     pin %-12s %s", "leg:", leg)
		}
	}
}

// describeLegs says who gets what, if the price is split.
func describeLegs(p pin.Pin) (lines []string) {
	if p.Splits == (pin.Splits{}) {
		return nil
	}
	for _, leg := range p.Legs() {
		line := fmt.Sprintf("%d to %s", leg.AmountRaw, leg.Payee)
		if leg.Memo != "" {
			line += " " + text.Quote(leg.Memo)
		}
		lines = append(lines, line)
	}
	return lines
}

func pinnedValue(p pin.Pin, field pin.Field) pin.Value {
	switch field {
	case pin.FieldProduct:
		if len(p.Lines()) > 1 {
			return pin.Text(p.Summary())
		}
		return pin.Name(p.Product)
	case pin.FieldPrice:
		return pin.Number(p.PriceRaw)
	case pin.FieldMint:
		return pin.Address(p.Mint)
	case pin.FieldQuantity:
		return pin.Number(p.Units())
	default:
		return pin.Address(p.Destination)
	}
}

// PrintPinFields writes a whole pin, with every address in full.
func PrintPinFields(line func(format string, args ...any), p pin.Pin) {
	line("product      %s at %d, table %d", p.Summary(), p.PriceRaw, p.Table)
	line("budget       %d", p.BudgetRaw)
	line("mint         %s, %d decimals", p.Mint, p.Decimals)
	if p.Rail == pin.RailStore {
		line("store        %s, %s", p.Store, p.StoreAddress)
	} else {
		line("seller       %s, by %s", p.Store, p.Rail)
		line("terms        %s", p.Terms)
	}
	line("authority    %s", p.Authority)
	line("destination  %s", p.Destination)
	for _, leg := range describeLegs(p) {
		line("leg          %s", leg)
	}
	line("buyer        %s", p.Buyer)
	line("digest       %s", p.Digest())
}
