//go:build conformance

package clients

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// buyWithAToken takes the stock SDK through every private tool, on a server
// that was already running when its agent was added.
func buyWithAToken(t *testing.T, binary string, flags ...string) {
	url := serve(t, binary, append(flags, "--preparer=local", "--budget=4")...) + "/mcp/"
	var added struct{ Token string }
	out, err := exec.Command(binary, "agent", "add", "stock", "--daily", "5", "--json").Output()
	check(t, err)
	check(t, json.Unmarshal(out, &added))
	const items = `"items": [{"product": "Espresso", "quantity": 2}, {"product": "Beans", "quantity": 1}]`
	got := node[struct {
		Progress []string
		Results  [6]struct {
			Kind, Money string
			Total       int `json:"total_raw"`
			Left        int `json:"left_raw"`
			Earlier     struct{ Kind string }
			Purchases   []struct{ ID string }
		}
	}](t, "tools.js", url, `[
		{"name": "quote", "arguments": {`+items+`}},
		{"name": "buy", "arguments": {"id": "a", `+items+`}},
		{"name": "buy", "arguments": {"id": "a", "ask": "one espresso"}},
		{"name": "get_purchase", "arguments": {"id": "a"}},
		{"name": "get_budget"},
		{"name": "list_purchases"}]`, added.Token)
	r := got.Results
	if r[0].Total != 3_500_000 || r[1].Money != "Paid 3.5 tokens (3500000 raw)." || r[2].Earlier.Kind != "landed" || r[3].Kind != "landed" ||
		r[4].Left != 1_500_000 || len(r[5].Purchases) != 1 || !slices.Contains(got.Progress, "sign: ok") {
		t.Errorf("%+v", got)
	}
}

// verifyAWebhook has the Standard Webhooks library check an event's signature.
func verifyAWebhook(t *testing.T, binary string) {
	const key = "whsec_c2l4dGVlbiBvciBtb3JlIGJ5dGVz"
	posted := make(chan [2]string, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		headers := map[string]string{}
		for name := range r.Header {
			headers[name] = r.Header.Get(name)
		}
		encoded, _ := json.Marshal(headers)
		body, _ := io.ReadAll(r.Body)
		posted <- [2]string{string(encoded), string(body)}
	}))
	defer receiver.Close()
	url, path := serve(t, binary, "--legacy-erc8128"), filepath.Join(os.Getenv("BUYER_HOME"), "config.toml")
	settings, err := os.ReadFile(path)
	check(t, err)
	check(t, os.WriteFile(path, fmt.Appendf(settings, "[webhook]\nurl = '%s'\nsecret = '%s'\n", receiver.URL, key), 0o600))
	bought := node[struct{ Bought answer }](t, "purchase.js", url, secret).Bought
	if bought.Kind != "landed" {
		t.Fatalf("%+v", bought)
	}
	event := <-posted
	if got := node[struct{ Data answer }](t, "webhook.js", key, event[0], event[1]); got.Data != bought {
		t.Errorf("announced %+v, bought %+v", got.Data, bought)
	}
}
