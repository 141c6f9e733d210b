package sandbox

// This file plays Gecko for the sandbox: an MCP server with sessions and
// event streams, whose four tools answer from a ledger in Gecko's shapes.
//
// It reads stores as of the finalized block, as Gecko does. It echoes whatever
// network label it is given, and never calls an rpc_url. It leaves out the prose
// that Gecko adds for language models.

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

// GeckoOptions make the stand-in slow, or lie. The zero value is quick and honest.
type GeckoOptions struct {
	// Rewrite replaces a tool's answer or decline, after the tool has run. The
	// result is served as it is, JSON or not. Calls can be concurrent.
	Rewrite func(tool gecko.Tool, arguments, honest json.RawMessage) json.RawMessage
	// DropSubmissions makes submit_transaction claim success and send nothing.
	DropSubmissions bool
	// FirstPoll is how long submit_transaction sleeps after its send. Gecko sleeps 1.5 s.
	FirstPoll time.Duration
}

type standin struct {
	ledger  *ledger.Ledger
	options GeckoOptions
	server  *mcp.Server
}

// A GeckoEndpoint is the MCP server, which answers on any path. Like Gecko, it
// keeps a session until its client deletes it.
type GeckoEndpoint struct {
	http.Handler
	server *mcp.Server
}

// Sessions returns how many sessions are open.
func (e GeckoEndpoint) Sessions() int { return len(slices.Collect(e.server.Sessions())) }

// GeckoHandler returns a new Endpoint.
func GeckoHandler(l *ledger.Ledger, o GeckoOptions) GeckoEndpoint {
	s := &standin{l, o, mcp.NewServer(&mcp.Implementation{Name: "pinbuy-gecko-standin", Version: "1"}, nil)}
	offer(s, gecko.ListStores, s.list, "List the sandbox's stores and their menus.")
	offer(s, gecko.PreparePurchase, s.prepare, "Build and simulate the unsigned purchase of one unit.")
	offer(s, gecko.VerifySigned, s.verify, "Compare signed bytes with a binding. The signature itself is not checked.")
	offer(s, gecko.SubmitTransaction, s.submit, "Send signed bytes that match their binding to the sandbox.")
	return GeckoEndpoint{mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.server }, nil), s.server}
}

// A geckoObject is part of an answer. Answers are written as literals, apart from
// the client's types, so that a wrong key on one side fails on the other.
type geckoObject map[string]any

func decline(code, reason string, more geckoObject) geckoObject {
	answer := geckoObject{"refused": true, "code": code, "reason": reason}
	maps.Copy(answer, more)
	return answer
}

// offer adds a tool. An error from run is what Gecko reports when its node fails.
func offer[Arguments any](s *standin, tool gecko.Tool, run func(Arguments) (geckoObject, error), description string) {
	schema := schemaOf(tool)
	handle := func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		raw := req.Params.Arguments
		if len(raw) == 0 {
			raw = json.RawMessage("{}")
		}
		arguments, err := decode[Arguments](schema, raw)
		if err != nil {
			return result("Input validation error: "+err.Error(), true), nil //nolint:nilerr // Gecko reports this as a result
		}
		answer, failure := run(arguments)
		if failure != nil {
			answer = geckoObject{"error": "RpcError: " + failure.Error()}
		}
		text, err := json.Marshal(answer)
		if err != nil {
			return nil, err
		}
		if failure == nil && s.options.Rewrite != nil {
			text = s.options.Rewrite(tool, raw, text)
		}
		return result(string(text), failure != nil), nil
	}
	s.server.AddTool(&mcp.Tool{Name: string(tool), Description: description, InputSchema: schema}, handle)
}

func result(text string, isError bool) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: isError}
}

// orNull writes the empty string as JSON's null.
func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// The keys that a gated endpoint knows. They are no secrets and guard nothing real.
const (
	GeckoKey    = "gecko_sk_sandbox"
	DisabledKey = "gecko_sk_sandbox_disabled" // issued, but not for this endpoint
)

// GatedGecko demands a key of every request, as the class's endpoints do.
func GatedGecko(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reason := "invalid_token"
		switch scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " "); {
		case !strings.EqualFold(scheme, "Bearer") || key == "":
			reason = "missing_token"
		case key == DisabledKey:
			reason = "not_enabled"
		case key == GeckoKey:
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusForbidden)
		// A failed write means that the client has gone.
		_ = json.NewEncoder(w).Encode(geckoObject{"error": "gecko key required", "reason": reason})
	})
}
