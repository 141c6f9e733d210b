package receipt

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// Markdown returns the receipt as a page for people.
func (r Receipt) Markdown() []byte {
	var page bytes.Buffer
	line := func(format string, args ...any) { fmt.Fprintf(&page, format+"\n", args...) }

	verdict := "reconciled"
	if !r.Reconciled {
		verdict = "NOT reconciled"
	}
	line("# Receipt %.8s\n", r.Signature)
	line("**%s**, from %s on %s: %s with the ledger.\n", prose(r.Ask), code(r.Store), prose(string(r.Network)), verdict)
	switch r.Source {
	case Sandbox:
		line("This purchase ran in the sandbox. It is on no public chain, and no money moved.\n")
	case Recorded:
		line("This is a replay of a recorded purchase. Nothing was sent to a public chain.\n")
	default:
	}

	line("- signature: `%s`", r.Signature)
	if link := r.Source.Explorer(r.Signature); link != "" {
		line("- explorer: %s", link)
	}
	line("- slot: %d", r.Slot)
	if r.Items.IsZero() {
		line("- product: %s", prose(r.Product))
		line("- quantity: %d", r.Quantity)
	}
	for _, item := range r.Items.List() {
		line("- item: %d × %s at %d", item.Quantity, prose(item.Product), item.PriceRaw)
	}
	line("- price_raw: %d of mint `%s`", r.PriceRaw, r.Mint)
	line("- buyer delta: %+d", r.BuyerDeltaRaw)
	line("- store delta: %+d", r.StoreDeltaRaw)
	if r.Rail == pin.RailStore {
		line("- total_purchases: %d to %d", r.TotalPurchasesBefore, r.TotalPurchasesAfter)
	} else {
		line("- payee: `%s`, by %s", r.Payee, prose(string(r.Rail)))
	}
	if legs := r.Legs(); len(legs) > 1 {
		for _, leg := range legs {
			var memo string
			if leg.Memo != "" {
				memo = ", with the memo " + code(leg.Memo)
			}
			line("- leg: %d to `%s`%s", leg.AmountRaw, leg.Payee, memo)
		}
	}
	line("- fee: %d lamports", r.FeeLamports)
	line("- rent: %d lamports", r.RentLamports)
	line("- first read: slot %d, buyer %d, store %d", r.Before.Slot, r.Before.BuyerRaw, r.Before.StoreRaw)
	line("- second read: slot %d, buyer %d, store %d", r.After.Slot, r.After.BuyerRaw, r.After.StoreRaw)
	line("- intent pinned at: %s", r.PinnedAt)
	line("- pin digest: `%s`", r.PinDigest)
	line("- source: %s", prose(string(r.Source)))
	for _, finding := range r.Findings {
		line("- finding: %s", prose(finding))
	}
	for _, note := range r.Notes {
		line("- note: %s", prose(note))
	}
	return page.Bytes()
}

// prose leaves plain words as they are and sets anything else as code. Escaping
// would not do: renderers make links of bare addresses.
func prose(s string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(" ,;'()+-", r)
	}
	if s == "" || s != strings.TrimSpace(s) || s != text.Line(s) || strings.ContainsFunc(s, special) {
		return code(s)
	}
	return s
}

// code returns a code span that its content cannot close.
func code(s string) string {
	s = text.Line(s)
	fence := "`"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	if s == "" || fence != "`" {
		s = " " + s + " "
	}
	return fence + s + fence
}
