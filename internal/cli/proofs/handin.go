package proofs

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/internal/audit"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

func handinCommand(a group) *cobra.Command {
	var out, recordings string
	cmd := &cobra.Command{
		Use:     "handin",
		Aliases: []string{"hand-in"},
		Short:   "Write the class's hand-in from the journal, and say what is missing",
		Long: `Handin writes intents/, receipts/, refusals/ and smoke-report.json from the
journal's devnet purchases, and smoke-report.recorded.json by replaying the
class's recorded cases. Then it reads the folder by the class's rules, and names
what is missing, such as the four pages that only you can write: deploy.md,
ISSUES.md, EVAL_REPORT.md and DEFENCE.md. It needs no key or network, and spends
nothing.

Rehearsals are left out, and mainnet purchases too unless you pass --mainnet. It
replaces no evidence file, and no passing report with a failing one.

Exit codes: 0 the hand-in is complete, 1 something is missing.`,
		Example: "  buyer handin\n  buyer handin --out ~/my-gecko-buyer --recordings fixtures/cases",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.handIn(cmd.Context(), config.Path(out), config.Path(recordings))
		},
	}
	cmd.Flags().StringVar(&out, "out", ".", "the `folder` to write to, usually your repository")
	app.MarkPath(cmd.Flags(), "out")
	cmd.Flags().StringVar(&recordings, "recordings", "",
		"`folder` of the class's six recorded cases (default: "+audit.RecordedCases+" in --out)")
	app.MarkPath(cmd.Flags(), "recordings")
	_ = errors.Join(cmd.MarkFlagDirname("out"), cmd.MarkFlagDirname("recordings"))
	return cmd
}

func (a group) handIn(ctx context.Context, dir, recordings string) error {
	sources := []receipt.Source{receipt.Devnet}
	if a.Chosen == pin.Sandbox {
		return errors.New("the class takes no sandbox run; drop --sandbox")
	}
	if a.Chosen == pin.Mainnet {
		sources = append(sources, receipt.Mainnet)
	}
	opened, err := a.Home()
	if err != nil {
		return err
	}
	settings := opened.Settings
	attempts, err := audit.HandinAttempts(ctx, opened.Journal, sources...)
	if err != nil {
		return err
	}
	if err := a.writeRecordedReport(ctx, dir, recordings); err != nil {
		return err
	}
	differing, err := audit.WriteHandinEvidence(dir, attempts)
	if err != nil {
		return err
	}
	if err := a.writeLiveReport(dir, attempts); err != nil {
		return err
	}
	command := func(words string) string { return "`" + settings.Command(pin.Devnet, words) + "`" }
	counts, gaps := audit.CheckHandin(dir, audit.HandinRemedies{Smoke: command("smoke"), Cards: command("cards")})
	if differing != nil {
		gaps = append(gaps, audit.HandinGap{
			What: "these files differ from the journal: " + audit.Some(differing), Remedy: "delete them, and they are written anew",
		})
	}
	if slices.ContainsFunc(attempts, func(s payment.State) bool { return s.Phase() == payment.PhaseReleased }) {
		gaps = append(gaps, audit.HandinGap{
			What: "a purchase is still pending, so it has no receipt", Remedy: "run " + command("resume"),
		})
	}
	return a.printHandIn(dir, counts, gaps)
}

func (a group) writeLiveReport(dir string, attempts []payment.State) error {
	b, err := a.Open(buyer.Config{})
	if err != nil {
		return err
	}
	results, err := audit.HandinSmoke(b, attempts)
	if err != nil || len(results) < len(cards.ClassCases()) {
		return err
	}
	return a.replaceReport(dir, audit.LiveReport, results)
}

// writeRecordedReport replays the named recordings, or the usual ones if the report is still needed.
func (a group) writeRecordedReport(ctx context.Context, dir, recordings string) error {
	if recordings == "" && audit.Passes(dir, audit.RecordedReport, receipt.Recorded) {
		return nil
	}
	files, err := recordingsAt(cmp.Or(recordings, filepath.Join(dir, audit.RecordedCases)))
	if recordings == "" && errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var results []cards.Result
	for i, file := range files {
		a.Out.Statusf("replaying %d of %d", i+1, len(files))
		results = append(results, cards.Replay(ctx, file, ""))
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return a.replaceReport(dir, audit.RecordedReport, results)
}

// replaceReport writes one of the hand-in's reports, unless it fails and the one that is there passes.
func (a group) replaceReport(dir, name string, report cards.Report) error {
	passes := len(report) == len(cards.ClassCases()) && report.Passed()
	if !passes && audit.Passes(dir, name, report[0].Source) {
		return nil
	}
	_, err := a.saveReport(report, filepath.Join(dir, name), "smoke")
	return err
}

func (a group) printHandIn(dir string, counts audit.HandinCounts, gaps []audit.HandinGap) error {
	a.Out.Prosef(app.Plain, "%s has %s, %s and %s.", text.Quote(dir),
		app.Count(counts.Intents, "intent"), app.Count(counts.Receipts, "receipt"), app.Count(counts.Refusals, "refusal"))
	for _, gap := range gaps {
		a.Out.Stepf(app.Bad, "NO", "%s", gap.What)
		a.Out.Stepf(app.Plain, "", "fix: %s", gap.Remedy)
	}
	var verdict error
	if len(gaps) > 0 {
		verdict = app.ExitNo
		a.Out.Tonef(app.Bad, "The hand-in is not complete. Mend that, and run this again.")
	} else {
		a.Out.Tonef(app.Good, "The hand-in is complete: 6 of 6 in both reports, and your four pages.")
	}
	err := app.Document(a.Out, struct {
		Dir      string `json:"dir"`
		Complete bool   `json:"complete"`
		audit.HandinCounts
		Missing []audit.HandinGap `json:"missing"`
	}{dir, verdict == nil, counts, append([]audit.HandinGap{}, gaps...)})
	if err != nil {
		return err
	}
	return verdict
}
