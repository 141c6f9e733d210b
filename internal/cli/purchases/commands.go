// Package purchases holds the commands that buy, and that follow a purchase afterwards.
package purchases

import (
	"github.com/spf13/cobra"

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
