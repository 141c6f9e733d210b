package purchases

import (
	"context"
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
}

func buyCommand(a group) *cobra.Command {
	var o buyOptions
	cmd := &cobra.Command{
		Use:     "buy ASK",
		GroupID: app.GroupBuy,
		Short:   "Buy what the words ask for, or refuse by naming the field",
		Long: `Buy reads the store from the chain, pins the request, has the transaction
prepared, checks it against the pin, signs, sends and writes a receipt.

Give the request an --id and repeat that on every retry: it pays at most once.

Exit codes: 0 landed or checked, 1 refused, 2 bad usage or a damaged journal,
3 unavailable, 4 pending (run "buyer resume"), 5 failed or expired,
6 landed but not as pinned, 7 awaiting approval.`,
		Example: `  buyer buy "one espresso"
  buyer buy "tip up to 3 USDC" --budget 3 --id tip-42
  buyer buy "two espressos" --preparer local
  buyer buy "one espresso" --card tampered --record tampered.json
  buyer buy "un café" --devnet --store my-cafe --dry-run`,
		Args:              app.OneArg(`the request in quotes, such as "one espresso"`),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.request.Ask = args[0]
			return a.buy(cmd.Context(), o)
		},
	}
	a.AddPurchaseFlags(cmd, &o.config)
	a.AddFullFlag(cmd)
	app.AddTableFlag(cmd, &o.request.Table)
	addRetryFlags(cmd, &o.request.ID, &o.request.DryRun)
	f := cmd.Flags()
	f.Func("card", "inject a failure: `tampered|stale`; never on mainnet", func(s string) error {
		if o.extras.Fault = cards.Fault(strings.TrimSpace(s)); o.extras.Fault == "" {
			return app.ErrEmpty
		}
		return nil
	})
	f.StringVar(&o.extras.Record, "record", "", "keep the run in this `file`, for \"buyer replay\"")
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
	return a.Conclude(outcome, o.config.Out)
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
