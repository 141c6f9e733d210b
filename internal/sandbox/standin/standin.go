// Package standin plays Gecko for the sandbox: an MCP server with sessions and
// event streams, whose four tools answer from a ledger in Gecko's shapes.
//
// It echoes whatever network label it is given, as Gecko does, and never calls
// an rpc_url. It leaves out the prose that Gecko adds for language models.
package standin

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pinbuy/pinbuy/internal/rail/letmebuy/gecko"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

// Buyers exit without ending their sessions, which would otherwise pile up.
const idleSession = time.Minute

// Options make the stand-in lie. The zero value is honest.
type Options struct {
	// Rewrite replaces a tool's answer or decline, after the tool has run. The
	// result is served as it is, JSON or not. Calls can be concurrent.
	Rewrite func(tool gecko.Tool, arguments, honest json.RawMessage) json.RawMessage
	// DropSubmissions makes submit_transaction claim success and send nothing.
	DropSubmissions bool
}

type standin struct {
	ledger  *ledger.Ledger
	options Options
	server  *mcp.Server
}

// Handler returns the MCP endpoint, which answers on any path.
func Handler(l *ledger.Ledger, o Options) http.Handler {
	s := &standin{l, o, mcp.NewServer(&mcp.Implementation{Name: "pinbuy-gecko-standin", Version: "1"}, nil)}
	offer(s, gecko.ListStores, s.list, "List the sandbox's stores and their menus.")
	offer(s, gecko.PreparePurchase, s.prepare, "Build and simulate the unsigned purchase of one unit.")
	offer(s, gecko.VerifySigned, s.verify, "Compare signed bytes with a binding. The signature itself is not checked.")
	offer(s, gecko.SubmitTransaction, s.submit, "Send signed bytes that match their binding to the sandbox.")
	return mcp.NewStreamableHTTPHandler(
		func(*http.Request) *mcp.Server { return s.server },
		&mcp.StreamableHTTPOptions{SessionTimeout: idleSession},
	)
}

// An object is part of an answer. Answers are written as literals, apart from
// the client's types, so that a wrong key on one side fails on the other.
type object map[string]any

func decline(code, reason string, more object) object {
	answer := object{"refused": true, "code": code, "reason": reason}
	maps.Copy(answer, more)
	return answer
}

// offer adds a tool. An error from run is what Gecko reports when its node fails.
func offer[Arguments any](s *standin, tool gecko.Tool, run func(Arguments) (object, error), description string) {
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
			answer = object{"error": "RpcError: " + failure.Error()}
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
