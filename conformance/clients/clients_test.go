//go:build conformance

// Package clients runs other people's clients against the buyer binary: the
// ERC-8128 authors' library, the official TypeScript MCP SDK, the Standard
// Webhooks verifier and, through the paying proxy, curl and the official openai package.
//
// The tests need curl and Node.js:
//
//	npm ci --prefix conformance/clients
//	go test -tags conformance ./conformance/clients
//
// For the library's own speed, run node conformance/clients/verify-rate.js.
package clients

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/internal/httpsig"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/testkit"
)

var secret = "0x" + strings.Repeat("a", 64)

// An answer holds what these tests read of a verdict, an outcome or a problem.
type answer struct {
	Field, Kind, Signature, Reason string
	Asked, Found, Status           int
	Pin                            struct{ Requester string }
	Menu                           struct{ Store string }
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func node[T any](t *testing.T, args ...string) (printed T) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "node", args...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("node %s: %v; has `npm ci --prefix conformance/clients` run?", args[0], err)
	}
	check(t, json.Unmarshal(out, &printed))
	return printed
}

// freshHome points the buyer at a new sandbox that trusts secret.
func freshHome(t *testing.T) {
	signer, err := httpsig.NewEthereumSigner(secret, 1)
	check(t, err)
	home := t.TempDir()
	t.Setenv("BUYER_HOME", home)
	t.Setenv("DEV3PACK_HOME", home)
	check(t, os.WriteFile(filepath.Join(home, "config.toml"), fmt.Appendf(nil, "[[agent]]\nname = 'node'\nkeyid = '%s'\n", signer.KeyID()), 0o600))
}

func serve(t *testing.T, binary string, flags ...string) (url string) {
	freshHome(t)
	cmd := exec.CommandContext(t.Context(), binary, append([]string{"serve", "--json", "--allow-buy", "--listen", "127.0.0.1:0"}, flags...)...)
	cmd.Stderr = t.Output()
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	var ready struct{ URL string }
	check(t, json.NewDecoder(out).Decode(&ready))
	return ready.URL
}

func TestClients(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "buyer.exe") // Windows needs the suffix
	if out, err := exec.Command("go", "build", "-o", binary, "../../cmd/buyer").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	type purchase struct{ Bought, Replayed, Read answer }

	t.Run("erc8128 buys", func(t *testing.T) {
		got := node[purchase](t, "purchase.js", serve(t, binary, "--legacy-erc8128"), secret)
		if got.Bought.Kind != "landed" || got.Bought.Pin.Requester != "node" || got.Read != got.Bought || got.Replayed.Reason != "nonce_reused" {
			t.Errorf("%+v", got)
		}
	})
	t.Run("the legacy form is off by default", func(t *testing.T) {
		if got := node[purchase](t, "purchase.js", serve(t, binary), secret); got.Bought.Reason != "no_acceptable_signature" {
			t.Errorf("%+v", got)
		}
	})
	t.Run("MCP over stdio", func(t *testing.T) {
		freshHome(t)
		if bought := callTools(t, binary); bought.Kind != "landed" {
			t.Errorf("%+v", bought)
		}
	})
	t.Run("MCP over HTTP", func(t *testing.T) {
		if bought := callTools(t, serve(t, binary, "--full")+"/mcp"); bought.Status != 401 || !strings.Contains(bought.Reason, "signature_missing") {
			t.Errorf("%+v", bought)
		}
	})
	t.Run("MCP over signed HTTP", func(t *testing.T) {
		if bought := callTools(t, serve(t, binary, "--legacy-erc8128", "--full")+"/mcp", secret); bought.Kind != "landed" || bought.Pin.Requester != "node" {
			t.Errorf("%+v", bought)
		}
	})
	t.Run("MCP with a token", func(t *testing.T) { buyWithAToken(t, binary) })
	t.Run("full MCP with a token", func(t *testing.T) { buyWithAToken(t, binary, "--full") })
	t.Run("a webhook's signature verifies", func(t *testing.T) { verifyAWebhook(t, binary) })
	t.Run("curl pays through the proxy", func(t *testing.T) { payWithCurl(t, binary) })
	t.Run("openai pays through the proxy", func(t *testing.T) { payWithOpenAI(t, binary) })
	t.Run("the rate script runs", func(t *testing.T) {
		if got := node[map[string]any](t, "verify-rate.js", "5"); got["verified"] != 5.0 || got["per_second"] == nil {
			t.Error(got)
		}
	})
}

// callTools lists the tools, checks recorded case 5 and reads the menu. It
// returns what a call of buy gave.
func callTools(t *testing.T, target string, secret ...string) answer {
	type object = map[string]any
	beans := testkit.SharedJSON[struct {
		Ask            string
		Context, Calls object
	}](t, "recorded/cases/5-beans.json")
	calls, err := json.Marshal([]object{
		{"name": "check_purchase", "arguments": object{"prepared_answer": beans.Calls["prepare_purchase"], "intent": object{
			"ask": beans.Ask, "store": beans.Context["store"], "product": "Beans", "quantity": 2, "budget_raw": beans.Context["budget_raw"],
			"mint": beans.Context["pay_mint"], "buyer": beans.Context["buyer"], "network": beans.Context["network"],
			"store_authority": program.ClassAuthority, "menu_price_raw": 1500000,
		}}},
		{"name": "get_menu"},
		{"name": "buy", "arguments": object{"id": "a", "ask": "one espresso"}},
	})
	check(t, err)
	got := node[struct {
		Tools   []string
		Results [3]answer
	}](t, append([]string{"tools.js", target, string(calls)}, secret...)...)
	if fmt.Sprint(got.Tools) != "[buy check_purchase get_budget get_menu get_purchase list_purchases quote]" ||
		got.Results[0] != (answer{Field: "quantity", Asked: 2, Found: 1}) || got.Results[1].Menu.Store != program.ClassStoreName {
		t.Errorf("%+v", got)
	}
	return got.Results[2]
}
