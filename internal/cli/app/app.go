// Package app is what the commands share: the streams, the common flags, exit
// codes, and the printing of an outcome.
package app

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/pin"
)

// An App is what every command shares: the streams and the common flags.
type App struct {
	In  *os.File
	Out *Printer
	Log zerolog.Logger // silent without --verbose

	Version string

	Flags                    config.Options
	Sandbox, Devnet, Mainnet bool
	Chosen                   pin.Network // by one of those flags, even if the fallback overrides it; else ""
	Full                     bool        // print the long form
	verbose                  bool

	Started bool // the command line was understood
	Closers []func() error

	opening    sync.Mutex
	opened     *home.Home
	openedWith config.Options

	unheeded string         // the running purchase's warning that is held back
	pinShown bool           // by the running purchase's check
	standIn  config.Options // the store and mint that the fallback keeps from the live network
}

// AddFlags gives the root command the flags that every command takes.
func (a *App) AddFlags(root *cobra.Command) {
	f := root.PersistentFlags()
	f.StringVar(&a.Flags.Home, "home", "", "`folder` for the journal, config.toml and evidence (BUYER_HOME; default: buyer in your config folder)")
	MarkPath(f, "home")
	f.BoolVar(&a.Sandbox, "sandbox", false, "use the built-in sandbox: no key, network or money (default)")
	f.BoolVar(&a.Devnet, "devnet", false, "use Solana devnet and the hosted Gecko")
	f.BoolVar(&a.Mainnet, "mainnet", false, "use Solana mainnet: real money, under hard caps")
	f.StringVar(&a.Flags.RPC, "rpc", "", "`URL` of your Solana node")
	f.StringVar(&a.Flags.Gecko, "gecko", "", "`URL` of Gecko's MCP endpoint")
	f.StringVar(&a.Flags.Keypair, "keypair", "", "Solana CLI key `file`")
	MarkPath(f, "keypair")
	f.StringVar(&a.Flags.SignWith, "signer", "", "sign with a key that `ssh-agent[:ADDRESS]` holds, instead of a key file")
	f.BoolVar(&a.Out.JSON, "json", false, "print one JSON document")
	f.BoolVar(&a.verbose, "verbose", false, "log each network call to standard error")
	_ = root.MarkPersistentFlagDirname("home")
}

// AddStoreFlags gives a command --store and --mint.
func (a *App) AddStoreFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.Flags.Store, "store", "", "the store's `name` (default: the config's, else store/store.json's on a live network, else dev3pack-cafe)")
	cmd.Flags().Func("mint", "`address` of the token to pay in", func(s string) error {
		return a.Flags.Mint.UnmarshalText([]byte(s))
	})
}

// Start runs before every command, once its flags are parsed.
func (a *App) Start(cmd *cobra.Command, _ []string) error {
	if err := errors.Join(cmd.ValidateFlagGroups(), cmd.ValidateRequiredFlags()); err != nil {
		return err
	}
	if a.Sandbox && a.Devnet || a.Mainnet && (a.Sandbox || a.Devnet) {
		return errors.New("pass only one of --sandbox, --devnet and --mainnet")
	}
	var empty error
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if f.Value.Type() == "string" && strings.TrimSpace(f.Value.String()) == "" {
			empty = fmt.Errorf("--%s: %w", f.Name, ErrEmpty)
		}
	})
	if empty != nil {
		return empty
	}
	a.Started, a.Out.Scroll = true, a.verbose || a.Full
	if cmd.Annotations[movesMoney] != "" {
		a.Out.OutliveOutput()
	}
	a.Log = zerolog.Nop()
	if a.verbose {
		a.Log = zerolog.New(zerolog.ConsoleWriter{Out: zerolog.SyncWriter(a.Out.Err), NoColor: true, TimeFormat: "15:04:05"}).With().Timestamp().Logger()
	}
	switch {
	case a.Sandbox:
		a.Flags.Network = pin.Sandbox
	case a.Devnet:
		a.Flags.Network = pin.Devnet
	case a.Mainnet:
		a.Flags.Network = pin.Mainnet
	}
	a.Chosen = a.Flags.Network
	if strings.EqualFold(strings.TrimSpace(os.Getenv("GECKO_SOURCE")), "recorded") {
		a.fallBack(cmd)
	}
	if out := cmd.Flags().Lookup("out"); out != nil && out.Changed && cmd.Annotations[movesMoney] != "" && a.Remedies().Network == pin.Sandbox {
		_ = out.Value.Set(a.RehearsalDir(out.Value.String())) // a string takes any value
	}
	if cmd.Name() == "mcp" {
		return a.checkHostedHome()
	}
	return nil
}

// Attended reports whether a person at a terminal can answer a question.
func (a *App) Attended() bool { return term.IsTerminal(int(a.In.Fd())) }

// Confirm asks a question on standard error, and fails unless the answer is yes.
func (a *App) Confirm(question string) error {
	a.Out.EndWait()
	fmt.Fprintf(a.Out.Err, "%s [y/N] ", question)
	answer, _ := bufio.NewReader(a.In).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	if answer != "y" && answer != "yes" {
		return errors.New("not confirmed, so nothing changed; answer y, or pass --yes")
	}
	return nil
}

// Close releases what the command opened. Everything that matters is already
// durable, so a failure here changes no result.
func (a *App) Close() {
	a.Out.EndWait()
	for _, release := range a.Closers {
		if err := release(); err != nil {
			a.Log.Warn().Err(err).Msg("closing")
		}
	}
}
