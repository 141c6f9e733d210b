// Package proofs holds the commands that show that the buyer holds: cards, the smoke test, audits and the report.
package proofs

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
		auditCommand(a),
		cardsCommand(a),
		handinCommand(a),
		replayCommand(a),
		reportCommand(a),
		smokeCommand(a),
		verifyCommand(a),
	}
}
