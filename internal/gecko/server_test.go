package gecko_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

var order = pin.Pin{Network: pin.Sandbox, Store: program.ClassStoreName, Product: "Espresso", Buyer: program.ClassAuthority, Table: 7}

const prepared = `{"refused":false,"network":"devnet","transaction":{"unsigned_transaction":"AQID"}}`

// A server speaks MCP by hand, in the manner of Gecko's Python server, so that
// the client is not tested only against its own SDK.
type server struct {
	url string

	mu       sync.Mutex
	session  int
	requests []request
}

type request struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"params"`
	step string // the tool, or else the method
	nth  int    // of this step, from 1
	http *http.Request
}

type reply func(http.ResponseWriter, request)

// serve answers each step from replies. Opening works unless replies says otherwise.
func serve(t *testing.T, replies map[string]reply) *server {
	t.Helper()
	s := &server{}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req := request{http: r, step: r.Method}
		if body, _ := io.ReadAll(r.Body); json.Unmarshal(body, &req) == nil {
			if req.step = req.Params.Name; req.step == "" {
				req.step = req.Method
			}
		}
		s.mu.Lock()
		s.requests = append(s.requests, req)
		session := strconv.Itoa(s.session)
		s.mu.Unlock()
		req.nth = s.count(req.step)

		if req.step == "initialize" {
			w.Header().Set("Mcp-Session-Id", session)
		} else if r.Header.Get("Mcp-Session-Id") != session {
			lost(w, req)
			return
		}
		switch {
		case replies[req.step] != nil:
			replies[req.step](w, req)
		case req.step == "initialize":
			opened(w, req)
		default:
			w.WriteHeader(http.StatusAccepted)
		}
	}))
	t.Cleanup(web.Close)
	s.url = web.URL
	return s
}

func (s *server) redeploy() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.session++
}

// seen returns the requests for a step, or all of them for "".
func (s *server) seen(step string) []request {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []request
	for _, r := range s.requests {
		if step == "" || r.step == step {
			found = append(found, r)
		}
	}
	return found
}

func (s *server) count(step string) int { return len(s.seen(step)) }

func result(body string) reply {
	return func(w http.ResponseWriter, r request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, ": ping\r\n\r\nevent: message\r\ndata: {\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":%s}\r\n\r\n", r.ID, body)
	}
}

func block(text string, isError bool) string {
	quoted, _ := json.Marshal(text)
	return fmt.Sprintf(`{"content":[{"type":"text","text":%s}],"isError":%t}`, quoted, isError)
}

func answer(text string) reply { return result(block(text, false)) }

func plain(code int, contentType, body string) reply {
	return func(w http.ResponseWriter, _ request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}
}

var (
	opened = result(`{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"test","version":"1"}}`)
	lost   = plain(404, "application/json", `{"jsonrpc":"2.0","id":"server-error","error":{"code":-32600,"message":"Session not found"}}`)
)

func hang(_ http.ResponseWriter, r request) { <-r.http.Context().Done() }

// first replies one way to the first n requests, and another way after.
func first(n int, early, late reply) reply {
	return func(w http.ResponseWriter, r request) {
		if r.nth <= n {
			early(w, r)
		} else {
			late(w, r)
		}
	}
}

func dial(t *testing.T, url string, o gecko.Options) *gecko.Client {
	t.Helper()
	o.Backoff = time.Millisecond
	c, err := gecko.New(url, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

// wantFailure asserts an ordinary error, which is never a refusal.
func wantFailure(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || refusal(err) != nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want a failure mentioning %q", err, want)
	}
}

// await waits for the nth request of a step.
func (s *server) await(t *testing.T, step string, n int) {
	t.Helper()
	for late := time.Now().Add(30 * time.Second); s.count(step) < n; time.Sleep(time.Millisecond) {
		if time.Now().After(late) {
			t.Fatalf("%d requests of %s, want %d", s.count(step), step, n)
		}
	}
}
