// Command buyer buys from let_me_buy stores on Solana. It signs only what was
// asked, never pays twice, and refuses by naming the field and both values.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/ui"
	"github.com/pinbuy/pinbuy/internal/text"
)

// commands holds each command's constructor; a command's file adds its own.
var commands []func(*app) *cobra.Command

// The groups under which --help lists the commands.
const (
	groupBuy    = "buy"
	groupProve  = "prove"
	groupSetup  = "setup"
	groupAgents = "agents"
)

func main() {
	// The first collection then comes at 16 MB, which a purchase does not reach.
	debug.SetGCPercent(400)
	os.Exit(run(os.Args[1:]))
}

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	a := &app{in: os.Stdin, out: &ui.Printer{Out: os.Stdout, Err: os.Stderr}}
	defer a.close()
	root := rootCommand(a)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if code, reported := errors.AsType[exit](err); reported {
		return int(code)
	}
	if !a.started {
		// Parsing stopped short, perhaps before it reached --json.
		a.out.JSON = slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
		hint := "see `" + cmd.CommandPath() + " --help`"
		if len(args) > 0 && strings.Contains(args[0], " ") { // the class's habit
			hint = "to buy, run: buyer buy " + text.Quote(args[0])
		}
		return a.fail(errors.Join(err, errors.New(hint)))
	}
	code := a.fail(err)
	if code == int(exitUnavailable) && cmd.GroupID == groupProve {
		return int(exitNo) // a proof holds or it does not; the JSON keeps the kind
	}
	return code
}

func rootCommand(a *app) *cobra.Command {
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
		PersistentPreRunE: a.start,
	}
	root.AddGroup(
		&cobra.Group{ID: groupBuy, Title: "Buy:"},
		&cobra.Group{ID: groupProve, Title: "Prove it:"},
		&cobra.Group{ID: groupSetup, Title: "Set up:"},
		&cobra.Group{ID: groupAgents, Title: "Work with agents:"},
	)
	a.addFlags(root)
	for _, command := range commands {
		root.AddCommand(command(a))
	}
	a.tighten(root)
	return root
}

// fail reports an error that no command has reported, and returns its exit code.
func (a *app) fail(err error) int {
	code, kind, refusal := classify(err)
	for i, line := range strings.Split(strings.TrimSpace(err.Error()), "\n") {
		if i == 0 {
			line = "buyer: " + line
		}
		a.out.Notef("%s", strings.ReplaceAll(line, "\t", "  "))
	}
	if refusal != nil && refusal.Note != "" && !strings.Contains(err.Error(), refusal.Note) {
		a.out.Notef("%s", refusal.Note)
	}
	_ = ui.Document(a.out, failure{Kind: kind, Error: err.Error(), Refusal: refusal})
	return int(code)
}
