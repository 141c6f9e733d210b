package stores

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/doctor"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// This file shows the results of `store check`: on the terminal, on a page and as CSV.

// The words for how a store stands.
const (
	standsFailing   = "fails"
	standsMissing   = "missing"
	standsUnchecked = "unknown"
	standsPartly    = "partly"
	standsOK        = "ok"
)

func standing(r doctor.StoreResult) (string, app.Tone) {
	switch {
	case r.Store == "":
		return standsMissing, app.Bad
	case !r.OK && r.Problems[0].Check.Outage():
		return standsUnchecked, app.Warn
	case !r.OK:
		return standsFailing, app.Bad
	case len(r.Untested) > 0:
		return standsPartly, app.Warn
	default:
		return standsOK, app.Good
	}
}

func (s *storeRun) printStores(results []doctor.StoreResult) {
	width := 38
	for _, r := range results {
		width = max(width, utf8.RuneCountInString(rowName(r)))
	}
	row := "%-" + strconv.Itoa(width) + "s  %8s  %5s  %s"
	heading := "store"
	if slices.ContainsFunc(results, func(r doctor.StoreResult) bool { return r.Student != "" }) {
		heading = "store (student)"
	}
	s.Out.Tonef(app.Faint, "%-9s"+row, "result", heading, "products", "sales", "bytes passed for")
	explain := func(indent string, p doctor.StoreProblem) {
		s.Out.Prosef(app.Plain, "%s%s: %s", indent, p.Check, p.Detail)
		s.Out.Prosef(app.Faint, "%s  remedy: %s", indent, p.Remedy)
	}
	var outages []doctor.StoreProblem // each is told once, below the table
	var silent []string               // and so are the stores with no channel
	for _, r := range results {
		word, tone := standing(r)
		products, sales, tested := storeFigures(r)
		s.Out.Tonef(tone, "%s", strings.TrimSpace(fmt.Sprintf("%-9s"+row, word, rowName(r), products, sales, tested)))
		for _, p := range slices.Concat(r.Problems, r.Untested) {
			if !p.Check.Outage() {
				explain("  ", p)
			} else if !slices.Contains(outages, p) {
				outages = append(outages, p)
			}
		}
		for _, note := range r.Notes {
			if note.Check == doctor.CheckChannel && len(results) > 1 {
				silent = append(silent, r.Store)
			} else {
				s.Out.Prosef(app.Plain, "  note: %s", note.Detail)
			}
		}
	}
	for _, p := range outages {
		explain("", p)
	}
	if len(silent) > 0 {
		slices.Sort(silent)
		s.Out.Prosef(app.Faint, "note: these name no Telegram channel, which the class allows: %s",
			strings.Join(slices.Compact(silent), ", "))
	}
}

// rowName returns a result's store, and its student if there is one.
func rowName(r doctor.StoreResult) string {
	store := text.Cut(r.Store, 60)
	if r.Student == "" {
		return store
	}
	return strings.TrimSpace(store + " (" + text.Cut(r.Student, 30) + ")")
}

func storeFigures(r doctor.StoreResult) (products, sales, tested string) {
	if !r.Authority.IsZero() {
		products, sales = strconv.Itoa(r.Products), strconv.FormatUint(r.Sales, 10)
	}
	if r.Tested != "" {
		tested = text.Quote(r.Tested)
	}
	return products, sales, tested
}

func summarize(results []doctor.StoreResult, network pin.Network) string {
	counts := map[string]int{}
	for _, r := range results {
		word, _ := standing(r)
		counts[word]++
	}
	var parts []string
	for _, kind := range []struct{ word, means string }{
		{standsFailing, "with problems"}, {standsMissing, "not named"}, {standsUnchecked, "not checked for an outage"},
		{standsPartly, "ok as far as tested"}, {standsOK, "ok"},
	} {
		if n := counts[kind.word]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, kind.means))
		}
	}
	return fmt.Sprintf("%s on %s: %s.", app.Count(len(results), "store"), receipt.Source(network).Place(),
		strings.Join(parts, ", "))
}

func storeSheet(results []doctor.StoreResult, network pin.Network) app.Sheet {
	source := receipt.Source(network)
	sheet := app.Sheet{
		Title: fmt.Sprintf("%s on %s", app.Count(len(results), "store"), source.Place()), Source: source,
		Notes: []string{"Nothing was signed or sent. No chain can prove which student owns a store."},
		Columns: []string{
			"store", "result", "network", "products", "sales", "bytes passed for", "problems", "remedies", "student", "notes",
		},
	}
	for _, r := range results {
		sheet.Entries = append(sheet.Entries, storeEntry(r, network))
	}
	sheet.Tally(standsOK, "Every check passed.", app.Good)
	sheet.Tally(standsPartly, "No check failed, but one could not be run.", app.Warn)
	sheet.Tally(standsUnchecked, "The node or Gecko did not answer.", app.Warn)
	sheet.Tally(standsMissing, "No store is named.", app.Bad)
	sheet.Tally(standsFailing, "A check failed.", app.Bad)
	sheet.TallyRemarks("share a store", "Another student names the same one.")
	return sheet
}

func storeEntry(r doctor.StoreResult, network pin.Network) app.SheetEntry {
	word, tone := standing(r)
	entry := app.SheetEntry{Name: cmp.Or(r.Student, r.Store, "no name"), Verdict: word, Tone: tone}
	if r.Student != "" {
		entry.Store = r.Store
	}
	if word == standsOK {
		entry.Reasons = []string{fmt.Sprintf("A buyer can buy %s. It has %s and %s.",
			text.Quote(r.Tested), app.Count(r.Products, "product"), app.Count(int(min(r.Sales, math.MaxInt32)), "sale"))}
	}
	if !r.Authority.IsZero() {
		entry.Details = []app.SheetDetail{{Label: "owner", Text: r.Authority.String()}}
	}
	var problems, remedies, notes app.SheetCell
	for _, p := range slices.Concat(r.Problems, r.Untested) {
		problems = append(problems, fmt.Sprintf("%s: %s", p.Check, p.Detail))
		remedies = append(remedies, fmt.Sprintf("%s: %s", p.Check, p.Remedy))
		entry.Reasons = append(entry.Reasons, app.Sentence(p.Detail))
		entry.Details = append(entry.Details, app.SheetDetail{Label: "remedy for " + string(p.Check), Text: p.Remedy})
	}
	for _, note := range r.Notes {
		notes = append(notes, fmt.Sprintf("%s: %s", note.Check, note.Detail))
		if note.Check == doctor.CheckShared {
			entry.Remarks = append(entry.Remarks, app.Sentence(note.Detail))
		} else {
			entry.Details = append(entry.Details, app.SheetDetail{Label: "note", Text: note.Detail})
		}
	}
	products, sales, _ := storeFigures(r)
	entry.Cells = []app.SheetCell{
		{r.Store}, {word}, {string(network)}, {products}, {sales}, {r.Tested},
		problems, slices.Compact(remedies), {r.Student}, notes,
	}
	return entry
}
