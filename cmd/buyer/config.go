package main

import (
	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/policy/config"
)

func init() { commands = append(commands, configTopic) }

// configTopic has nothing to run, which makes it a help topic.
func configTopic(*app) *cobra.Command {
	return &cobra.Command{Use: "config", Short: "The settings of config.toml", Long: config.Example}
}
