// Package cli is the command line of buyer. Its subpackages hold the commands,
// grouped by the user's job.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/agents"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/cli/prepare"
	"github.com/pinbuy/pinbuy/internal/cli/proofs"
	"github.com/pinbuy/pinbuy/internal/cli/purchases"
	"github.com/pinbuy/pinbuy/internal/cli/stores"
	"github.com/pinbuy/pinbuy/internal/remote"
	"github.com/pinbuy/pinbuy/internal/text"
)

// Run runs one command and returns its exit code. A release build passes its version.
func Run(stamp string, args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	a := &app.App{In: os.Stdin, Out: &app.Printer{Out: os.Stdout, Err: os.Stderr}, Version: version(stamp)}
	defer a.Close()
	wantsJSON := slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
	if err := refuseSecrets(args); err != nil {
		a.Out.JSON = wantsJSON
		return a.Fail(err)
	}
	ctx = remote.WithNotes(ctx, func(line string) { a.Out.Waitf("%s", line) })
	root := rootCommand(a)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if code, reported := errors.AsType[app.Exit](err); reported {
		return int(code)
	}
	if !a.Started {
		// Parsing stopped short, perhaps before it reached --json.
		a.Out.JSON = wantsJSON
		hint := "see `" + cmd.CommandPath() + " --help`"
		if len(args) > 0 && !strings.HasPrefix(args[0], "-") && strings.Contains(args[0], "://") { // its query may be a secret
			err, hint = errors.New("a URL is not a command"), "to pay for it, run: buyer fetch URL"
		} else if len(args) > 0 && strings.Contains(args[0], " ") { // the class's habit
			hint = "to buy, run: buyer buy " + text.Quote(args[0])
		}
		return a.Fail(errors.Join(withoutSecrets(err), errors.New(hint)))
	}
	code := a.Fail(err)
	if code == int(app.ExitUnavailable) && cmd.GroupID == proofsHeading {
		return int(app.ExitNo) // a proof holds or it does not; the JSON keeps the kind
	}
	return code
}

func rootCommand(a *app.App) *cobra.Command {
	root := &cobra.Command{
		Use:   "buyer",
		Short: "Buy exactly what was asked from a let_me_buy store on Solana",
		Long: `buyer pins a request in plain words, checks the unsigned transaction against
that pin and its own chain reads, signs, and writes a receipt from the chain.

It runs on a built-in sandbox, with no key, network or money, unless you pass
--devnet or --mainnet.`,
		Example: `  buyer buy "one espresso"
  buyer buy "two espressos" --preparer local
  buyer cards
  buyer setup --devnet`,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: a.Start,
	}
	a.AddFlags(root)
	addGroup(root, "Buy:", purchases.Commands(a))
	addGroup(root, proofsHeading, proofs.Commands(a))
	addGroup(root, "Set up:", append(prepare.Commands(a), stores.Command(a)))
	addGroup(root, "Work with agents:", agents.Commands(a))
	root.AddCommand(versionCommand(a))
	tighten(a, root)
	return root
}

const proofsHeading = "Prove it:"

// addGroup lists commands under a heading of --help. A command's folder decides its heading.
func addGroup(root *cobra.Command, heading string, commands []*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: heading, Title: heading})
	for _, cmd := range commands {
		cmd.GroupID = heading
		root.AddCommand(cmd)
	}
}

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

func versionCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  buyer version --json",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return printVersion(a) },
	}
}

func printVersion(a *app.App) error {
	platform := runtime.GOOS + "/" + runtime.GOARCH
	a.Out.Linef("buyer %s (%s, %s)", a.Version, runtime.Version(), platform)
	return app.Document(a.Out, struct {
		Version  string `json:"version"`
		Go       string `json:"go"`
		Platform string `json:"platform"`
	}{a.Version, runtime.Version(), platform})
}

func version(stamp string) string {
	if info, ok := debug.ReadBuildInfo(); ok && stamp == "" {
		return info.Main.Version
	}
	return stamp
}
