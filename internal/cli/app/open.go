package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

// Configured fills c in from the common flags.
func (a *App) Configured(c buyer.Config) buyer.Config {
	flags := a.flags()
	c.Home = cmp.Or(c.Home, flags.Home)
	c.Network = cmp.Or(c.Network, flags.Network)
	c.Recorded = cmp.Or(c.Recorded, flags.Recorded)
	c.RPC = cmp.Or(c.RPC, flags.RPC)
	c.WitnessRPC = cmp.Or(c.WitnessRPC, flags.WitnessRPC)
	c.Gecko = cmp.Or(c.Gecko, flags.Gecko)
	c.Keypair = cmp.Or(c.Keypair, flags.Keypair)
	c.SignWith = cmp.Or(c.SignWith, flags.SignWith)
	c.Store = cmp.Or(c.Store, flags.Store)
	c.Mint = cmp.Or(c.Mint, flags.Mint.Key())
	c.PrepareWith = cmp.Or(c.PrepareWith, buyer.Builder(flags.PrepareWith))
	c.RelayVia = cmp.Or(c.RelayVia, buyer.Relay(flags.RelayVia))
	c.PriorityFee = cmp.Or(c.PriorityFee, flags.PriorityFee)
	c.Log = a.Log
	return c
}

// Open returns a buyer for c and the common flags, which lasts for the command.
func (a *App) Open(c buyer.Config) (*buyer.Buyer, error) {
	b, err := buyer.Open(a.Configured(c))
	if err == nil {
		a.Closers = append(a.Closers, b.Close)
	}
	return b, err
}

// Home returns the command's opened home. It is opened once, and again only if
// the flags have changed, as when a command falls back to the sandbox.
func (a *App) Home() (*home.Home, error) {
	a.opening.Lock()
	defer a.opening.Unlock()
	flags := a.flags()
	if a.opened != nil && reflect.DeepEqual(a.openedWith, flags) {
		return a.opened, nil
	}
	settings, err := config.Load(flags)
	if err != nil {
		return nil, err
	}
	a.opened, a.openedWith = home.Open(settings, a.Log), flags
	a.Closers = append(a.Closers, a.opened.Close)
	return a.opened, nil
}

// Settings returns the flags, resolved against the environment and config.toml.
func (a *App) Settings() (config.Settings, error) {
	opened, err := a.Home()
	if err != nil {
		return config.Settings{}, err
	}
	return opened.Settings, nil
}

// NamesKey reports whether the command line names a key. A command that signs
// as someone other than the buyer must not fall back on the configured one.
func (a *App) NamesKey() bool { return a.Flags.Keypair != "" || a.Flags.SignWith != "" }

// NamedKey returns that key.
func (a *App) NamedKey() (wallet.Key, error) {
	settings, err := a.Settings()
	if err != nil {
		return wallet.Key{}, err
	}
	if settings.Signer != nil {
		return wallet.Open(context.Background(), settings.Signer)
	}
	return wallet.Load(settings.Keypair)
}

// AddSettleFlags gives a command the flags that bound and witness a wait.
// Only a command that MovesMoney has one, so it is marked as that too.
func (a *App) AddSettleFlags(cmd *cobra.Command, c *buyer.Config) {
	MovesMoney(cmd)
	cmd.Flags().DurationVar(&c.Timeout, "timeout", 0, "how long to wait in all, such as 30s (default 90s)")
	cmd.Flags().StringVar(&a.Flags.WitnessRPC, "witness-rpc", "", "`URL` of a second node that must agree before a purchase counts as expired")
}

// AddPurchaseFlags gives a command the operator's choices about purchases.
func (a *App) AddPurchaseFlags(cmd *cobra.Command, c *buyer.Config) {
	a.AddStoreFlags(cmd)
	a.AddSettleFlags(cmd, c)
	f := cmd.Flags()
	f.Func("budget", "the most one purchase may cost, in `tokens`, such as 2.5", OneLimit(func(s string) error {
		c.Budget = s
		if s == "" {
			return ErrEmpty
		}
		return nil
	}))
	f.Func("budget-raw", "the same in `units` of the mint's smallest size (default 2000000; on mainnet 300000)", OneLimit(SetNumber(&c.BudgetRaw)))
	f.StringVar(&c.Out, "out", "", "`folder` for intents, receipts and refusals (default: evidence/<network> in the home folder)")
	MarkPath(f, "out")
	f.StringVar((*string)(&a.Flags.PrepareWith), "preparer", "", "who builds the bytes: `gecko|local`; local buys any quantity under a price lock (default gecko)")
	f.StringVar((*string)(&a.Flags.RelayVia), "relay", "", "who sends Gecko's bytes: `node|gecko` (default node)")
	f.Func("priority-fee", "with --preparer local, `micro-lamports` for each compute unit, such as 10000 (default none)", SetNumber(&a.Flags.PriorityFee))
	cmd.MarkFlagsMutuallyExclusive("budget", "budget-raw")
	_ = cmd.MarkFlagDirname("out")
	Complete(cmd, "preparer", "gecko", "local")
	Complete(cmd, "relay", "node", "gecko")
}

// checkHostedHome guards a command that a host starts in whichever folder it
// likes. A relative home would begin a journal in each, and an id could pay
// once in every one. The embedded sandbox is spared: its ledger is in the home.
func (a *App) checkHostedHome() error {
	s, err := a.Settings()
	if err != nil || !s.HomeIsRelative() {
		return err
	}
	advice := "the home is a relative path, and an MCP host may start buyer in any folder; give --home " + config.ShellWord(s.Home)
	if _, err := os.Stat(filepath.Join(s.Home, "journal.db")); err != nil && (s.Network != pin.Sandbox || s.RPC != "") {
		return fmt.Errorf("%s, so that every start finds the same journal and no id pays twice", advice)
	}
	a.Out.Notef("warning: %s", advice)
	return nil
}
