package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/scores"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/internal/ui"
)

// addResultFlags gives a command --report and --out.
func addResultFlags(cmd *cobra.Command, report, out *string, defaultOut string) {
	cmd.Flags().StringVar(report, "report", "", "write the class's smoke-report.json to this `file`, or JUnit if it ends in .xml")
	cmd.Flags().StringVar(out, "out", "", "`folder` for intents, receipts and refusals (default: "+defaultOut+")")
	_ = cmd.MarkFlagDirname("out")
	// A run can spend a token, so a report with nowhere to go stops it first.
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if info, err := os.Stat(*report); err == nil && !info.Mode().IsRegular() || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("the report cannot be written to %s; give --report a file's path", text.Quote(*report))
		}
		return nil
	}
}

func (a *app) runner(c buyer.Config) cards.Runner {
	return cards.Runner{Config: a.configured(c), OnResult: a.printResult, OnNote: a.printNote}
}

func (a *app) printResult(r cards.Result) {
	tone, tag := ui.Bad, "FAIL"
	switch {
	case r.Skipped:
		a.out.Stepf(ui.Warn, "skip", "%-11s %s", r.Case, r.Got)
		return
	case r.Match:
		tone, tag = ui.Good, "ok"
	}
	if r.Cost != "" {
		a.out.Stepf(tone, tag, "%s", r.Case)
		a.out.Linef("       tried:    %s", r.Why)
		a.out.Linef("       at stake: %s", r.Cost)
		a.out.Linef("       ended:    %s", r.Got)
	} else {
		a.out.Stepf(tone, tag, "%-11s %s", r.Case, text.Quote(r.Ask))
		a.out.Linef("       %s", r.Got)
	}
	if o := r.Outcome; o != nil && r.Cost == "" {
		// A price's refusal has two numbers; only its note shows the product's name.
		if o.Refusal != nil && o.Kind == buyer.Refused {
			a.out.Tonef(ui.Faint, "       %s", o.Refusal.Note)
		}
		if o.Receipt != nil && o.Receipt.Explorer != "" {
			a.out.Linef("       %s", o.Receipt.Explorer)
		}
		if o.Kind == buyer.Pending {
			a.out.Tonef(ui.Warn, "       it may still land; run `buyer resume%s`", a.sameFlags(o.Network))
		}
	}
	for _, finding := range r.Findings {
		a.out.Tonef(ui.Bad, "       %s", finding)
	}
	if r.Proof != "" {
		a.out.Tonef(ui.Faint, "       proof:    %s", r.Proof)
	}
}

// score ends a run of the smoke test or of a deck, and keeps its score for `buyer report`.
func (a *app) score(name, report string, results []cards.Result) error {
	s := scores.Score{Name: name, Source: results[0].Source, At: results[0].At.Time}
	for _, r := range results {
		got := strings.Join(append([]string{r.Got}, r.Findings...), "; ")
		s.Rows = append(s.Rows, scores.Row{Case: r.Case, Ask: r.Ask, Expected: r.Expected.String(), Got: got, Match: r.Match, Skipped: r.Skipped})
	}
	settings, err := a.settings()
	if err == nil {
		err = scores.Save(settings.Home, s)
	}
	if err != nil {
		a.out.Notef("warning: the score is not saved for `buyer report`: %v", err)
	}
	return a.tally(name, report, results)
}

// tally prints the count, writes the report if one is named, and returns the exit code.
func (a *app) tally(name, report string, results []cards.Result) error {
	var matched, skipped int
	for _, r := range results {
		if r.Match {
			matched++
		} else if r.Skipped {
			skipped++
		}
	}
	tone, verdict, aside := ui.Good, error(nil), ""
	if matched+skipped < len(results) {
		tone, verdict = ui.Bad, exitNo
	}
	if skipped > 0 {
		aside = fmt.Sprintf("; %d skipped", skipped)
	}
	a.out.Linef("")
	a.out.Tonef(tone, "%s: %d of %d on %s%s.", name, matched, len(results)-skipped, where(results[0].Source), aside)
	if report != "" {
		if err := writeResults(name, report, results); err != nil {
			return fmt.Errorf("write the report: %w; name another file with --report", err)
		}
		a.out.Tonef(ui.Faint, "Report: %s", report)
	}
	return cmp.Or(ui.Document(a.out, results), verdict)
}

func writeResults(name, path string, results []cards.Result) error {
	data, err := text.JSON(results)
	if strings.EqualFold(filepath.Ext(path), ".xml") {
		data, err = cards.JUnit(name, results)
	}
	if err != nil {
		return err
	}
	return disk.Write(path, data, 0o644)
}
