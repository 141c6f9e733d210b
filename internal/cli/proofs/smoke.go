package proofs

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/home"
)

type smokeOptions struct {
	config buyer.Config
	report string
	dryRun bool
}

func smokeCommand(a group) *cobra.Command {
	var o smokeOptions
	cmd := &cobra.Command{
		Use:   "smoke",
		Short: "Run the class's six cases, or test any store from its menu",
		Long: `Smoke checks the wallet's SOL and tokens, then runs the class's six cases at
its store: one espresso lands, and five requests are refused on their fields.

With --store it makes the cases from that store's menu on chain: it buys the
cheapest product, and is refused on product, price, mint and quantity. It warns
if Gecko lists the store differently, or if nobody would be told of an order.
Without that store's token it runs all that needs no signature, and names the
command by which the owner gives you some.

It never runs on mainnet. Exit codes: 0 every case matches, 1 one does not, or
your wallet or config.toml keeps one from being played.`,
		Example: `  buyer smoke
  buyer smoke --devnet --report smoke-report.json --out .
  buyer smoke --devnet --store my-cafe --dry-run
  buyer smoke --report smoke.xml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.smoke(cmd.Context(), o) },
	}
	a.AddStoreFlags(cmd)
	a.addResultFlags(cmd, &o.report, &o.config.Out, "evidence/<network> in the home folder")
	f := cmd.Flags()
	f.Lookup("store").Usage = "test the store of this `name` instead of running the class's cases"
	f.BoolVar(&o.dryRun, "dry-run", false, "spend nothing: stop the purchase after its check")
	f.DurationVar(&o.config.Timeout, "timeout", 0, "how long one case may take, such as 30s (default 90s)")
	f.Func("budget-raw", "with --store, the most that its cheapest product may cost, in raw `units` (default 2000000)",
		app.OneLimit(app.SetNumber(&o.config.BudgetRaw)))
	return cmd
}

func (a group) smoke(ctx context.Context, o smokeOptions) (err error) {
	defer a.Out.Heartbeat()()
	runner := a.runner(o.config, &cardPrinter{group: a, total: len(cards.ClassCases())})
	runner.DryRun = o.dryRun
	p := played{title: "smoke", keepAs: home.SmokeScore, report: o.report}
	switch {
	case a.Flags.Store != "":
		p.keepAs, runner.OnNote = home.StoreScore, a.PrintNote
		p.results, err = runner.PlayStore(ctx)
	case o.config.BudgetRaw != nil || !a.Flags.Mint.IsZero():
		err = errors.New("the class's cases have their own mint and budget; add --store to test a store with yours")
	default:
		p.results, err = runner.Play(ctx, cards.ClassCases()...)
	}
	if err != nil {
		return err
	}
	if o.dryRun {
		p.title = "smoke, as a dry run"
	}
	if p.results.DryRun() {
		p.keepAs = ""
	}
	return a.score(p)
}
