// Package prepare holds the commands that get a machine ready: keys, funds, settings and the sandbox.
package prepare

import (
	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/config"
)

// A group is the shared App under a type of this package, so that the work of
// each command can be a method.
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

// configTopic has nothing to run, which makes it a help topic.
func configTopic(group) *cobra.Command {
	return &cobra.Command{Use: "config", Short: "The settings of config.toml", Long: config.Example}
}
