package prepare

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/gagliardetto/solana-go"
	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
)

type sandboxOptions struct {
	listen, like string
	storeFiles   []string
	reset        bool
}

func sandboxCommand(a group) *cobra.Command {
	var o sandboxOptions
	var profiles strings.Builder
	for _, p := range sandbox.Profiles() {
		fmt.Fprintf(&profiles, "\n  %-14s %s", p.Name, p.About)
	}
	cmd := &cobra.Command{
		Use:   "sandbox",
		Short: "Serve the sandbox's node, Gecko stand-in and x402 seller on loopback",
		Long: `Sandbox serves a small model of the chain, in Solana's JSON-RPC, a stand-in for
Gecko, in MCP, and an x402 seller, until it is interrupted. Its state lives in
the home folder. Another buyer, with any home, uses it through --rpc, --gecko
and --keypair. Other Solana clients find its WebSocket on the next port.

With --like it has the limits, errors and lags of a real service:
` + profiles.String(),
		Example: `  buyer sandbox --json
  buyer sandbox --like free-plan
  buyer sandbox --listen 127.0.0.1:8899 --store-file store/store.json --reset`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serveSandbox(cmd.Context(), o) },
	}
	f := cmd.Flags()
	f.StringVar(&o.listen, "listen", "127.0.0.1:0", "loopback `address` to serve on; port 0 picks a free one")
	f.StringVar(&o.like, "like", "", "behave like this `profile`; see above")
	f.StringArrayVar(&o.storeFiles, "store-file", nil, "add the store in this store.json `file`; repeatable")
	app.MarkPath(f, "store-file")
	f.BoolVar(&o.reset, "reset", false, "start the chain afresh; the journal is kept")
	return cmd
}

func (a group) serveSandbox(ctx context.Context, o sandboxOptions) error {
	if a.Devnet || a.Mainnet {
		return errors.New("the sandbox never poses as a public cluster; drop the network flag")
	}
	settings, err := a.Settings()
	if err != nil {
		return err
	}
	like, err := sandbox.Like(o.like)
	if err != nil {
		return err
	}
	var stores []program.Store
	for _, path := range o.storeFiles { // before --reset can discard anything
		file, err := config.LoadStoreFile(path)
		if err != nil {
			return err
		}
		stores = append(stores, file.Store(program.ClassAuthority, program.ClassMint))
	}
	box, err := sandbox.Open(sandbox.Options{Dir: home.SandboxDir(settings.Home), Reset: o.reset, Like: like})
	if err != nil {
		return err
	}
	a.Closers = append(a.Closers, box.Close)
	if err := box.SetPace(like.BlockTime); err != nil { // a killed server may have left its own
		return err
	}
	for _, store := range stores {
		if err := box.Stock(store); err != nil {
			return fmt.Errorf("add the store %s: %w", store.Name, err)
		}
	}
	urls, err := box.Serve(o.listen)
	if err != nil {
		return err
	}
	a.Out.Linef("Serving the sandbox until Ctrl-C. Buy from it with:")
	a.Out.Linef(`  buyer buy "one espresso" --rpc %s --gecko %s --keypair %s`, urls.RPC, urls.Gecko, config.ShellWord(box.KeyPath()))
	a.Out.Linef("Or pay its x402 seller:")
	a.Out.Linef(`  buyer fetch %s/v2 --rpc %s --keypair %s`, urls.Seller, urls.RPC, config.ShellWord(box.KeyPath()))
	a.Out.Linef("WebSocket: %s", urls.WebSocket)
	if like.Name != "" {
		a.Out.Linef("Like %s: %s.", like.Name, like.About)
	}
	if a.Out.JSON { // on one line, so that a script can read it and go on
		err = json.NewEncoder(a.Out.Out).Encode(struct {
			RPC       string           `json:"rpc"`
			Gecko     string           `json:"gecko"`
			Keypair   string           `json:"keypair"`
			Buyer     solana.PublicKey `json:"buyer"`
			Mint      solana.PublicKey `json:"mint"`
			Lookalike solana.PublicKey `json:"lookalike"`
			Store     string           `json:"store"`
			Faucet    string           `json:"faucet"`
			Seller    string           `json:"seller"`
			PayTo     solana.PublicKey `json:"pay_to"`
			WebSocket string           `json:"ws"`
			Like      string           `json:"like,omitempty"`
		}{urls.RPC, urls.Gecko, box.KeyPath(), box.BuyerKey().PublicKey(), program.ClassMint, program.LookalikeMint, program.ClassStoreName, urls.Faucet, urls.Seller, box.Seller().Payee, urls.WebSocket, like.Name})
	}
	if err == nil {
		<-ctx.Done()
	}
	return err
}
