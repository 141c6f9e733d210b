package purchases

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

func logCommand(a group) *cobra.Command {
	var (
		limit  uint32
		asCSV  bool
		period journal.Period
	)
	cmd := &cobra.Command{
		Use:   "log",
		Short: "List recent purchases, and what is spent, reserved and left",
		Long: `Log lists the journal's latest attempts on every network, newest first, and
then the chosen network's totals for the last 24 hours.

Identical refusals, dry runs and calls for approval within an hour share one line,
which counts them. Of free answers and early outages, the latest 10,000 are kept.

With --csv it prints every attempt instead, for the books: on devnet or mainnet,
only that network's. Names are kept from running as a spreadsheet's formulas,
and an amount is empty while it is unknown.`,
		Example: "  buyer log\n  buyer log --devnet --limit 100 --json\n  " +
			"buyer log --mainnet --csv --since 2026-11 --until 2026-11 > november.csv",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case !asCSV:
				return a.listPurchases(period, int(limit))
			case a.Out.JSON:
				return errors.New("pass only one of --csv and --json")
			case cmd.Flags().Changed("limit"):
				return a.writeBooks(cmd.Context(), period, int(limit))
			default:
				return a.writeBooks(cmd.Context(), period, math.MaxInt)
			}
		},
	}
	cmd.Flags().Uint32VarP(&limit, "limit", "n", 20, "how many attempts to list")
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV, of all attempts unless you pass --limit")
	app.AddSinceFlag(cmd, &period)
	app.AddUntilFlag(cmd, &period)
	return cmd
}

func (a group) listPurchases(period journal.Period, limit int) error {
	b, err := a.Open(buyer.Config{})
	if err != nil {
		return err
	}
	purchases, err := b.LogBetween(period.Since, period.Before, limit)
	if err != nil {
		return err
	}
	spending, err := b.Spending()
	if err != nil {
		return err
	}
	width := 0
	for _, o := range purchases {
		width = max(width, len(o.Name()))
	}
	for _, o := range purchases {
		a.printRow(o, width)
	}
	switch {
	case !period.IsAll() && len(purchases) == limit:
		a.Out.Linef("These are the latest %d attempts %s; --limit lists more.", limit, app.DescribePeriod(period))
	case !period.IsAll():
		a.Out.Linef("Attempts %s: %d.", app.DescribePeriod(period), len(purchases))
	case len(purchases) == 0:
		a.Out.Linef(`No purchases yet. Try: buyer buy "one espresso"`)
	}
	a.Out.Linef("")
	for _, s := range spending {
		left := "no daily total"
		if s.LeftRaw != nil {
			left = fmt.Sprintf("left %d of %d", *s.LeftRaw, *s.DailyRaw)
		}
		a.Out.Prosef(app.Plain, "%s, mint %s, last 24 hours: spent %d, reserved %d, %s",
			s.Network, s.Mint, s.SpentRaw, s.ReservedRaw, left)
	}
	settings := a.Remedies()
	frozen, err := policy.Frozen(settings.Home)
	if err != nil {
		return err
	}
	if frozen {
		a.Out.Prosef(app.Warn, "Frozen: no payment is signed until `%s`.", settings.HomeCommand("unfreeze"))
	}
	return app.Document(a.Out, struct {
		Purchases []buyer.Outcome  `json:"purchases"`
		Spending  []buyer.Spending `json:"spending"`
		Frozen    bool             `json:"frozen"`
	}{purchases, spending, frozen})
}

// printRow prints a purchase on one line, with its name padded to width.
func (a group) printRow(o buyer.Outcome, width int) {
	result := o.Label()
	switch {
	case a.Approved(o):
		result = "approved, not yet paid"
	case o.Refusal != nil:
		result += " on " + string(o.Refusal.Field)
	case o.Receipt != nil:
		result += fmt.Sprintf(", %d (%s)", o.PaidRaw(), pin.Tokens(o.PaidRaw(), o.Receipt.Decimals))
	}
	if o.Repeats > 0 {
		result += fmt.Sprintf(", %d times", o.Repeats+1)
	}
	at := o.At.Local().Format(time.DateTime)
	a.Out.Prosef(app.ToneOf(o), "%s  %-*s  %-8s  %-25s  %s", at, width, o.Name(), o.Source, result, text.Quote(o.Ask))
}
