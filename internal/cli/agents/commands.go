// Package agents holds the commands that serve agents, and that vote on their requests.
package agents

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
		agentCommand(a),
		approvalsCommand(a),
		approveCommand(a),
		freezeCommand(a),
		mcpCommand(a),
		requestCommand(a),
		rolesCommand(a),
		serveCommand(a),
		unfreezeCommand(a),
	}
}
