package proofs

// This file puts verify's results into words, for the page and the CSV file.

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pinbuy/pinbuy/internal/audit"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

var verdictMeanings = map[audit.Verdict]string{
	audit.Contradicted: "A receipt disagrees with the chain.",
	audit.NotFound:     "A receipt's transaction is not on the chain.",
	audit.Duplicate:    "Another folder has the same receipt.",
	audit.Empty:        "No receipt was handed in.",
	audit.Unknown:      "Something could not be checked.",
	audit.Genuine:      "The chain confirms every receipt.",
}

// countedVerdicts each have a column of counts in the CSV file.
var countedVerdicts = []audit.Verdict{audit.Contradicted, audit.NotFound, audit.Duplicate, audit.Unknown, audit.Genuine}

func folderSheet(folders []*audit.Folder, network pin.Network, notes []string) app.Sheet {
	source := receipt.Source(network)
	sheet := app.Sheet{
		Title: fmt.Sprintf("Receipts of %s on %s", app.Count(len(folders), "folder"), source.Place()), Source: source,
		Notes: notes, Columns: []string{"folder", "verdict", "network"},
	}
	for _, v := range countedVerdicts {
		sheet.Columns = append(sheet.Columns, string(v))
	}
	sheet.Columns = append(sheet.Columns, "stores", "buyers", "details", "findings")
	for _, f := range folders {
		sheet.Entries = append(sheet.Entries, folderEntry(f, source))
	}
	for _, v := range slices.Backward(audit.Verdicts) {
		sheet.Tally(string(v), verdictMeanings[v], toneOf(v))
	}
	sheet.TallyRemarks("with findings", "Facts to ask about. They change no verdict.")
	return sheet
}

func folderEntry(f *audit.Folder, source receipt.Source) app.SheetEntry {
	entry := app.SheetEntry{
		Name: f.Name, Store: f.Store, Verdict: string(f.Verdict), Tone: toneOf(f.Verdict),
		Reasons: reasons(f), Cells: folderCells(f, source),
		Details: []app.SheetDetail{{Label: "folder", Text: f.Path}},
	}
	for _, finding := range f.Findings {
		if finding.Kind != audit.NothingHandedIn { // which the verdict says
			entry.Remarks = append(entry.Remarks, app.Sentence(finding.Detail))
		}
	}
	for _, wallet := range f.Wallets() {
		entry.Details = append(entry.Details, app.SheetDetail{Label: "wallet", Text: wallet.String()})
	}
	for _, r := range f.Results {
		if r.Verdict == audit.Empty {
			continue
		}
		about := []string{string(r.Verdict)}
		detail := app.SheetDetail{Label: cmp.Or(fileIn(f, r), "result")}
		if p := r.Payment; p != nil {
			about = append(about, fmt.Sprintf("%s, %s raw, slot %d", p.Summary(), p.StoreDeltaRaw, p.Slot))
			if signature, err := text.Signature(r.Signature); err == nil {
				detail.Link = source.Explorer(signature)
			}
		}
		detail.Text = strings.Join(append(about, r.Explain()...), "; ")
		entry.Details = append(entry.Details, detail)
	}
	return entry
}

// reasons says in a few sentences why a folder has its verdict.
func reasons(f *audit.Folder) []string {
	const most = 3
	if f.Verdict == audit.Empty {
		return []string{verdictMeanings[audit.Empty]}
	}
	var lines []string
	var sellers []string // one for each genuine purchase
	for _, r := range f.Distinct() {
		if r.Verdict != audit.Genuine {
			lines = append(lines, strings.TrimPrefix(fileIn(f, r)+": "+app.Sentence(reason(r)), ": "))
		} else {
			sellers = append(sellers, text.Quote(cmp.Or(r.Payment.Store, r.Payment.Payee.String())))
		}
	}
	if len(lines) > most {
		lines = append(lines[:most-1], fmt.Sprintf("%d more are listed inside.", len(lines)-most+1))
	}
	if len(sellers) == 0 {
		return lines
	}
	noun := "purchase"
	if len(lines) > 0 {
		noun = "other purchase"
	}
	purchases := app.Count(len(sellers), noun)
	slices.Sort(sellers)
	return append(lines, fmt.Sprintf("The chain confirms %s, from %s.", purchases, audit.Some(slices.Compact(sellers))))
}

// reason returns the first thing that is wrong with a receipt.
func reason(r audit.ReceiptResult) string {
	if len(r.Mismatches) == 0 {
		return r.Reason
	}
	m := r.Mismatches[0]
	line := cmp.Or(m.Note, fmt.Sprintf("its %s is %s, but the chain has %s", m.Field, m.Asked, m.Found))
	switch more := len(r.Mismatches) - 1; more {
	case 0:
		return line
	case 1:
		return line + "; 1 more field differs"
	default:
		return fmt.Sprintf("%s; %d more fields differ", line, more)
	}
}

func folderCells(f *audit.Folder, source receipt.Source) []app.SheetCell {
	cells := []app.SheetCell{{f.Path}, {string(f.Verdict)}, {string(source)}}
	for _, v := range countedVerdicts {
		cells = append(cells, app.SheetCell{strconv.Itoa(audit.VerdictCount(f.Distinct(), v))})
	}
	var stores, buyers, findings app.SheetCell
	for _, r := range f.Results {
		if p := r.Payment; p != nil {
			stores = append(stores, cmp.Or(p.Store, p.Payee.String()))
			buyers = append(buyers, p.Buyer.String())
		}
	}
	slices.Sort(stores)
	slices.Sort(buyers)
	for _, finding := range f.Findings {
		findings = append(findings, fmt.Sprintf("%s: %s", finding.Kind, finding.Detail))
	}
	return append(cells, slices.Compact(stores), slices.Compact(buyers), details(f, false), findings)
}
