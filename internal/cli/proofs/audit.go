package proofs

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/audit"
	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

func auditCommand(a group) *cobra.Command {
	var o audit.Options
	var period journal.Period
	cmd := &cobra.Command{
		Use:    "audit [SMOKE-REPORT...]",
		PreRun: app.ExpandPathArgs,
		Short:  "Check the journal against the chain, and the evidence files against the journal",
		Long: `Audit writes each receipt again from its pin, its signed bytes and the chain,
and confirms that no failed, expired or abandoned purchase landed. It names each
evidence file or row of a smoke report that is edited, missing, unknown to the
journal, stale, or presented as live when it is not. Line endings, a byte order
mark and indentation are no edit. It needs no key and changes nothing.
A missing file is written again by "buyer resume".

The class template's files are in no journal. Its receipts are compared with the
chain, as "buyer verify" does.

A purchase that is pending, of another network or older than the node's history
is listed as not checked, with the command that would check it.

Exit codes: 0 everything that could be checked holds, 1 something does not or
the node did not answer, 2 bad usage or a damaged journal.`,
		Example: `  buyer audit
  buyer audit --devnet --out . smoke-report.json
  buyer audit --mainnet --since 48h --json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Reports, o.Since = args, period.Since
			if len(args) > 0 && !period.IsAll() {
				return errors.New("a smoke report is checked against the whole journal; leave out --since or the report")
			}
			return a.audit(cmd.Context(), o)
		},
	}
	cmd.Flags().StringVar(&o.Copy, "out", "", "also check the copies of evidence files in this `folder`")
	app.MarkPath(cmd.Flags(), "out")
	_ = cmd.MarkFlagDirname("out")
	app.AddSinceFlag(cmd, &period)
	return cmd
}

func (a group) audit(ctx context.Context, o audit.Options) error {
	opened, err := a.Home()
	if err != nil {
		return err
	}
	o.Settings = opened.Settings
	dial := func(ctx context.Context) (*chain.Client, error) { return dialExisting(ctx, opened) }
	o.Dial = func(ctx context.Context) (audit.Node, error) {
		if s := o.Settings; s.Network != pin.Sandbox || s.RPC != "" {
			a.Out.Notef("asking the %s node, one purchase at a time", s.Network)
		}
		node, err := dial(ctx)
		return audit.NodeOf(node), err
	}
	o.Template = audit.ReceiptChecker{Network: o.Settings.Network, Dial: dial, Progress: a.Counting("receipts of the template")}
	o.Surveyed, o.Progress = a.Tally("looked through", "records"), a.Counting("records")
	if !o.Since.IsZero() {
		a.Out.Notef("Auditing only the attempts %s.", app.DescribePeriod(journal.Period{Since: o.Since}))
	}
	result, err := audit.Run(ctx, o)
	if err != nil {
		return err
	}
	a.printAudit(result, receipt.Source(o.Settings.Network))
	if err := app.Document(a.Out, result); err != nil || result.Holds {
		return err
	}
	return app.ExitNo
}

func (a group) printAudit(result audit.Result, asked receipt.Source) {
	n := result.Counts
	for _, f := range result.Findings {
		a.Out.Stepf(app.Bad, "NO", "%s: %s", f.Problem, cmp.Or(f.File, f.ID, "a payment from this wallet"))
		a.Out.Linef("       %s", f.Detail)
	}
	for _, debit := range result.OtherDebits {
		if !debit.Tagged {
			a.Out.Stepf(app.Warn, "--", "spent elsewhere on %s: %d raw of mint %s", debit.At.Format(time.DateOnly), debit.AmountRaw, debit.Mint)
			a.Out.Linef("       %s", debit.Signature)
		}
	}
	a.printGaps(result.Unchecked)
	if max(n.Findings, n.Unchecked, n.OtherDebits) > audit.MaxListed {
		a.Out.Linef("Each list stops at %d; the counts below cover everything.", audit.MaxListed)
	}
	a.Out.Linef("Records: %d. Signed: %d, confirmed by %s: %d. Files: %d. Report rows: %d.", n.Records, n.Signed, asked.Place(), n.Confirmed, n.Files, n.Rows)
	if n.Template > 0 {
		a.Out.Linef("The template's receipts that the chain bears out: %d.", n.Template)
	}
	switch {
	case n.Findings > 0:
		a.Out.Tonef(app.Bad, "The audit fails. Findings: %d. Not checked: %d.", n.Findings, n.Unchecked)
	case !result.Holds:
		a.Out.Tonef(app.Bad, "The audit is incomplete: the node could not be used. Not checked: %d.", n.Unchecked)
	case n.Unchecked > 0:
		a.Out.Tonef(app.Warn, "What was checked holds. Not checked: %d.", n.Unchecked)
	case n.Records+n.Files+n.Rows == 0:
		a.Out.Linef(`Nothing to audit yet. Try: buyer buy "one espresso"`)
	default:
		a.Out.Tonef(app.Good, "Everything holds.")
	}
}

// printGaps prints each reason once, with the first purchases or files that it covers.
func (a group) printGaps(gaps []audit.Gap) {
	const shown = 8
	var order []audit.Gap
	ids := map[audit.Gap][]string{}
	for _, gap := range gaps {
		id := cmp.Or(gap.File, gap.ID)
		gap.ID, gap.File = "", ""
		if ids[gap] == nil {
			order = append(order, gap)
		}
		ids[gap] = append(ids[gap], id)
	}
	for _, gap := range order {
		names := slices.Compact(ids[gap])
		if len(names) > shown {
			names = append(names[:shown], "and more (see --json)")
		}
		a.Out.Stepf(app.Warn, "--", "not checked against the chain: %s", strings.Join(names, ", "))
		a.Out.Linef("       %s; run `%s`", gap.Reason, gap.Command)
	}
}
