package purchases

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/cli/app"
)

func resumeCommand(a group) *cobra.Command {
	var (
		config  buyer.Config
		abandon string
		yes     bool
	)
	cmd := &cobra.Command{
		Use:   "resume",
		Short: "Settle every open purchase, without paying anything new",
		Long: `Resume sends the saved bytes again, finishes the receipt, or proves that the
bytes have expired. It signs nothing, except to revoke a guard that its
purchase did not use up. Pass the network flag of the purchase.
It gives a receipt to an abandoned purchase that has landed. Then it writes the
evidence files that are missing: for the newest 100 records if it has ended a
purchase, and otherwise for all.

It exits 4 while anything is pending, else 6 if anything landed as a mismatch,
else 8 if a URL was paid for and not delivered, else 5 if anything failed
or expired, else 0.

Where nothing can be proved, --abandon retires the id and counts its amount as
spent.`,
		Example: `  buyer resume
  buyer resume --devnet --witness-rpc https://node.example.org
  buyer resume --devnet --abandon tip-42`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			b, err := a.Open(config)
			switch {
			case err != nil:
				return err
			case cmd.Flags().Changed("abandon"):
				return a.abandon(b, abandon, yes)
			default:
				return a.resume(cmd.Context(), b)
			}
		},
	}
	a.AddSettleFlags(cmd, &config)
	cmd.Flags().StringVar(&abandon, "abandon", "", "give up on the pending purchase with this `id`")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "abandon without asking")
	_ = cmd.RegisterFlagCompletionFunc("abandon", a.CompleteID)
	return cmd
}

type resumed struct {
	Purchases []buyer.Outcome `json:"purchases"`
}

func (a group) resume(ctx context.Context, b *buyer.Buyer) error {
	defer a.Out.Heartbeat()()
	outcomes, err := b.Resume(ctx, a.PrintNote)
	if err != nil {
		return err
	}
	if len(outcomes) == 0 {
		a.Out.Linef("Nothing is open.")
	}
	for _, o := range outcomes {
		a.printRow(o, 0)
		a.PrintVerdict(o)
		if o.Kind == buyer.Pending && o.Signed && o.Network == b.Network() {
			a.Out.Tonef(app.Faint, "If nothing can settle it: `%s`", a.Remedies().Command(o.Network, "resume --abandon "+o.Name()))
		}
		a.Out.Linef("")
	}
	if err := app.Document(a.Out, resumed{outcomes}); err != nil {
		return err
	}
	for _, worst := range []buyer.Kind{buyer.Pending, buyer.Mismatch, buyer.Undelivered, buyer.Failed, buyer.Expired} {
		if slices.ContainsFunc(outcomes, func(o buyer.Outcome) bool { return o.Kind == worst }) {
			return app.ExitOf(worst)
		}
	}
	return nil
}

func (a group) abandon(b *buyer.Buyer, id string, yes bool) error {
	o, err := b.Lookup(id)
	if err == nil && !yes && o.Kind == buyer.Pending && o.Signed && !o.Abandoned {
		as := "under a signature that its seller makes"
		if o.Signature != nil {
			as = "as " + o.Signature.String()
		}
		err = a.Confirm(fmt.Sprintf("%s may have paid, or may yet, %s.\nRetire its id for good and count its amount as spent?", o.Name(), as))
	}
	if err != nil {
		return err
	}
	if o, err = b.Abandon(id); err == nil {
		a.Out.Linef("Abandoned %s. Its id is retired and its amount counts as spent.", o.Name())
		err = app.Document(a.Out, resumed{[]buyer.Outcome{o}})
	}
	return err
}
