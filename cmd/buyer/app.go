package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pinbuy/pinbuy/internal/cli/ui"
	"github.com/pinbuy/pinbuy/internal/policy/config"
	"github.com/pinbuy/pinbuy/pin"
)

// An app is what every command shares: the streams and the common flags.
type app struct {
	in  *os.File
	out *ui.Printer
	log zerolog.Logger // silent without --verbose

	flags                    config.Flags
	sandbox, devnet, mainnet bool
	verbose                  bool

	started bool // the command line was understood
	closers []func() error
}

func (a *app) addFlags(root *cobra.Command) {
	f := root.PersistentFlags()
	f.StringVar(&a.flags.Home, "home", "", "`folder` for the journal, config.toml and evidence (BUYER_HOME; default: buyer in your config folder)")
	f.BoolVar(&a.sandbox, "sandbox", false, "use the built-in sandbox: no key, network or money (default)")
	f.BoolVar(&a.devnet, "devnet", false, "use Solana devnet and the hosted Gecko")
	f.BoolVar(&a.mainnet, "mainnet", false, "use Solana mainnet: real money, under hard caps")
	f.StringVar(&a.flags.RPC, "rpc", "", "`URL` of your Solana node")
	f.StringVar(&a.flags.Gecko, "gecko", "", "`URL` of Gecko's MCP endpoint")
	f.StringVar(&a.flags.Keypair, "keypair", "", "Solana CLI key `file`")
	f.BoolVar(&a.out.JSON, "json", false, "print one JSON document")
	f.BoolVar(&a.verbose, "verbose", false, "log each network call to standard error")
	_ = root.MarkPersistentFlagDirname("home")
}

// addStoreFlags gives a command --store and --mint.
func (a *app) addStoreFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.flags.Store, "store", "", "the store's `name` (default: the config's, else store/store.json's on a live network, else dev3pack-cafe)")
	cmd.Flags().Func("mint", "`address` of the token to pay in", func(s string) error {
		return (*config.Address)(&a.flags.Mint).UnmarshalText([]byte(s))
	})
}

// start runs before every command, once its flags are parsed.
func (a *app) start(cmd *cobra.Command, _ []string) error {
	if err := errors.Join(cmd.ValidateFlagGroups(), cmd.ValidateRequiredFlags()); err != nil {
		return err
	}
	if a.sandbox && a.devnet || a.mainnet && (a.sandbox || a.devnet) {
		return errors.New("pass only one of --sandbox, --devnet and --mainnet")
	}
	var empty error
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if f.Value.Type() == "string" && strings.TrimSpace(f.Value.String()) == "" {
			empty = fmt.Errorf("--%s: %w", f.Name, errEmpty)
		}
	})
	if empty != nil {
		return empty
	}
	a.started = true
	a.log = zerolog.Nop()
	if a.verbose {
		a.log = zerolog.New(zerolog.ConsoleWriter{Out: zerolog.SyncWriter(a.out.Err), NoColor: true, TimeFormat: "15:04:05"}).With().Timestamp().Logger()
	}
	switch {
	case a.sandbox:
		a.flags.Network = pin.Sandbox
	case a.devnet:
		a.flags.Network = pin.Devnet
	case a.mainnet:
		a.flags.Network = pin.Mainnet
	}
	if strings.EqualFold(strings.TrimSpace(os.Getenv("GECKO_SOURCE")), "recorded") {
		a.out.Notef("GECKO_SOURCE=recorded: running on the sandbox, whatever the flags say")
		if a.devnet || a.mainnet {
			a.flags.RPC, a.flags.WitnessRPC, a.flags.Gecko, a.flags.Keypair = "", "", "", ""
		}
		a.flags.Network, a.devnet, a.mainnet = pin.Sandbox, false, false
	}
	return nil
}

// settings resolves the flags against the environment and config.toml.
func (a *app) settings() (config.Settings, error) { return config.Load(a.flags) }

// confirm asks a question on standard error, and fails unless the answer is yes.
func (a *app) confirm(question string) error {
	fmt.Fprintf(a.out.Err, "%s [y/N] ", question)
	answer, _ := bufio.NewReader(a.in).ReadString('\n')
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("not confirmed, so nothing changed; answer y, or pass --yes")
	}
	return nil
}

// close releases what the command opened. Everything that matters is already
// durable, so a failure here changes no result.
func (a *app) close() {
	for _, release := range a.closers {
		if err := release(); err != nil {
			a.log.Warn().Err(err).Msg("closing")
		}
	}
}
