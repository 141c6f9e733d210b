package agents

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/server"
	"github.com/pinbuy/pinbuy/pin"
)

func approvalsCommand(a group) *cobra.Command {
	var url string
	cmd := &cobra.Command{
		Use:   "approvals",
		Short: "List the purchases that await approval",
		Long: `Approvals lists each purchase that waits for a review or an approval, the most
urgent first, and who must still sign. One that everybody has signed stays on
the list until its requester asks again, which pays it.

With --url it asks a server, as the reviewer or approver that --keypair names.`,
		Example: `  buyer approvals setup --above 1
  buyer approvals
  buyer approvals --url https://buyer.example --keypair approver.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.listApprovals(cmd.Context(), url) },
	}
	cmd.Flags().StringVar(&url, "url", "", "the `origin` of the buyer serve to ask (default: this home)")
	cmd.AddCommand(approvalsSetupCommand(a))
	return cmd
}

func (a group) listApprovals(ctx context.Context, url string) error {
	settings, err := a.Settings()
	if err != nil {
		return err
	}
	list, err := a.approvals(ctx, url, settings)
	if err != nil {
		return err
	}
	for _, w := range list.Waiting {
		tone := app.Warn
		if w.Approved {
			tone = app.Good
		}
		a.Out.Tonef(tone, "%s: %s at %s, on %s",
			w.Request, pin.TokensAndRaw(w.TotalRaw, w.Pin.Decimals), w.Pin.Store, w.Pin.Network)
		a.Out.Linef("  %s", w.Pin.Summary())
		a.Out.Prosef(app.Plain, "  %s", w.Detail)
	}
	if len(list.Waiting) == 0 {
		a.Out.Linef("No purchase awaits approval.")
	} else {
		a.Out.Tonef(app.Faint, "To see one in full and decide it, run `buyer approve ID`, with these same flags.")
	}
	return app.Document(a.Out, list)
}

func (a group) approvals(ctx context.Context, url string, settings config.Settings) (list server.Approvals, err error) {
	if url == "" {
		list.Waiting, err = policy.NewDesk(settings).Waiting()
		if errors.Is(err, policy.ErrNoRoles) {
			a.Out.Notef("%v", err)
			return server.Approvals{Waiting: []policy.Waiting{}}, nil
		}
		return list, err
	}
	key, err := a.voterKey(settings.Home)
	if err != nil {
		return list, err
	}
	client, err := a.voterClient(url, key)
	if err != nil {
		return list, err
	}
	return askServer(ctx, client.Approvals)
}
