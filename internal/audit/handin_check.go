package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

const minRefusals = 4

// HandinCounts are a hand-in's files from a public cluster.
type HandinCounts struct {
	Intents  int `json:"intents"`
	Receipts int `json:"receipts"`
	Refusals int `json:"refusals"` // those that count towards the class's four
	Unfunded int `json:"unfunded"` // refusals that only show a wallet that could not pay
}

// HandinRemedies are the commands that mend a hand-in, each in backticks.
type HandinRemedies struct{ Smoke, Cards string }

// CheckHandin reads a hand-in by the class's rules, whoever wrote its files.
func CheckHandin(dir string, remedy HandinRemedies) (HandinCounts, []HandinGap) {
	gaps := checkReports(dir, remedy)
	counts, rehearsed := countEvidence(dir)
	if counts.Refusals < minRefusals {
		what := fmt.Sprintf("the class asks for %d live refusals, and there are %d", minRefusals, counts.Refusals)
		if counts.Unfunded > 0 {
			what += fmt.Sprintf("; refusals for lack of funds do not count (you have %d)", counts.Unfunded)
		}
		gaps = append(gaps, HandinGap{what, "run " + remedy.Cards})
	}
	if rehearsed != nil {
		gaps = append(gaps, HandinGap{"these files come from a rehearsal: " + Some(rehearsed), "move them out of the hand-in"})
	}
	return counts, append(gaps, unwrittenPages(dir)...)
}

func checkReports(dir string, remedy HandinRemedies) (gaps []HandinGap) {
	live, err := classReport(dir, LiveReport, receipt.Devnet)
	if err != nil {
		gaps = append(gaps, HandinGap{err.Error(), "run " + remedy.Smoke})
	}
	recorded, err := classReport(dir, RecordedReport, receipt.Recorded)
	if err != nil {
		gaps = append(gaps, HandinGap{err.Error(),
			"name the class's six recorded cases with --recordings FOLDER; its template has them in " + RecordedCases})
	}
	for i, r := range live {
		if recorded != nil && !endAlike(*r.Outcome, *recorded[i].Outcome) {
			gaps = append(gaps, HandinGap{"the two reports end " + r.Case + " differently",
				"run " + remedy.Smoke + ", and pass --recordings"})
		}
		if r.Outcome.Kind != buyer.Landed {
			continue
		}
		name := "receipts/"
		if made := r.Outcome.Receipt; made != nil {
			name += made.Signature.String()[:8] + ".json"
		}
		if home.SourceOf(filepath.Join(dir, name)) != receipt.Devnet {
			gaps = append(gaps, HandinGap{"there is no devnet receipt for " + r.Case + " in " + name, "run " + remedy.Smoke})
		}
	}
	return gaps
}

func endAlike(a, b buyer.Outcome) bool {
	if a.Refusal == nil || b.Refusal == nil {
		return a.Kind == b.Kind && a.Refusal == b.Refusal
	}
	return a.Kind == b.Kind && a.Refusal.Field == b.Refusal.Field
}

// classReport returns a report's rows in the order of the class's cases, or why
// the class would reject it.
func classReport(dir, name string, source receipt.Source) (cards.Report, error) {
	all, err := cards.ReadReport(filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no %s", name)
	} else if err != nil {
		return nil, fmt.Errorf("%s cannot be read as a report: %w", name, err)
	}
	var (
		rows   cards.Report
		failed []string
	)
	for _, card := range cards.ClassCases() {
		i := slices.IndexFunc(all, func(r cards.Result) bool { return r.Case == card.Name })
		switch {
		case i < 0:
			return nil, fmt.Errorf("%s lacks the case %s", name, card.Name)
		case all[i].Source != source:
			return nil, fmt.Errorf("%s has the source %s, not %q", name, text.Quote(string(all[i].Source)), source)
		case !all[i].Match || all[i].Outcome == nil:
			failed = append(failed, card.Name)
		}
		rows = append(rows, all[i])
	}
	if failed != nil {
		return nil, fmt.Errorf("%s has no match for %s", name, strings.Join(failed, ", "))
	}
	if rows.DryRun() {
		return nil, fmt.Errorf("%s is of a dry run, which bought nothing", name)
	}
	return rows, nil
}

// Passes reports whether dir has that report, with all six cases matched.
func Passes(dir, name string, source receipt.Source) bool {
	_, err := classReport(dir, name, source)
	return err == nil
}

// countEvidence counts the live files, and lists those of a rehearsal.
func countEvidence(dir string) (counts HandinCounts, rehearsed []string) {
	for _, folder := range home.EvidenceFolders {
		entries, _ := os.ReadDir(filepath.Join(dir, folder))
		for _, entry := range entries {
			path := filepath.Join(dir, folder, entry.Name())
			switch source := home.SourceOf(path); {
			case source == "":
			case !source.Live():
				rehearsed = append(rehearsed, folder+"/"+entry.Name())
			case folder == "intents":
				counts.Intents++
			case folder == "receipts":
				counts.Receipts++
			case unfunded(path):
				counts.Unfunded++
			default:
				counts.Refusals++
			}
		}
	}
	return counts, rehearsed
}

// unfunded reports whether a refusal's file says that the buyer could not try,
// and not that it said no. The class's template files that under Gecko's code
// for a failed simulation.
func unfunded(path string) bool {
	var refusal struct{ Field pin.Field }
	data, err := disk.ReadText(path, maxHandinBytes)
	if err != nil || json.Unmarshal(data, &refusal) != nil {
		return false
	}
	return refusal.Field == pin.FieldFunds || refusal.Field == "gecko:receipt-failed"
}

// Some lists the first few names, and counts the rest.
func Some(names []string) string {
	const few = 2
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}
