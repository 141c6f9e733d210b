package agents

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/server"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// agentOptions are the flags that mcp and serve share.
type agentOptions struct {
	config     buyer.Config
	allowBuy   bool
	allowFetch bool
	brief      bool
}

func mcpCommand(a group) *cobra.Command {
	var o agentOptions
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the MCP tools on standard input and output",
		Long: `Mcp serves get_menu, quote, get_budget, get_purchase, list_purchases and
check_purchase to the MCP client that starts it, and buy if you pass
--allow-buy. The client never sees the key. It can lower the caps set here, and
cannot change the network, node or mint. For a model, pass --brief.
With --allow-fetch it can also pay for URLs, as "buyer fetch" does.

It logs one line a request to standard error.`,
		Example: `  buyer mcp --brief
  buyer mcp --brief --allow-buy --budget 2 --devnet`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serveStdio(cmd.Context(), o) },
	}
	a.addAgentFlags(cmd, &o)
	return cmd
}

func (a group) addAgentFlags(cmd *cobra.Command, o *agentOptions) {
	a.AddPurchaseFlags(cmd, &o.config)
	cmd.Flags().BoolVar(&o.allowBuy, "allow-buy", false, "let callers spend from the wallet, within the caps")
	cmd.Flags().BoolVar(&o.allowFetch, "allow-fetch", false, "add the fetch tool, which pays for URLs at the origins that [[allow]] lists in config.toml")
	cmd.Flags().BoolVar(&o.brief, "brief", false, "give the tools short results, as a model needs them; a purchase takes at most 1,200 bytes")
}

func (a group) serverOptions(o agentOptions) (server.Options, error) {
	// The mint's decimals come later, but a typo would refuse every caller's purchase.
	if budget := o.config.Budget; budget != "" {
		decimals := len(strings.TrimLeft(strings.TrimSpace(budget), "0123456789"))
		if _, err := pin.ParseAmount(budget, uint8(min(max(decimals-1, 0), math.MaxUint8))); err != nil {
			return server.Options{}, fmt.Errorf("--budget: %w", err)
		}
	}
	settings, err := a.Settings()
	if err != nil {
		return server.Options{}, err
	}
	for _, notice := range (policy.Request{Budget: o.config.Budget, BudgetRaw: o.config.BudgetRaw}).Lowered(settings) {
		a.Out.Notef("warning: %s", notice)
	}
	b, err := a.Open(o.config)
	log := zerolog.New(zerolog.SyncWriter(a.Out.Err)).With().Timestamp().Logger()
	surviveHangups(settings, log)
	return server.Options{
		Buyer: b, Settings: settings, Cap: policy.Request{Budget: o.config.Budget, BudgetRaw: o.config.BudgetRaw},
		AllowBuy: o.allowBuy, AllowFetch: o.allowFetch, Brief: o.brief, Log: log, Version: a.Version,
	}, err
}

// surviveHangups answers SIGHUP, which operators send to have a file read
// again, by saying how config.toml stands. Every request reads it anyway.
func surviveHangups(settings config.Settings, log zerolog.Logger) {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	go func() {
		for range hangups {
			if now, err := settings.Reload(); err != nil {
				log.Error().Str("error", text.Line(err.Error())).Msg("config.toml is broken, so purchases are stopped")
			} else {
				log.Info().Int("agents", len(now.Agents)).Msg("config.toml is read")
			}
		}
	}()
}

func (a group) serveStdio(ctx context.Context, o agentOptions) error {
	a.Out.JSON = false // standard output is the protocol's alone
	options, err := a.serverOptions(o)
	if err != nil {
		return err
	}
	if term.IsTerminal(int(a.In.Fd())) {
		a.Out.Notef("Waiting for MCP messages on standard input. Have your MCP client start this command; Ctrl-C ends it.")
	}
	if err := server.Stdio(ctx, options, a.In, os.Stdout); err != nil {
		return fmt.Errorf("the MCP session broke off: %w; a client must read the answers until it has closed its input", err)
	}
	return nil
}
