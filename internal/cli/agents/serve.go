package agents

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/server"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

type serveOptions struct {
	agentOptions
	listen string
	http   server.HTTPOptions
}

func serveCommand(a group) *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the MCP tools, purchases and a paying proxy over HTTP",
		Long: `Serve answers MCP at /mcp and plain requests at /v1/purchases. Anyone may check
a purchase or read a menu. The rest needs the token or signature of an agent
("buyer agent add"), and buying also needs --allow-buy. Reviewers and approvers
in [roles.keys] can use "buyer approvals --url" and "buyer approve --url".

With --allow-fetch, any HTTP client pays for an API by changing its base URL to
/v1/proxy/SCHEME/HOST. It sends the agent's token as its bearer token, an id as
Idempotency-Key, and the seller's own Authorization as Buyer-Authorization.

A change to config.toml holds from the next request, and "buyer freeze" stops
every purchase. /healthz says that the server runs, and /readyz that it could
buy. /metrics needs a token too.

--rate and --max-in-flight apply to each agent, and to all other callers
together. It logs one line a request to standard error. On SIGTERM or Ctrl-C it
finishes the requests in flight, and their receipts. It speaks plain HTTP: put
TLS in front of it.`,
		Example: `  buyer serve
  buyer serve --allow-buy --budget 2
  buyer serve --allow-fetch --allow-origin https://api.example --budget 0.05
  buyer serve --devnet --listen 0.0.0.0 --origin https://buyer.example`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), o) },
	}
	a.addAgentFlags(cmd, &o.agentOptions)
	f := cmd.Flags()
	f.StringVar(&o.listen, "listen", "127.0.0.1", "`host[:port]`, or a loopback port, to serve on; the port defaults to $PORT, else 8128, and 0 picks a free one")
	f.StringVar(&o.http.Origin, "origin", "", "the `URL` at which agents reach the server, such as https://buyer.example (default: the loopback address served)")
	f.BoolVar(&o.http.Legacy, "legacy-erc8128", false, "also accept the untagged form of ERC-8128, which @slicekit/erc8128 0.2 and 0.3 sign")
	f.Uint32Var(&o.http.BodyBytes, "max-body", 256<<10, "the most `bytes` in a request's body; 0 lifts the limit")
	f.Uint32Var(&o.http.Rate, "rate", 50, "`requests` a second, in bursts of twice as many; 0 lifts the limit")
	f.Uint32Var(&o.http.InFlight, "max-in-flight", 64, "`requests` that may run at once; 0 lifts the limit")
	return cmd
}

// listenAddress lets PORT choose only the port: a stray variable must not put
// a wallet's server on every interface.
func listenAddress(listen, port string) string {
	listen = cmp.Or(strings.TrimSpace(listen), "127.0.0.1")
	if strings.Trim(listen, "0123456789") == "" { // a resolver could read it as an address
		return "127.0.0.1:" + listen
	}
	if _, _, err := net.SplitHostPort(listen); err == nil {
		return listen
	}
	return net.JoinHostPort(strings.Trim(listen, "[]"), cmp.Or(strings.TrimSpace(port), "8128"))
}

func (a group) serve(ctx context.Context, o serveOptions) error {
	options, err := a.serverOptions(o.agentOptions)
	if err != nil {
		return err
	}
	o.http.Options = options
	settings := options.Settings
	listener, err := net.Listen("tcp", listenAddress(o.listen, os.Getenv("PORT")))
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen or PORT", err)
	}
	defer listener.Close()
	served, err := server.NewHTTP(listener, o.http)
	if err != nil {
		return err
	}
	url := "http://" + listener.Addr().String()
	a.Out.Linef("Serving %s on %s until Ctrl-C; MCP is at /mcp.", settings.Network, url)
	if o.allowFetch {
		for _, origin := range server.ListedOrigins(settings) {
			a.Out.Linef("To pay for %s, use %s.", text.Line(origin), text.Line(cmp.Or(strings.TrimRight(o.http.Origin, "/"), url)+server.ProxyPath(origin)))
		}
	}
	switch {
	case len(settings.Agents) == 0:
		a.Out.Linef("config.toml has no [[agent]], so callers can only check purchases and read menus; `buyer agent add` adds one.")
	case !o.allowBuy && !o.allowFetch:
		a.Out.Linef("Agents can read their purchases, but not buy; --allow-buy lets them.")
	}
	if !served.TakesTokens() && slices.ContainsFunc(settings.Agents, func(a config.Agent) bool { return a.TokenHash != "" }) {
		a.Out.Notef("warning: tokens will be refused, since others could read them on the way; listen on loopback, or put TLS in front and give an https --origin")
	}
	if a.Out.JSON { // on one line, so that a script can read it and go on
		if err := json.NewEncoder(a.Out.Out).Encode(struct {
			URL      string      `json:"url"`
			Network  pin.Network `json:"network"`
			AllowBuy bool        `json:"allow_buy"`
		}{url, settings.Network, o.allowBuy}); err != nil {
			return err
		}
	}
	return served.Serve(ctx)
}
