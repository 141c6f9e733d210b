// Package prepare holds the commands that get a machine ready: keys, funds, settings and the sandbox.
package prepare

import (
	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
)

// A group is the app as this package's commands see it.
type group struct{ *app.App }

// Commands returns the package's commands.
func Commands(shared *app.App) []*cobra.Command {
	a := group{shared}
	return []*cobra.Command{
		configTopic(a),
		doctorCommand(a),
		sandboxCommand(a),
		scanCommand(a),
		setupCommand(a),
		walletCommand(a),
	}
}
