package purchases

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/cli/app"
)

func payCommand(a group) *cobra.Command {
	var (
		config  buyer.Config
		request buyer.PayRequest
	)
	cmd := &cobra.Command{
		Use:   "pay LINK --budget TOKENS",
		Short: "Pay a Solana Pay transfer request",
		Long: `Pay pins what a solana: link asks for, builds and checks the transfer, signs,
sends and writes a receipt. It pays tokens only, and never opens the payee's
token account. A transaction request (solana:https://…) is refused unopened.

Nothing but the link names the payee, so --budget is required. Nothing in a link
makes it single-use: give it an --id and repeat that on every retry.

Exit codes: 0 landed or checked, 1 refused, 2 bad usage, 3 unavailable,
4 pending (run "buyer resume"), 5 failed or expired, 7 awaiting approval.`,
		Example: `  buyer pay "solana:RECIPIENT?amount=1.5&spl-token=MINT" --budget 2 --id invoice-7
  buyer pay "solana:RECIPIENT?amount=1.5&spl-token=MINT" --budget 2 --dry-run`,
		Args:              app.OneArg("the solana: link in quotes"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Link = args[0]
			return a.pay(cmd.Context(), config, request)
		},
	}
	a.addTransferFlags(cmd, &config)
	addRetryFlags(cmd, &request.ID, &request.DryRun)
	cmd.Flags().Lookup("budget-raw").Usage = "the same in `units` of the mint's smallest size"
	cmd.Flags().Lookup("priority-fee").Usage = "`micro-lamports` for each compute unit, such as 10000 (default none)"
	return cmd
}

func (a group) pay(ctx context.Context, config buyer.Config, request buyer.PayRequest) error {
	a.Flags.PrepareWith = "local" // as a transfer always is, so a priority fee applies
	b, err := a.Open(config)
	if err != nil {
		return err
	}
	defer a.Out.Heartbeat()()
	request.Progress = a.Progress()
	outcome, err := b.Pay(ctx, request)
	if err != nil {
		return err
	}
	return a.Conclude(outcome, config.Out)
}
