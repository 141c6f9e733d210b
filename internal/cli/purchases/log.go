package purchases

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

func logCommand(a group) *cobra.Command {
	var (
		limit uint32
		asCSV bool
	)
	cmd := &cobra.Command{
		Use:     "log",
		GroupID: app.GroupBuy,
		Short:   "List recent purchases, and what is spent, reserved and left",
		Long: `Log lists the journal's latest attempts on every network, newest first, and
then the chosen network's totals for the last 24 hours.

With --csv it prints every attempt instead, for the books. Names are kept from
running as a spreadsheet's formulas, and an amount is empty while it is unknown.`,
		Example: "  buyer log\n  buyer log --devnet --limit 100 --json\n  buyer log --csv > books.csv",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case !asCSV:
				return a.listPurchases(int(limit))
			case a.Out.JSON:
				return errors.New("pass only one of --csv and --json")
			case cmd.Flags().Changed("limit"):
				return a.writeBooks(cmd.Context(), int(limit))
			default:
				return a.writeBooks(cmd.Context(), math.MaxInt)
			}
		},
	}
	cmd.Flags().Uint32VarP(&limit, "limit", "n", 20, "how many attempts to list")
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV, of all attempts unless you pass --limit")
	return cmd
}

func (a group) listPurchases(limit int) error {
	b, err := a.Open(buyer.Config{})
	if err != nil {
		return err
	}
	purchases, err := b.Log(limit)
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
	if len(purchases) == 0 {
		a.Out.Linef(`No purchases yet. Try: buyer buy "one espresso"`)
	}
	a.Out.Linef("")
	for _, s := range spending {
		left := "no daily total"
		if s.LeftRaw != nil {
			left = fmt.Sprintf("left %d of %d", *s.LeftRaw, *s.DailyRaw)
		}
		a.Out.Prosef(app.Plain, "%s, mint %s, last 24 hours: spent %d, reserved %d, %s", s.Network, s.Mint, s.SpentRaw, s.ReservedRaw, left)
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
	at := o.At.Local().Format(time.DateTime)
	a.Out.Prosef(app.ToneOf(o), "%s  %-*s  %-8s  %-25s  %s", at, width, o.Name(), o.Source, result, text.Quote(o.Ask))
}
