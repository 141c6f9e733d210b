package purchases

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/internal/cli/app"
)

type buyOptions struct {
	config  buyer.Config
	request buyer.Request
	extras  cards.BuyOptions
	order   string // the file, or "-"
}

func buyCommand(a group) *cobra.Command {
	var o buyOptions
	cmd := &cobra.Command{
		Use:   "buy ASK | --order FILE",
		Short: "Buy what the words ask for, or refuse by naming the field",
		Long: `Buy reads the store from the chain, pins the request, has the transaction
prepared, checks it against the pin, signs, sends and writes a receipt.

An order may list several items and name a table, in English, French, Spanish
or Portuguese. More than one unit needs --preparer local, and then lands whole
or not at all. In place of words, --order takes exact names and counts:

  ` + orderExample + `

Give the request an --id and repeat that on every retry: it pays at most once.

Exit codes: 0 landed or checked, 1 refused, 2 bad usage or a damaged journal,
3 unavailable, 4 pending (run "buyer resume"), 5 failed or expired,
6 landed but not as pinned, 7 awaiting approval.`,
		Example: `  buyer buy "one espresso"
  buyer buy "tip up to 3 USDC" --budget 3 --id tip-42
  buyer buy "two espressos and a bag of beans for table 7" --preparer local --budget 5
  buyer buy --order round.json --preparer local --priority-fee 10000
  buyer buy "one espresso" --card tampered --record tampered.json
  buyer buy "un café" --devnet --store my-cafe --dry-run`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case o.order == "":
				return app.OneArg(`the request in quotes, such as "one espresso"`)(cmd, args)
			case len(args) > 0:
				return errors.New("the order is given twice; give it in words or with --order")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.request.TableSet = cmd.Flags().Changed("table")
			if o.order == "" {
				o.request.Ask = args[0]
			} else if err := a.readOrder(o.order, &o.request); err != nil {
				return err
			}
			return a.buy(cmd.Context(), o)
		},
	}
	a.AddPurchaseFlags(cmd, &o.config)
	a.AddFullFlag(cmd)
	app.AddTableFlag(cmd, &o.request.Table)
	addRetryFlags(cmd, &o.request.ID, &o.request.DryRun)
	f := cmd.Flags()
	f.Func("order", "read exact names and counts from this JSON `file`; - is standard input", func(s string) error {
		o.order = s
		if s == "" {
			return app.ErrEmpty
		}
		return nil
	})
	app.MarkPath(f, "order")
	f.Func("card", "inject a failure: `tampered|stale`; never on mainnet", func(s string) error {
		o.extras.Fault = cards.Fault(strings.TrimSpace(s))
		if o.extras.Fault == "" {
			return app.ErrEmpty
		}
		return nil
	})
	f.StringVar(&o.extras.Record, "record", "", "keep the run in this `file`, for \"buyer replay\"")
	app.MarkPath(f, "record")
	app.Complete(cmd, "card", string(cards.Tampered), string(cards.Stale))
	return cmd
}

func (a group) buy(ctx context.Context, o buyOptions) error {
	defer a.Out.Heartbeat()()
	o.request.Progress = a.Progress()
	outcome, err := a.purchase(ctx, o)
	if err != nil {
		return err
	}
	exit := a.Conclude(outcome, o.config.Out)
	a.suggest(outcome, o)
	return exit
}

func (a group) purchase(ctx context.Context, o buyOptions) (buyer.Outcome, error) {
	if o.extras != (cards.BuyOptions{}) {
		return cards.Buy(ctx, a.Configured(o.config), o.request, o.extras)
	}
	b, err := a.Open(o.config)
	if err != nil {
		return buyer.Outcome{}, err
	}
	return b.Buy(ctx, o.request)
}
