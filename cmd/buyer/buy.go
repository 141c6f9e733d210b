package main

import (
	"context"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/cards"
)

func init() { commands = append(commands, buyCommand) }

type buyOptions struct {
	config  buyer.Config
	request buyer.Request
	extras  cards.BuyOptions
}

func buyCommand(a *app) *cobra.Command {
	var o buyOptions
	cmd := &cobra.Command{
		Use:     "buy ASK",
		GroupID: groupBuy,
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
		Args:              oneArg(`the request in quotes, such as "one espresso"`),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.request.Ask = args[0]
			return a.buy(cmd.Context(), o)
		},
	}
	a.addPurchaseFlags(cmd, &o.config)
	addTableFlag(cmd, &o.request.Table)
	f := cmd.Flags()
	f.Func("id", "a `key` that names this request, so that a retry cannot pay twice", func(s string) error {
		if o.request.ID = s; s == "" {
			return errEmpty
		}
		return nil
	})
	f.BoolVar(&o.request.DryRun, "dry-run", false, "stop after the check; sign nothing")
	f.Func("card", "inject a failure: `tampered|stale`; never on mainnet", func(s string) error {
		if o.extras.Fault = cards.Fault(strings.TrimSpace(s)); o.extras.Fault == "" {
			return errEmpty
		}
		return nil
	})
	f.StringVar(&o.extras.Record, "record", "", "keep the run in this `file`, for \"buyer replay\"")
	complete(cmd, "card", string(cards.Tampered), string(cards.Stale))
	return cmd
}

func addTableFlag(cmd *cobra.Command, table *uint8) {
	cmd.Flags().Func("table", "the table's `number`, 0 to 255", func(s string) error {
		number, err := wholeNumber(s, 8)
		*table = uint8(number)
		return err
	})
}

func (a *app) buy(ctx context.Context, o buyOptions) error {
	signal.Ignore(syscall.SIGPIPE) // a closed pipe must not stop a payment halfway
	defer a.out.Heartbeat()()
	o.request.Progress = buyer.Progress{OnStep: a.printStep, OnNote: a.printNote}
	outcome, err := a.purchase(ctx, o)
	if err != nil {
		return err
	}
	return a.conclude(outcome, o.config.Out)
}

func (a *app) purchase(ctx context.Context, o buyOptions) (buyer.Outcome, error) {
	if o.extras != (cards.BuyOptions{}) {
		return cards.Buy(ctx, a.configured(o.config), o.request, o.extras)
	}
	b, err := a.open(o.config)
	if err != nil {
		return buyer.Outcome{}, err
	}
	return b.Buy(ctx, o.request)
}
