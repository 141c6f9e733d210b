package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/text"
)

// tighten replaces cobra's answers that would mislead a script: text where JSON
// was asked for, and exit 0 for a help topic or a shell that does not exist.
func tighten(a *app.App, root *cobra.Command) {
	asked := root.Flags().BoolP("version", "v", false, "print the version")
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if *asked {
			return printVersion(a)
		}
		return a.ListCommands(cmd, args)
	}
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "completion":
			cmd.RunE = a.ListCommands
		case "help":
			cmd.PreRunE = func(_ *cobra.Command, topic []string) error {
				if _, _, err := root.Find(topic); err != nil {
					return fmt.Errorf("there is no help on %s; `buyer --help` lists the commands", text.Quote(strings.Join(topic, " ")))
				}
				return nil
			}
		}
	}
}
