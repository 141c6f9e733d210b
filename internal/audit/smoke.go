package audit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/receipt"
)

const maxReportBytes = 4 << 20

// A row is one case of a smoke report.
type row struct {
	Document // as it is written, to find edits
	claimed  cards.Result
	file     string
	known    bool   // the journal has its record
	rerun    bool   // the journal has a later attempt at the same request
	since    string // how that attempt ended, if otherwise
}

// reports are the smoke reports under audit.
type reports struct {
	files  [][]*row
	byName map[string][]*row // by whatever names a record: its files, or its id
	asks   map[string]bool
	latest map[payment.Asked]string // how each of those requests last ended
}

func readReports(paths []string) (*reports, error) {
	all := &reports{byName: map[string][]*row{}, asks: map[string]bool{}, latest: map[payment.Asked]string{}}
	for _, file := range paths {
		rows, err := readRows(file)
		if err != nil {
			return nil, fmt.Errorf("%s is not a smoke report: %w; "+
				"expected the JSON list that `buyer smoke --report` writes", file, err)
		}
		all.files = append(all.files, rows)
		for _, r := range rows {
			name := baseName(cmp.Or(r.Text("outcome.intent_path"), r.Text("outcome.record_path"), r.Text("outcome.id")))
			all.byName[name], all.asks[r.Text("ask")] = append(all.byName[name], r), true
		}
	}
	return all, nil
}

// baseName also reads the class template's paths: absolute, on Windows with backslashes.
func baseName(file string) string { return path.Base(strings.ReplaceAll(file, `\`, "/")) }

func readRows(file string) (rows []*row, err error) {
	data, err := disk.ReadText(file, maxReportBytes)
	if err != nil {
		return nil, err
	}
	var list []json.RawMessage
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, &list)); ok {
		return nil, fmt.Errorf("at byte %d: %w", syntax.Offset, syntax)
	}
	if len(list) == 0 {
		return nil, errors.New("it holds no list of cases")
	}
	for i, raw := range list {
		f, err := parseDocument(raw)
		switch {
		case err != nil:
			return nil, fmt.Errorf("row %d: %w", i+1, err)
		case f.Text("case") == "" || f.Text("source") == "":
			return nil, fmt.Errorf("row %d lacks a case or a source", i+1)
		case f.Text("outcome.kind") != "" || f["match"] == "true": // else it claims nothing
			r := &row{Document: f, file: file}
			if text.Unmarshal(raw, &r.claimed) != nil {
				r.claimed = cards.Result{} // which matches nothing
			}
			rows = append(rows, r)
		}
	}
	return rows, nil
}

// check compares the rows that name a record with it. Records come newest first.
func (all *reports) check(r payment.State) (findings []Finding) {
	ended := ending(r)
	latest, rerun := all.latest[r.Asked]
	if !rerun && all.asks[r.Asked.Ask] && ended != string(buyer.Checked) {
		all.latest[r.Asked] = ended
	}
	names := []string{r.Key.ID, home.IntentPath(r)}
	if r.Pin == nil && r.Signed == nil && r.End != nil && r.End.Receipt == nil {
		names[1] = home.ResultPath(r)
	}
	var cited []string // the reports that have a row for it
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "" }) {
		for _, row := range all.byName[path.Base(name)] {
			if row.known {
				continue
			}
			if slices.Contains(cited, row.file) {
				findings = append(findings, row.finding(problemEdited, "it repeats the purchase of another row"))
			}
			cited = append(cited, row.file)
			row.known, row.rerun = true, rerun || r.Repeats.Count > 0 // a repeated refusal shares its record
			if latest != ended && ended != string(buyer.Checked) {
				row.since = latest
			}
			for _, f := range row.against(r) {
				findings = append(findings, row.finding(f.Problem, f.Detail))
			}
		}
	}
	return findings
}

func ending(r payment.State) string {
	switch {
	case r.End == nil:
		return string(buyer.Pending)
	case len(r.End.Mismatches) > 0:
		return fmt.Sprintf("%s on %s", r.End.Kind, r.End.Mismatches[0].Field)
	default:
		return string(r.End.Kind)
	}
}

func (row *row) finding(problem Problem, detail string) Finding {
	return Finding{Problem: problem, File: row.file, Detail: fmt.Sprintf("case %s: %s", text.Quote(row.Text("case")), detail)}
}

// finish reports what can be said only once every record has been seen.
func (all *reports) finish(result *Result, class *template) {
	for _, rows := range all.files {
		result.Counts.Rows += len(rows)
		// One repeated request may be a failure card. All of them are a later run.
		superseded := !slices.ContainsFunc(rows, func(r *row) bool { return !r.rerun })
		for _, row := range rows {
			source := receipt.Source(row.Text("source"))
			switch {
			case row.Document["match"] == "true" && !row.matches():
				result.add(row.finding(problemEdited, "it is marked as a match, but its outcome is not the expected one"))
			case superseded && row.since != "":
				result.add(row.finding(problemStale, "a later run ended "+row.since+"; write the report again"))
			case row.known, class.takeRow(result, row):
			case source != receipt.Sandbox && source != receipt.Recorded:
				result.add(row.unknown(source))
			case row.looksLive():
				result.add(row.finding(problemMislabelled,
					fmt.Sprintf("a %s result has a live outcome or an explorer link", source)))
			case source == receipt.Recorded:
				result.skip(Gap{File: row.file, Reason: "it is a replay, which no journal keeps", Command: "buyer replay PATH --report FILE"})
			default:
				result.skip(Gap{File: row.file, Reason: "it ran on the sandbox of another home, or on one that was thrown away",
					Command: "buyer audit --home DIR FILE"})
			}
		}
	}
}

// looksLive reports whether anything in the row's outcome speaks of a public cluster.
func (row *row) looksLive() bool {
	live := func(path string) bool { return receipt.Source(row.Text(path)).Live() }
	return row.Text("outcome.receipt.explorer") != "" || live("outcome.receipt.source") || live("outcome.source")
}

// unknown describes a row that claims a live run which the journal never saw.
func (row *row) unknown(source receipt.Source) Finding {
	for _, inner := range []string{row.Text("outcome.source"), row.Text("outcome.receipt.source")} {
		if inner != "" && !receipt.Source(inner).Live() {
			return row.finding(problemMislabelled,
				fmt.Sprintf("it is marked %s, but its outcome says %s", text.Quote(string(source)), text.Quote(inner)))
		}
	}
	return row.finding(problemUnknown,
		fmt.Sprintf("it is marked %s, and the journal has no such purchase", text.Quote(string(source))))
}

// An expectedRow is a report's row as the journal recomputes it.
type expectedRow struct {
	Source  receipt.Source `json:"source"`
	Ask     string         `json:"ask"`
	Outcome buyer.Outcome  `json:"outcome"`
}

// isFact reports whether a field says what happened. The other fields are sentences, which another version may change.
func isFact(path string) bool {
	rest, inOutcome := strings.CutPrefix(path, "outcome.")
	field, _, _ := strings.Cut(rest, ".")
	facts := []string{"id", "source", "network", "at", "ask", "kind", "pin", "refusal", "signed", "sent", "signature", "receipt"}
	return !inOutcome || slices.Contains(facts, field) && rest != "refusal.remedy"
}

func (row *row) against(r payment.State) []Finding {
	truth := expectedRow{r.Source, r.Asked.Ask, buyer.OutcomeOf(payment.Result{State: r})}
	if said := row.Text("outcome.kind"); said == string(buyer.Pending) && truth.Outcome.Kind != buyer.Pending {
		return finding(problemStale, "it says pending, and the purchase has since ended %s", ending(r))
	}
	want, err := documentOf(truth)
	if err != nil {
		return finding(problemBooks, "its row cannot be derived: %v", err)
	}
	changed := slices.DeleteFunc(compare(want, row.Document, rowFields), func(c change) bool { return c.want == "" || !isFact(c.path) })
	if file, own := row.Text("outcome.record_path"), home.ResultPath(r); file != "" && baseName(file) != baseName(own) {
		changed = append(changed, change{"outcome.record_path", own, file})
	}
	// A later date would pass an old run off as today's.
	if at, _ := time.Parse(time.RFC3339, row.Text("at")); r.End != nil && at.After(r.End.At.Add(time.Minute)) {
		changed = append(changed, change{"at", want["outcome.at"], row.Document["at"]})
	}
	return judge(r, changed)
}

// matches reports whether the outcome is the one that the row expects.
func (row *row) matches() bool {
	r := row.claimed
	if r.Outcome == nil || len(r.Findings) > 0 {
		return false
	}
	return cards.Card{Expected: r.Expected}.Judge(*r.Outcome).Match && fitsClass(r)
}

// fitsClass holds a row that is named as a class case to that case, since the
// row's own expectation can be edited to suit its outcome.
func fitsClass(r cards.Result) bool {
	cases := cards.ClassCases()
	i := slices.IndexFunc(cases, func(c cards.Card) bool { return c.Name == r.Case })
	if i < 0 {
		return true
	}
	want, o := cases[i].Expected, r.Outcome
	bought := want.Outcome == buyer.Landed && (o.Kind == buyer.Landed || o.Kind == buyer.Checked)
	refused := o.Refusal != nil && slices.Contains(want.Field, o.Refusal.Field)
	return r.Ask == cases[i].Ask && (bought || refused)
}
