// Package purchases holds the commands that buy, and that follow a purchase afterwards.
package purchases

import (
	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/cli/app"
)

// A group is the shared App under a type of this package, so that the work of
// each command can be a method.
type group struct{ *app.App }

// Commands returns the package's commands.
func Commands(shared *app.App) []*cobra.Command {
	a := group{shared}
	return []*cobra.Command{
		buyCommand(a),
		fetchCommand(a),
		inspectCommand(a),
		logCommand(a),
		menuCommand(a),
		payCommand(a),
		resumeCommand(a),
		searchCommand(a),
		showCommand(a),
	}
}

// addRetryFlags gives a command that pays --id and --dry-run.
func addRetryFlags(cmd *cobra.Command, id *string, dryRun *bool) {
	cmd.Flags().Func("id", "a `key` that names this request, so that a retry cannot pay twice", func(s string) error {
		*id = s
		if s == "" {
			return app.ErrEmpty
		}
		return nil
	})
	cmd.Flags().BoolVar(dryRun, "dry-run", false, "stop after the check; sign nothing")
}

// addTransferFlags gives a command the flags of a purchase, without showing those
// that mean something only at a store.
func (a group) addTransferFlags(cmd *cobra.Command, c *buyer.Config) {
	a.AddPurchaseFlags(cmd, c)
	a.AddFullFlag(cmd)
	for _, name := range []string{"store", "preparer", "relay"} {
		_ = cmd.Flags().MarkHidden(name)
	}
}
