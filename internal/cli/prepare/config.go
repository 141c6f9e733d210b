package prepare

import (
	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/config"
)

// configTopic has nothing to run, which makes it a help topic.
func configTopic(group) *cobra.Command {
	return &cobra.Command{Use: "config", Short: "The settings of config.toml", Long: config.Example}
}
