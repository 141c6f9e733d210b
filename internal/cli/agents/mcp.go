package agents

import (
	"cmp"
	"context"
	"errors"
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
	"github.com/pinbuy/pinbuy/internal/rail/web"
	"github.com/pinbuy/pinbuy/internal/server"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// agentOptions are the flags that mcp and serve share.
type agentOptions struct {
	config     buyer.Config
	allowBuy   bool
	allowFetch bool
	catalog    string
	full       bool
}

func mcpCommand(a group) *cobra.Command {
	var o agentOptions
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the MCP tools on standard input and output",
		Long: `Mcp serves tools to the MCP client that starts it: get_menu, quote, get_budget,
get_purchase, list_purchases and check_purchase, and buy if you pass --allow-buy.
The client never sees the key. It can lower the caps set here, and cannot change
the network, node or mint.

--allow-fetch adds fetch, which pays for URLs at the origins that you allow, and
search. Without --allow-buy, the tools for stores are then left out.

Results are short, as a model needs them. It logs one line a request to standard
error.`,
		Example: `  buyer mcp
  buyer mcp --allow-buy --budget 2 --devnet
  buyer mcp --allow-fetch --allow-origin https://api.example --budget 0.05`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serveStdio(cmd.Context(), o) },
	}
	a.addAgentFlags(cmd, &o)
	return cmd
}

func (a group) addAgentFlags(cmd *cobra.Command, o *agentOptions) {
	a.AddPurchaseFlags(cmd, &o.config)
	f := cmd.Flags()
	f.Lookup("timeout").Usage = "how long one request may take, such as 30s (default 90s, and 4m for a URL)"
	f.BoolVar(&o.allowBuy, "allow-buy", false, "let callers buy from stores, within the caps")
	f.BoolVar(&o.allowFetch, "allow-fetch", false, "let callers pay for URLs at the allowed origins, within the caps")
	f.StringSliceVar(&o.config.AllowOrigins, "allow-origin", nil,
		"an origin's `URL` that callers may fetch, beside those of [[allow]] in config.toml; repeat it for more")
	f.StringVar(&o.catalog, "catalog", "", "the `URL` of the catalogue for the search tool; with --allow-fetch, pay.sh's by default")
	f.BoolVar(&o.full, "full", false, "give the tools long results, with the whole pin, steps and receipt")
	f.Bool("brief", true, "short results, which are the default")
	f.Lookup("brief").Hidden = true
}

func (a group) serverOptions(o agentOptions) (server.Options, error) {
	// The mint's decimals come later, but a typo would refuse every caller's purchase.
	if budget := o.config.Budget; budget != "" {
		decimals := len(strings.TrimLeft(strings.TrimSpace(budget), "0123456789"))
		if _, err := pin.ParseAmount(budget, uint8(min(max(decimals-1, 0), math.MaxUint8))); err != nil {
			return server.Options{}, fmt.Errorf("--budget: %w", err)
		}
	}
	if len(o.config.AllowOrigins) > 0 && !o.allowFetch {
		return server.Options{}, errors.New("--allow-origin says what may be fetched, but fetching is off; add --allow-fetch")
	}
	b, err := a.Open(o.config)
	if err != nil {
		return server.Options{}, err
	}
	settings := b.Home().Settings
	if o.allowFetch {
		a.warnOfOrigins(settings)
		o.catalog = cmp.Or(o.catalog, web.DefaultCatalog)
	}
	for _, notice := range (policy.Request{Budget: o.config.Budget, BudgetRaw: o.config.BudgetRaw}).Lowered(settings) {
		a.Out.Notef("warning: %s", notice)
	}
	log := zerolog.New(zerolog.SyncWriter(a.Out.Err)).With().Timestamp().Logger()
	surviveHangups(settings, log)
	return server.Options{
		Buyer: b, Settings: settings, Cap: policy.Request{Budget: o.config.Budget, BudgetRaw: o.config.BudgetRaw},
		AllowBuy: o.allowBuy, AllowFetch: o.allowFetch, Catalog: o.catalog, Full: o.full, Log: log, Version: a.Version,
	}, nil
}

func (a group) warnOfOrigins(settings config.Settings) {
	if len(server.ListedOrigins(settings)) == 0 {
		a.Out.Notef("warning: no origin is allowed, so nothing can be fetched; give one as --allow-origin, or in an [[allow]] entry of config.toml")
	}
	for _, origin := range server.UnreachableOrigins(settings) {
		a.Out.Notef("warning: %s will be refused, since it is not https; "+
			"for a seller on your own network, give it an [[allow]] entry with private = true in config.toml", text.Line(origin))
	}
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
