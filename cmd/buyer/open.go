package main

import (
	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/rail/connect"
)

// configured fills c in from the common flags.
func (a *app) configured(c buyer.Config) buyer.Config {
	f := a.flags
	c.Home, c.Network, c.Log = f.Home, f.Network, a.log
	c.RPC, c.WitnessRPC, c.Gecko, c.Keypair = f.RPC, f.WitnessRPC, f.Gecko, f.Keypair
	c.Store, c.Mint = f.Store, f.Mint
	c.PrepareWith, c.RelayVia = buyer.Builder(f.Preparer), buyer.Relay(f.Relay)
	return c
}

// open returns a buyer for c and the common flags, which lasts for the command.
func (a *app) open(c buyer.Config) (*buyer.Buyer, error) {
	b, err := buyer.Open(a.configured(c))
	if err == nil {
		a.closers = append(a.closers, b.Close)
	}
	return b, err
}

// links returns the network's clients, which last for the command.
func (a *app) links() (*connect.Links, error) {
	settings, err := a.settings()
	if err != nil {
		return nil, err
	}
	links := connect.New(settings, a.log)
	a.closers = append(a.closers, links.Close)
	return links, nil
}

// addSettleFlags gives a command the flags that bound and witness a wait.
func (a *app) addSettleFlags(cmd *cobra.Command, c *buyer.Config) {
	cmd.Flags().DurationVar(&c.Timeout, "timeout", 0, "how long to wait in all, such as 30s (default 90s)")
	cmd.Flags().StringVar(&a.flags.WitnessRPC, "witness-rpc", "", "`URL` of a second node that must agree before a purchase counts as expired")
}

// addPurchaseFlags gives a command the operator's choices about purchases.
func (a *app) addPurchaseFlags(cmd *cobra.Command, c *buyer.Config) {
	a.addStoreFlags(cmd)
	a.addSettleFlags(cmd, c)
	f := cmd.Flags()
	f.Func("budget", "the most one purchase may cost, in `tokens`, such as 2.5", func(s string) error {
		if c.Budget = s; s == "" {
			return errEmpty
		}
		return nil
	})
	f.Func("budget-raw", "the same in `units` of the mint's smallest size (default 2000000; on mainnet 300000)", func(s string) error {
		raw, err := wholeNumber(s, 64)
		c.BudgetRaw = &raw
		return err
	})
	f.StringVar(&c.Out, "out", "", "`folder` for intents, receipts and refusals (default: evidence/<network> in the home folder)")
	f.StringVar(&a.flags.Preparer, "preparer", "", "who builds the bytes: `gecko|local`; local buys any quantity under a price lock (default gecko)")
	f.StringVar(&a.flags.Relay, "relay", "", "who sends Gecko's bytes: `node|gecko` (default node)")
	cmd.MarkFlagsMutuallyExclusive("budget", "budget-raw")
	_ = cmd.MarkFlagDirname("out")
	complete(cmd, "preparer", "gecko", "local")
	complete(cmd, "relay", "node", "gecko")
}
