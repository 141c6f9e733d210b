package audit

import (
	"cmp"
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
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

const minRefusals = 4

// A handinRow is what the self-check reads of a report's case.
type handinRow struct {
	Source  receipt.Source
	Case    string
	Match   bool
	Outcome struct {
		Kind    buyer.Kind
		Refusal struct{ Field pin.Field }
		Receipt struct{ Signature string }
	}
}

// readReport returns a report's rows in the order of the class's cases, or why
// the self-check would reject it.
func readReport(dir, name string, source receipt.Source) ([]handinRow, error) {
	var all, rows []handinRow
	data, err := disk.ReadText(filepath.Join(dir, name), maxHandinBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no %s", name)
	} else if err != nil || json.Unmarshal(data, &all) != nil {
		return nil, fmt.Errorf("%s cannot be read as a report", name)
	}
	var failed []string
	for _, card := range cards.ClassCases() {
		i := slices.IndexFunc(all, func(r handinRow) bool { return r.Case == card.Name })
		switch {
		case i < 0:
			return nil, fmt.Errorf("%s lacks the case %s", name, card.Name)
		case all[i].Source != source:
			return nil, fmt.Errorf("%s has the source %s, not %q", name, text.Quote(string(all[i].Source)), source)
		case !all[i].Match:
			failed = append(failed, card.Name)
		}
		rows = append(rows, all[i])
	}
	if failed != nil {
		return nil, fmt.Errorf("%s has no match for %s", name, strings.Join(failed, ", "))
	}
	return rows, nil
}

// Passes reports whether dir has that report, with all six cases matched.
func Passes(dir, name string, source receipt.Source) bool {
	_, err := readReport(dir, name, source)
	return err == nil
}

// HandinCounts are a hand-in's files from a public cluster.
type HandinCounts struct {
	Intents  int `json:"intents"`
	Receipts int `json:"receipts"`
	Refusals int `json:"refusals"`
}

// HandinRemedies are the commands that mend a hand-in, each in backticks.
type HandinRemedies struct{ Smoke, Cards string }

// CheckHandin reads a hand-in as the class's self-check does, whoever wrote its files.
func CheckHandin(dir string, remedy HandinRemedies) (counts HandinCounts, gaps []HandinGap) {
	live, err := readReport(dir, LiveReport, receipt.Devnet)
	if err != nil {
		gaps = append(gaps, HandinGap{err.Error(), "run " + remedy.Smoke})
	}
	recorded, err := readReport(dir, RecordedReport, receipt.Recorded)
	if err != nil {
		gaps = append(gaps, HandinGap{err.Error(), "name the class's six recorded cases with --recordings FOLDER; its template has them in " + RecordedCases})
	}
	for i, r := range live {
		if recorded != nil && (r.Outcome.Kind != recorded[i].Outcome.Kind || r.Outcome.Refusal != recorded[i].Outcome.Refusal) {
			gaps = append(gaps, HandinGap{"the two reports end " + r.Case + " differently", "run " + remedy.Smoke + ", and pass --recordings"})
		}
		if signature := r.Outcome.Receipt.Signature; r.Outcome.Kind == buyer.Landed {
			if name := text.Line(signature[:min(8, len(signature))]) + ".json"; sourceOf(filepath.Join(dir, "receipts", name)) != receipt.Devnet {
				gaps = append(gaps, HandinGap{"there is no devnet receipt " + name + " for " + r.Case, "run " + remedy.Smoke})
			}
		}
	}
	var rehearsed []string
	count := func(folder string) (n int) {
		entries, _ := os.ReadDir(filepath.Join(dir, folder))
		for _, entry := range entries {
			switch source := sourceOf(filepath.Join(dir, folder, entry.Name())); {
			case source.Live():
				n++
			case source != "":
				rehearsed = append(rehearsed, folder+"/"+entry.Name())
			}
		}
		return n
	}
	if counts = (HandinCounts{count("intents"), count("receipts"), count("refusals")}); counts.Refusals < minRefusals {
		gaps = append(gaps, HandinGap{fmt.Sprintf("the class asks for %d live refusals, and there are %d", minRefusals, counts.Refusals), "run " + remedy.Cards})
	}
	if rehearsed != nil {
		gaps = append(gaps, HandinGap{"these files come from a rehearsal: " + Some(rehearsed), "move them out of the hand-in"})
	}
	return counts, gaps
}

// sourceOf returns where an evidence file says that it comes from, or "". The
// template's intents name only their network.
func sourceOf(path string) receipt.Source {
	var file struct{ Source, Network receipt.Source }
	if data, err := disk.ReadText(path, maxHandinBytes); err != nil || json.Unmarshal(data, &file) != nil {
		return ""
	}
	return cmp.Or(file.Source, file.Network)
}

// Some lists the first few names, and counts the rest.
func Some(names []string) string {
	const few = 2
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}
