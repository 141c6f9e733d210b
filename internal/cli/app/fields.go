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

// classFields are the seven that the class ticks off for a store, in its order.
var classFields = append([]pin.Field{pin.FieldProgram, pin.FieldStore}, MissionFields...)

// PrintFields prints the main fields as a check found them, beside the pin's,
// and then any other that disagrees. A mission field that was not checked is
// shown from p, unless that is nil.
func (a *App) PrintFields(p *pin.Pin, checked []verify.Line) {
	main := MissionFields
	if p != nil && p.Rail == pin.RailStore {
		main = classFields
	}
	sameMint := !slices.ContainsFunc(checked, func(l verify.Line) bool { return l.Field == pin.FieldMint && !l.OK })
	show := func(field pin.Field, v pin.Value) string {
		raw, isAmount := v.Uint64()
		if p != nil && field == pin.FieldPrice && sameMint && isAmount {
			return fmt.Sprintf("%s (%s)", v, pin.Tokens(raw, p.Decimals))
		}
		return text.Cut(v.String(), longestValue)
	}
	for _, field := range main {
		i := slices.IndexFunc(checked, func(l verify.Line) bool { return l.Field == field })
		if i >= 0 {
			a.printChecked(checked[i], show(field, checked[i].Asked), show(field, checked[i].Found))
		} else if p != nil && slices.Contains(MissionFields, field) {
			a.printField(Plain, "pin", field, show(field, pinnedValue(*p, field)))
		}
	}
	for _, line := range checked {
		if !line.OK && !slices.Contains(main, line.Field) {
			a.printField(Bad, "NO", line.Field, show(line.Field, line.Found)) // the verdict has both values
		}
	}
	if p != nil {
		for _, leg := range describeLegs(*p) {
			a.Out.Prosef(Plain, "     pin %-12s %s", "leg:", leg)
		}
	}
}

// longestValue keeps a field to one row. The pin or the verdict has the value whole.
const longestValue = 46

func (a *App) printField(tone Tone, tag string, field pin.Field, value string) {
	a.Out.Prosef(tone, "     %-3s %-12s %s", tag, field+":", value)
}

func (a *App) printChecked(line verify.Line, asked, found string) {
	switch {
	case line.OK && asked == found:
		a.printField(Plain, "ok", line.Field, found+", as pinned")
	case line.OK:
		if len(asked+found) > longestValue+3 {
			asked = text.Cut(line.Asked.String(), longestValue) // without its tokens
		}
		a.printField(Plain, "ok", line.Field, found+"; pinned "+asked)
	case len(asked+found) <= longestValue-4:
		a.printField(Bad, "NO", line.Field, found+", but pinned "+asked)
	default:
		a.printField(Bad, "NO", line.Field, found)
		a.Out.Prosef(Bad, "%21s %s", "but pinned", asked)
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
		line("terms        %s", p.Invoice)
	}
	line("authority    %s", p.Authority)
	line("destination  %s", p.Destination)
	for _, leg := range describeLegs(p) {
		line("leg          %s", leg)
	}
	line("buyer        %s", p.Buyer)
	line("digest       %s", p.Digest())
}
