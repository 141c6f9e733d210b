package cli

import (
	"encoding/json"
	"net/http/httptest"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/sandbox"
)

// brokenrelay REASON serves a Gecko whose submissions fail so, and points GECKO_MCP_URL at it.
func init() {
	scriptCommands["brokenrelay"] = func(ts *testscript.TestScript, _ bool, args []string) {
		failed, err := json.Marshal(map[string]any{"refused": true, "code": "send-failed", "reason": args[0]})
		ts.Check(err)
		rewrite := func(tool gecko.Tool, _, honest json.RawMessage) json.RawMessage {
			if tool == gecko.SubmitTransaction {
				return failed
			}
			return honest
		}
		server := httptest.NewServer(sandbox.GeckoHandler(servedBy(ts).box.Ledger, sandbox.GeckoOptions{DropSubmissions: true, Rewrite: rewrite}))
		ts.Defer(server.Close)
		ts.Setenv("GECKO_MCP_URL", server.URL)
	}
}
