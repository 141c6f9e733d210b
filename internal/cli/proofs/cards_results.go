package proofs

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/home"
)

// addResultFlags gives a command --report, --out and --full.
func (a group) addResultFlags(cmd *cobra.Command, report, out *string, defaultOut string) {
	app.MovesMoney(cmd)
	a.AddFullFlag(cmd)
	cmd.Flags().StringVar(report, "report", "", "write the class's smoke-report.json to this `file`, or JUnit if it ends in .xml")
	cmd.Flags().StringVar(out, "out", "", "`folder` for intents, receipts and refusals (default: "+defaultOut+")")
	_ = cmd.MarkFlagDirname("out")
	// A run can spend a token, so a report with nowhere to go stops it first.
	cmd.PreRunE = func(*cobra.Command, []string) error {
		_, err := earlierReport(*report)
		return err
	}
}

// A played is a finished run of cards.
type played struct {
	title   string
	keepAs  home.ScoreName // "" unless the run was whole: a part must not pass for the deck on the page
	report  string
	results []cards.Result
}

// score prints the count, keeps it for `buyer report`, writes the report if
// one is named, and returns the exit code.
func (a group) score(p played) error {
	s := home.Score{Name: p.keepAs, Store: a.Flags.Store, Source: p.results[0].Source, At: p.results[0].At.Time}
	for _, r := range p.results {
		row := home.ScoreRow{Case: r.Case, Ask: r.Ask, Expected: r.Expected.String(), Match: r.Match, Skipped: r.Skipped}
		if row.Got = strings.Join(append([]string{r.Got}, r.Findings...), "; "); r.Cost != "" {
			row.Ask = r.Why // every hostile card asks for much the same
		}
		s.Rows = append(s.Rows, row)
	}
	n, tone, verdict, aside := s.Tally(), app.Good, error(nil), ""
	if n.Skipped > 0 {
		aside = fmt.Sprintf("; %d skipped", n.Skipped)
	}
	if n.Failed() {
		tone, verdict = app.Bad, app.ExitNo
	}
	if a.Full || a.Out.Rows() < app.ScreenRows-4 {
		a.Out.Linef("")
	}
	a.Out.Tonef(tone, "%s: %d of %d on %s%s.", p.title, n.Passed, n.Ran, s.Source.Place(), aside)
	if p.keepAs == home.HostileScore {
		a.Out.Prosef(app.Warn, "Not stopped, so not in the deck: a re-price while Gecko's bytes are on their way. It ends as a mismatch; --preparer local prevents it.")
	}
	if p.keepAs != "" {
		settings, err := a.Settings()
		if err == nil {
			err = home.SaveScore(settings.Home, s)
		}
		if err != nil {
			a.Out.Notef("warning: the score is not saved for `buyer report`: %v", err)
		}
	}
	if p.report != "" {
		if err := a.writeReport(p); err != nil {
			return fmt.Errorf("write the report: %w; the run itself stands, and `buyer log` lists what it bought", err)
		}
	}
	return cmp.Or(app.Document(a.Out, p.results), verdict)
}
