package prepare

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/merchant"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

func setupCommand(a group) *cobra.Command {
	var funder, faucet string
	cmd := &cobra.Command{
		Use:   "setup --devnet",
		Short: "Make keys, get funds and create your own token on devnet",
		Long: `Make an owner key and a buyer key, get SOL and both class tokens, create your own
6-decimal token, and save the settings in config.toml. Keys and a token left by
the class's scripts are adopted.

Funds come from --funder, then the class faucet, then the node's airdrop. If all
decline, setup prints an address and an amount, and exits with code 2. Stop it
and run it again at any point: it does only what is left.`,
		Example: `  buyer setup --devnet
  buyer setup --devnet --funder ~/.config/solana/id.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return app.NodeFault(a.setup(cmd.Context(), funder, faucet))
		},
	}
	cmd.Flags().StringVar(&funder, "funder", "", "key `file` of a wallet that pays the SOL needed")
	app.MarkPath(cmd.Flags(), "funder")
	cmd.Flags().StringVar(&faucet, "faucet", "", "base `URL` of the class faucet (default: Gecko's server)")
	return cmd
}

func (a group) setup(ctx context.Context, funder, faucet string) error {
	opened, err := a.Home()
	if err != nil {
		return err
	}
	if opened.Settings.Network != pin.Devnet {
		return errors.New("run `buyer setup --devnet`; the sandbox needs no set-up, and mainnet needs only `buyer wallet new --mainnet`")
	}
	o := merchant.SetupOptions{
		Settings: opened.Settings,
		Remember: map[config.Name]string{config.RPC: a.Flags.RPC, config.Gecko: a.Flags.Gecko, config.Faucet: faucet},
		Progress: func(line string) { a.Out.Notef("%s", line) },
	}
	o.Settings.Faucet = cmp.Or(faucet, o.Settings.Faucet)
	if funder != "" {
		key, err := wallet.Load(funder)
		if refusal, ok := errors.AsType[*pin.Refusal](err); ok {
			refusal.Remedy = "This is the key of --funder. " + refusal.Remedy
			return refusal
		}
		o.Funder = new(key.Manager())
	}
	if o.Node, err = opened.Node(); err != nil {
		return err
	}
	o.Progress("checking that " + o.Node.Host() + " is on devnet")
	result, err := merchant.Setup(ctx, o)
	if err != nil {
		return err
	}
	a.showSetup(result)
	if err := app.Document(a.Out, result); err != nil || result.Ready {
		return err
	}
	return app.ExitUsage // the class's code for waiting
}

func (a group) showSetup(r merchant.SetupResult) {
	a.Out.Stepf(app.Good, "ok", "owner  %s holds %s SOL", r.Owner.Address, merchant.SOL(r.Owner.Lamports))
	a.Out.Stepf(app.Good, "ok", "buyer  %s holds %s SOL", r.Buyer.Address, merchant.SOL(r.Buyer.Lamports))
	if r.Ready {
		a.Out.Stepf(app.Good, "ok", "token  %s is your own", r.Mint)
	}
	advice := "run this again later or ask the instructor"
	if r.FaucetBroken {
		advice = "ask the instructor"
		a.Out.Stepf(app.Warn, "warn", "the class faucet fails at its own node: the fault is the faucet's, not yours, and waiting may not cure it. A store of your own needs no class token.")
	}
	for _, mint := range r.MissingTokens {
		a.Out.Stepf(app.Warn, "warn", "the buyer has none of class token %s; for the class store, %s", mint, advice)
	}
	if r.Ready {
		a.Out.Linef("Ready. Next: `%s`, or `buyer store init NAME` for a store of your own.", a.Remedies().Command(pin.Devnet, "doctor"))
		return
	}
	a.Out.Stepf(app.Bad, "STOP", "send %s devnet SOL to %s", merchant.SOL(r.NeedLamports), r.Owner.Address)
	a.Out.Linef("Use https://faucet.solana.com, a classmate or --funder. Then run `buyer setup --devnet` again.")
}
