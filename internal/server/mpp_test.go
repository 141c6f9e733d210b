package server

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/pinbuy/pinbuy/internal/sandbox"
)

func TestTheProxyAndTheToolsPayByMPP(t *testing.T) {
	m := newMarket(t)
	m.paths.HandleFunc("/mpp/memo", func(out http.ResponseWriter, r *http.Request) { // as the official server fails
		if sandbox.CredentialOf(r) == "" {
			m.box.Seller().ServeHTTP(out, r)
			return
		}
		m.box.Seller().ServeHTTP(httptest.NewRecorder(), r)
		out.Header().Set(sandbox.ChallengeHeader, `Payment id="fresh"`)
		out.WriteHeader(http.StatusInternalServerError)
	})
	m.start()
	call := func(tool, arguments string, wants ...string) document {
		return m.expect(bearing(m.token, request(nil, "POST", "/mcp", toolCall(tool, arguments))), 200, wants...)
	}
	call("quote", fmt.Sprintf(`{"url": %q}`, m.origin+"/mpp/split"), "result.structuredContent.total_raw=10000").
		says(t, "result.structuredContent.offers", sandbox.Partner().String())
	call("fetch", fetchOf("a", m.origin+"/mpp/gateway")).says(t, "result.structuredContent.response.body", "paid for")
	m.gets(m.ask("GET", "/mpp/gateway", "", "Idempotency-Key: a"), 200, "Buyer-Paid-Raw: 10000").has(t, "goods=paid for")
	m.gets(m.ask("GET", "/mpp/header", "", "Buyer-Authorization: Bearer key"), 200).has(t, "goods=paid for")

	// No challenge reaches a client, which might pay it too.
	m.gets(m.ask("GET", "/mpp", "", "Buyer-Authorization: Bearer key"), 402, "Buyer-Kind: refused", "Www-Authenticate: ")
	m.gets(m.ask("GET", "/mpp/memo", ""), 500, "Www-Authenticate: ")
	m.expectPayments(3)
}
