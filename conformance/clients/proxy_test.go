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
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/sandbox"
)

// A chatSeller sells a stream of chat chunks by x402, behind a running proxy.
type chatSeller struct {
	*testing.T
	box         *sandbox.Sandbox
	base, token string // for a client of the proxy

	mu      sync.Mutex
	mishap  http.HandlerFunc // answers the next payment instead; settle is then up to it
	settled map[string]bool  // the payments that it has taken
	seen    []string         // each request's headers
}

func newChatSeller(t *testing.T, binary string) *chatSeller {
	box, err := sandbox.Open(sandbox.Options{})
	check(t, err)
	s := &chatSeller{T: t, box: box, settled: map[string]bool{}}
	node, seller := httptest.NewServer(box.NodeHandler()), httptest.NewServer(s)
	t.Cleanup(func() { seller.Close(); node.Close() })
	key, err := json.Marshal([64]byte(box.BuyerKey()))
	check(t, err)
	keypair := filepath.Join(t.TempDir(), "buyer.json")
	check(t, os.WriteFile(keypair, key, 0o600))

	proxy := serve(t, binary, "--allow-fetch", "--allow-origin", seller.URL, "--rpc", node.URL, "--gecko", node.URL, "--keypair", keypair)
	s.base = proxy + "/v1/proxy/http/" + seller.Listener.Addr().String() + "/v1"
	out, err := exec.Command(binary, "agent", "add", "chat", "--daily", "1", "--json").Output()
	check(t, err)
	var added struct{ Token string }
	check(t, json.Unmarshal(out, &added))
	s.token = added.Token
	return s
}

func (s *chatSeller) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	r.URL.Path = "/v2"
	s.mu.Lock()
	s.seen = append(s.seen, fmt.Sprint(r.Header))
	mishap := s.mishap
	if fault.PaymentOf(r) != "" {
		s.mishap = nil
	}
	s.mu.Unlock()
	switch {
	case fault.PaymentOf(r) == "":
		s.box.Seller().ServeHTTP(w, r)
	case mishap != nil:
		mishap(w, r)
	default:
		s.settle(w, r)
		streamChat(w, "one", " two", " three")
	}
}

// settle takes a payment once, and honours it from then on.
func (s *chatSeller) settle(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.settled[fault.PaymentOf(r)] {
		reply := httptest.NewRecorder()
		s.box.Seller().ServeHTTP(reply, r)
		s.settled[fault.PaymentOf(r)] = reply.Code == http.StatusOK
		w.Header().Set("Payment-Response", reply.Header().Get("Payment-Response"))
	}
}

func streamChat(w http.ResponseWriter, words ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, word := range words {
		fmt.Fprintf(w, `data: {"object":"chat.completion.chunk","choices":[{"index":0,"delta":{"content":%q}}]}`+"\n\n", word)
		_ = http.NewResponseController(w).Flush()
	}
	if len(words) > 1 {
		fmt.Fprint(w, "data: [DONE]\n\n")
	}
}

// earns runs a client with one mishap, and demands how many payments the seller then gained.
func (s *chatSeller) earns(payments uint64, mishap http.HandlerFunc, client func()) {
	s.Helper()
	balance := func() uint64 {
		raw, _ := s.box.Balance(s.box.Seller().Payee, s.box.Seller().Mint)
		return raw
	}
	s.mu.Lock()
	s.mishap = mishap
	s.mu.Unlock()
	before := balance()
	client()
	s.mu.Lock()
	defer s.mu.Unlock()
	if got := balance() - before; got != payments*sandbox.PriceRaw || s.mishap != nil {
		s.Errorf("the seller gained %d, want %d payments; its mishap came about: %t", got, payments, s.mishap == nil)
	}
	if seen := strings.Join(s.seen, "\n"); strings.Contains(seen, s.token) || !strings.Contains(seen, "Authorization:[Bearer for-the-seller]") {
		s.Errorf("the seller saw:\n%s", seen)
	}
}

func (s *chatSeller) settlesAndFails(w http.ResponseWriter, r *http.Request) {
	s.settle(w, r)
	http.Error(w, `{"error":{"message":"overloaded"}}`, http.StatusInternalServerError)
}

func (s *chatSeller) settlesAndHangsUp(w http.ResponseWriter, r *http.Request) {
	s.settle(w, r)
	panic(http.ErrAbortHandler)
}

func (s *chatSeller) breaksOff(w http.ResponseWriter, r *http.Request) {
	s.settle(w, r)
	streamChat(w, "one")
	panic(http.ErrAbortHandler)
}

func payWithCurl(t *testing.T, binary string) {
	s := newChatSeller(t, binary)
	curl := func(wantExit int, want string, flags ...string) func() {
		return func() {
			t.Helper()
			cmd := exec.CommandContext(t.Context(), "curl", append([]string{
				"--silent", "--include", "--noproxy", "*", "--compressed", "--oauth2-bearer", s.token,
				"--header", "Buyer-Authorization: Bearer for-the-seller", "--json", "{}", s.base + "/chat/completions",
			}, flags...)...)
			out, _ := cmd.Output()
			if cmd.ProcessState.ExitCode() != wantExit || !strings.Contains(string(out), want) {
				t.Errorf("curl %q exits %d, want %d and %q:\n%s", flags, cmd.ProcessState.ExitCode(), wantExit, want, out)
			}
		}
	}
	const partialFile, httpError = 18, 22
	s.earns(1, nil, curl(0, "Buyer-Paid-Raw: 10000", "--header", "Idempotency-Key: a"))
	s.earns(0, nil, curl(0, "data: [DONE]", "--header", "Idempotency-Key: a"))
	s.earns(1, s.settlesAndFails, curl(0, "data: [DONE]", "--retry", "2"))
	s.earns(1, s.breaksOff, curl(partialFile, `"one"`))
	s.earns(0, nil, curl(0, "data: [DONE]"))
	s.earns(0, nil, curl(httpError, `"field": "price_raw"`, "--fail-with-body", "--header", "Buyer-Budget-Raw: 1"))
}

func payWithOpenAI(t *testing.T, binary string) {
	s := newChatSeller(t, binary)
	type printed struct {
		Text, Paid, Error string
		Status            int
	}
	chat := func(options string, judge func(printed) bool) func() {
		return func() {
			t.Helper()
			if got := node[printed](t, "chat.js", s.base, s.token, options); !judge(got) {
				t.Errorf("with %s: %+v", options, got)
			}
		}
	}
	whole := func(got printed) bool { return got == printed{Text: "one two three", Paid: "10000"} }
	for i, mishap := range []http.HandlerFunc{nil, s.settlesAndFails, s.settlesAndHangsUp} {
		s.earns(1, mishap, chat(`{}`, whole)) // the client sends no Idempotency-Key of its own
		s.earns(1, mishap, chat(fmt.Sprintf(`{"headers": {"Idempotency-Key": "%d"}}`, i), whole))
	}
	s.earns(0, nil, chat(`{"headers": {"Idempotency-Key": "0"}}`, whole))

	// The client gives up on its first try while the seller, who has the money, still thinks.
	s.earns(1, func(w http.ResponseWriter, r *http.Request) {
		s.settle(w, r)
		time.Sleep(6 * time.Second)
		streamChat(w, "one", " two", " three")
	}, chat(`{"timeout": 4000}`, whole))

	s.earns(1, s.breaksOff, chat(`{}`, func(got printed) bool { return got.Text == "one" && got.Error != "" }))
	s.earns(0, nil, chat(`{}`, whole))
	s.earns(0, nil, chat(`{"headers": {"Buyer-Budget-Raw": "1"}}`, func(got printed) bool {
		return got.Status == http.StatusPaymentRequired && strings.Contains(got.Error, "price_raw")
	}))
}
