package sandbox_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

// like returns a sandbox and a way to call its node with no network, so that a test's clock can be a fake one.
func like(name string) (*sandbox.Sandbox, func(method, params string, args ...any) string) {
	s := must(sandbox.Open(sandbox.Options{Like: must(sandbox.Like(name))}))
	node := s.NodeHandler()
	return s, func(method, params string, args ...any) string {
		answer := httptest.NewRecorder()
		body := fmt.Sprintf(`{"jsonrpc":"2.0","id":7,"method":%q,"params":[%s]}`, method, fmt.Sprintf(params, args...))
		node.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)))
		answer.Header().Del("Content-Type")
		return fmt.Sprint("HTTP ", answer.Code, answer.Header(), answer.Body)
	}
}

func TestPublicLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, call := like("public")
		for _, c := range []struct {
			method, params string
			calls          int
		}{{"getTransaction", fmt.Sprintf("%q", solana.Signature{1}), 10}, {"getSlot", "", 40}, {"getHealth", "", 40}} {
			for i := range c.calls {
				contains(t, call(c.method, c.params), "HTTP 200", fmt.Sprintf("Method-Limit:[%d]", c.calls), fmt.Sprintf("Remaining:[%d]", c.calls-i-1))
			}
			contains(t, call(c.method, c.params), "HTTP 429", `"code":429`, "Retry-After:[10]")
		}
		time.Sleep(7 * time.Second)
		for range 10 {
			contains(t, call("getVersion", ""), "HTTP 200")
		}
		contains(t, call("getVersion", ""), "HTTP 429", "Retry-After:[3]")
		contains(t, call("sandboxAdvance", "1"), "HTTP 200")
		time.Sleep(3 * time.Second)
		contains(t, call("getSlot", ""), "HTTP 200")
	})
}

func TestFreePlanLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, call := like(" Free-Plan")
		keys := func(n int) string { return strings.Repeat(fmt.Sprintf(",%q", program.ClassMint), n)[1:] }
		contains(t, call("getMultipleAccounts", "[%s]", keys(5)), `"result"`)
		contains(t, call("getMultipleAccounts", "[%s]", keys(6)), "HTTP 413", "-32615", "limited to a 5 range")
		contains(t, call("sendTransaction", `%q,{"encoding":"base64"}`, purchase(s, "Espresso").MustToBase64()), `"result"`)
		contains(t, call("sendTransaction", `%q,{"encoding":"base64"}`, purchase(s, "Beans").MustToBase64()), "HTTP 429", "Retry-After:[1]")
		equal(t, "landed", must(s.Count()), 1)
		for range 7 {
			contains(t, call("getSlot", ""), "HTTP 200")
		}
		contains(t, call("getSlot", ""), "HTTP 429 map[]", "-32007")
		time.Sleep(time.Second)
		contains(t, call("getSlot", ""), "HTTP 200")
	})
}

func TestStrictAndNoHistory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, call := like("strict")
		signature, slot := buy(s, "Espresso"), must(s.Slot())
		contains(t, call("getTransaction", `%q,{"minContextSlot":1}`, signature), "-32602", "Invalid params: unknown field(s) minContextSlot")
		contains(t, call("getTransaction", `%q`, solana.Signature{}), "-32602")
		contains(t, call("getTransaction", `%q,{"encoding":"base64","commitment":"finalized"}`, signature), `"meta"`)
		contains(t, call("getSignatureStatuses", `[%q],{"minContextSlot":1}`, signature), "finalized")
		contains(t, call("getBalance", `%q,{"minContextSlot":%d}`, program.ClassMint, slot), `{"code":-32000,"message":"RPC_SLOT_BEHIND_MIN_CONTEXT_SLOT"}`)
		time.Sleep(2 * ledger.BlockTime)
		contains(t, call("getBalance", `%q,{"minContextSlot":%d}`, program.ClassMint, slot), `"result"`)

		s, call = like("no-history")
		signature = buy(s, "Espresso")
		contains(t, call("getTransaction", `%q`, signature), "-32011")
		contains(t, call("getSignaturesForAddress", `%q`, program.ClassMint), "-32011")
		contains(t, call("getSignatureStatuses", `[%q],{"searchTransactionHistory":true}`, signature), "-32011")
		contains(t, call("getSignatureStatuses", `[%q]`, signature), "finalized")
		contains(t, call("getFirstAvailableBlock", ""), `"result"`)
	})
	_, err := sandbox.Like("devnet")
	contains(t, fmt.Sprint(err), `"devnet"`, "public, free-plan, strict, no-history, slow-finality")
}

func TestSlowFinalityOnAStoredChain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := sandbox.Options{Dir: t.TempDir()}
		plain := must(sandbox.Open(o))
		time.Sleep(time.Minute)
		before := buy(plain, "Espresso")
		final := must(plain.Head(ledger.Finalized))
		o.Like = must(sandbox.Like("slow-finality"))
		s := must(sandbox.Open(o))
		after := buy(s, "Beans")
		equal(t, "final stays final", must(s.Status(before)).Final, true)
		equal(t, "the final time", must(s.Head(ledger.Finalized)).Time, final.Time)
		time.Sleep(12 * time.Second)
		equal(t, "after 12 s", fmt.Sprint(must(s.Status(after)).Final, must(s.StoreAt(ledger.Finalized, program.ClassStoreName)).TotalPurchases), "false 1")
		time.Sleep(time.Second)
		equal(t, "after 13 s", fmt.Sprint(must(s.Status(after)).Final, must(s.StoreAt(ledger.Finalized, program.ClassStoreName)).TotalPurchases), "true 2")
		equal(t, "one height for all", must(plain.Height()), must(s.Height()))
		equal(t, "close", s.Close(), nil)
		equal(t, "pace", must(plain.Head(ledger.Confirmed)).Pace, ledger.BlockTime)
	})
}

func TestWebSocket(t *testing.T) {
	s, urls := serve(t, sandbox.Options{Manual: true, FinalityGap: 32})
	port := func(url string) uint16 { return netip.MustParseAddrPort(url[strings.Index(url, "//")+2:]).Port() }
	equal(t, "port", port(urls.WebSocket), port(urls.RPC)+1)
	conn, _, err := websocket.Dial(t.Context(), urls.WebSocket, nil) //nolint:bodyclose // The library closes it.
	if err != nil {
		t.Fatal(err)
	}
	send := func(format string, args ...any) {
		equal(t, "write", conn.Write(t.Context(), websocket.MessageText, fmt.Appendf(nil, `{"jsonrpc":"2.0",`+format+`}`, args...)), nil)
	}
	expect := func(wants ...string) {
		t.Helper()
		_, got, err := conn.Read(t.Context())
		contains(t, fmt.Sprint(string(got), err), wants...)
	}
	signature := purchase(s, "Espresso").Signatures[0]
	send(`"method":"ping"`)
	for i, level := range []string{"finalized", "confirmed", "confirmed"} {
		send(`"id":7,"method":"signatureSubscribe","params":[%q,{"commitment":%q}]`, signature, level)
		expect(fmt.Sprintf(`"result":%d`, i+1))
	}
	send(`"id":7,"method":"signatureUnsubscribe","params":[2]`)
	expect(`"result":true`)
	buy(s, "Espresso")
	expect("signatureNotification", `"subscription":3`, `"err":null`)
	send(`"id":7,"method":"signatureUnsubscribe","params":[3]`)
	expect("-32602")
	equal(t, "advance", s.Advance(32), nil)
	expect(`"subscription":1`)
	equal(t, "close", s.Close(), nil)
	expect("EOF")
}

func TestATakenNextPortMovesOnlyTheWebSocket(t *testing.T) {
	s, urls := serve(t, sandbox.Options{})
	equal(t, "close", s.Close(), nil)
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", strings.TrimPrefix(urls.WebSocket, "ws://"))
	if err != nil {
		t.Skip("another program took the port:", err)
	}
	defer taken.Close()
	again := must(s.Serve(strings.TrimPrefix(urls.RPC, "http://")))
	equal(t, "node", again.RPC, urls.RPC)
	equal(t, "moved", again.WebSocket != urls.WebSocket, true)
}
