package proofs

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/internal/audit"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/receipt"
)

// addResultFlags gives a command --report, --out and --full.
func (a group) addResultFlags(cmd *cobra.Command, report, out *string, defaultOut string) {
	app.MovesMoney(cmd)
	a.AddFullFlag(cmd)
	cmd.Flags().StringVar(report, "report", "",
		"write the class's smoke-report.json to this `file`, or JUnit if it ends in .xml")
	app.MarkPath(cmd.Flags(), "report")
	cmd.Flags().StringVar(out, "out", "", "`folder` for intents, receipts and refusals (default: "+defaultOut+")")
	app.MarkPath(cmd.Flags(), "out")
	_ = cmd.MarkFlagDirname("out")
	// A run can spend a token, so a report with nowhere to go stops it first.
	cmd.PreRunE = func(*cobra.Command, []string) error { return cards.CanSave(*report) }
}

// A played is a finished run of cards.
type played struct {
	title   string
	keepAs  home.ScoreName // "" unless the run was whole: a part must not pass for the deck on the page
	report  string         // the file that --report names
	results cards.Report
}

// score prints the count, keeps it for `buyer report`, writes the report if
// one is named, and returns the exit code.
func (a group) score(p played) error {
	score := p.score(a.Flags.Store)
	a.printScore(p, score)
	if p.keepAs != "" {
		a.keepScore(score)
	}
	if p.report != "" {
		if err := a.writeReport(p); err != nil {
			return fmt.Errorf("write the report: %w; the run itself stands, and `buyer log` lists what it bought", err)
		}
	}
	if err := app.Document(a.Out, p.results); err != nil {
		return err
	}
	if !p.results.Passed() {
		return app.ExitNo
	}
	return nil
}

func (p played) score(store string) home.Score {
	first := p.results[0]
	score := home.Score{Name: p.keepAs, Store: store, Source: first.Source, At: first.At.Time}
	for _, r := range p.results {
		row := home.ScoreRow{Case: r.Case, Ask: r.Ask, Expected: r.Expected.String(), Match: r.Match, Skipped: r.Skipped}
		row.Got = strings.Join(append([]string{r.Got}, r.Findings...), "; ")
		if r.Cost != "" {
			row.Ask = r.Why // every hostile card asks for much the same
		}
		score.Rows = append(score.Rows, row)
	}
	return score
}

func (a group) printScore(p played, score home.Score) {
	if a.Full || a.Out.Rows() < app.ScreenRows-4 && p.results.Passed() {
		a.Out.Linef("")
	}
	n, tone, aside := score.Tally(), app.Good, ""
	if n.Skipped > 0 {
		aside = fmt.Sprintf("; %d skipped", n.Skipped)
	}
	if n.Failed() {
		tone = app.Bad
	} else if !p.results.Passed() {
		tone = app.Warn
	}
	a.Out.Tonef(tone, "%s: %d of %d on %s%s.", p.title, n.Passed, n.Ran, score.Source.Place(), aside)
	for _, r := range p.results {
		if r.Untested() {
			a.Out.Prosef(app.Warn, "Not tested: Gecko's bytes, the signature, the payment and the receipt. "+
				"Gecko prepares nothing for a wallet that cannot pay.")
			a.Out.Prosef(app.Plain, "To test them, %s.", r.Remedy)
		}
	}
}

func (a group) keepScore(score home.Score) {
	settings, err := a.Settings()
	if err == nil {
		err = home.SaveScore(settings.Home, score)
	}
	if err != nil {
		a.Out.Notef("warning: the score is not saved for `buyer report`: %v", err)
	}
}

// writeReport writes a run's report where it was asked for, or beside that.
func (a group) writeReport(p played) error {
	const notForTheClass = `says "sandbox"; the self-check needs` +
		" `buyer replay " + audit.RecordedCases + " --report " + audit.RecordedReport + "`"
	path, err := a.saveReport(p.results, p.report, p.title)
	if err != nil {
		return err
	}
	forTheClass := p.keepAs == home.SmokeScore && !strings.EqualFold(filepath.Ext(path), ".xml")
	switch {
	case !forTheClass || p.results[0].Source != receipt.Sandbox:
		a.Out.Tonef(app.Faint, "Report: %s", path)
	case a.Out.JSON:
		a.Out.Notef("%s %s", path, notForTheClass)
	default:
		a.Out.Prosef(app.Faint, "Report: %s %s", path, notForTheClass)
	}
	return nil
}

func (a group) saveReport(report cards.Report, path, title string) (written string, _ error) {
	written, notes, err := report.Save(path, title)
	for _, note := range notes {
		a.Out.Notef("%s", note)
	}
	return written, err
}
