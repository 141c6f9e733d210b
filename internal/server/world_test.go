package server

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/httpsig"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

const (
	origin     = "https://buyer.example"
	nodeSecret = "s3cr3tNodeKey"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A world is a sandbox, a home that trusts alice and bob, and a server once started.
type world struct {
	*testing.T
	box        *sandbox.Sandbox
	config     buyer.Config
	options    HTTPOptions
	alice, bob *httpsig.Signer
	log        bytes.Buffer // read it only after stop
	address    string
	stop       func()
}

func ethereum(digit string) *httpsig.Signer {
	return must(httpsig.NewEthereumSigner(strings.Repeat(digit, 64), 1))
}

func newWorld(t *testing.T, faults ...fault.NodeFault) *world {
	t.Parallel()
	home := filepath.Join(t.TempDir(), "operator's home")
	w := &world{T: t, box: must(sandbox.Open(sandbox.Options{})), alice: ethereum("a")}
	w.bob = must(httpsig.NewSolanaSigner(must(wallet.Create(filepath.Join(home, "bob.json"))), pin.Sandbox))
	node, gecko := httptest.NewServer(fault.Node(w.box.NodeHandler(), faults...)), httptest.NewServer(w.box.GeckoHandler())
	t.Cleanup(func() { node.Close(); gecko.Close(); w.box.Close() })
	agents := fmt.Sprintf("[[agent]]\nname = 'alice'\nkeyid = '%s'\n[[agent]]\nname = 'bob'\nkeyid = '%s'\nbudget_raw = 1000000\ndaily_raw = 1000000\n", w.alice.KeyID(), w.bob.KeyID())
	if err := os.WriteFile(filepath.Join(home, config.FileName), []byte(agents), 0o600); err != nil {
		t.Fatal(err)
	}
	w.config = buyer.Config{Home: home, Network: pin.Sandbox, RPC: node.URL + "/?api-key=" + nodeSecret, Gecko: gecko.URL, Signer: wallet.FromPrivate(w.box.BuyerKey())}
	offline := &fakeNet{}
	w.options = HTTPOptions{
		Options: Options{AllowBuy: true, Full: true, Log: zerolog.New(zerolog.SyncWriter(&w.log)), Guard: URLGuard{Resolver: offline, Dialer: offline}},
		Origin:  origin,
	}
	w.options.Settings = must(config.Load(config.Options{Home: home, RPC: w.config.RPC}))
	return w
}

// configure rewrites config.toml.
func (w *world) configure(edit func(string) string) {
	path := filepath.Join(w.config.Home, config.FileName)
	must(0, os.WriteFile(path, []byte(edit(string(must(os.ReadFile(path))))), 0o600))
}

// issue adds an agent that has only a token.
func (w *world) issue(agent config.Agent) (token string) {
	token = NewToken()
	agent.TokenHash = config.HashToken(token)
	must(0, config.AddAgent(w.config.Home, agent))
	return token
}

func bearing(token string, r *http.Request) *http.Request {
	r.Header.Set("Authorization", "Bearer "+token)
	return r
}

// toolCall returns the JSON-RPC message that calls a tool.
func toolCall(tool, arguments string) string {
	return `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "` + tool + `", "arguments": ` + arguments + `}}`
}

func (w *world) open() *buyer.Buyer {
	b := must(buyer.Open(w.config))
	w.Cleanup(func() { b.Close() })
	w.options.Buyer = b
	return b
}

func (w *world) start() *world {
	w.open()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	served := must(NewHTTP(listener, w.options))
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- served.Serve(ctx) }()
	w.address, w.stop = listener.Addr().String(), sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			w.Error(err)
		}
	})
	w.Cleanup(w.stop)
	return w
}

// RoundTrip stands in for the proxy behind origin.
func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host = "http", w.address
	return (&http.Transport{DisableKeepAlives: true}).RoundTrip(r)
}

// request returns a request to origin, signed unless signer is nil.
func request(signer *httpsig.Signer, method, path, body string) *http.Request {
	r := must(http.NewRequest(method, origin+path, strings.NewReader(body)))
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	if signer != nil {
		must(0, signer.Sign(r, []byte(body), time.Now()))
	}
	return r
}

func order(signer *httpsig.Signer, id string) *http.Request {
	return request(signer, "POST", "/v1/purchases", `{"id": "`+id+`", "ask": "one espresso"}`)
}

type document string

// at returns the JSON at a dotted path, with a string's quotes removed.
func (d document) at(path string) string {
	value := json.RawMessage(d)
	for key := range strings.SplitSeq(path, ".") {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(value, &fields)
		value = fields[key]
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, value)
	return strings.Trim(compact.String(), `"`)
}

// has demands "path=value" of the document.
func (d document) has(t testing.TB, wants ...string) document {
	t.Helper()
	for _, want := range wants {
		if path, value, _ := strings.Cut(want, "="); d.at(path) != value {
			t.Errorf("%s is %s, want %s, in %.600s", path, d.at(path), value, d)
		}
	}
	return d
}

// send sends a copy of r, and holds the answer to the OpenAPI file.
func (w *world) send(r *http.Request) (int, document) {
	w.Helper()
	r = r.Clone(r.Context())
	r.Body = must(r.GetBody())
	response, err := w.RoundTrip(r)
	if err != nil {
		return 0, document(err.Error())
	}
	defer response.Body.Close()
	body := must(io.ReadAll(response.Body))
	conforms(w.T, r, response, body)
	return response.StatusCode, document(body)
}

func (w *world) expect(r *http.Request, status int, wants ...string) document {
	w.Helper()
	got, d := w.send(r)
	if got != status {
		w.Errorf("%s %s: status %d, want %d: %.600s", r.Method, r.URL.Path, got, status, d)
	}
	return d.has(w, wants...)
}

func (d document) says(t testing.TB, path, part string) document {
	t.Helper()
	if !strings.Contains(d.at(path), part) {
		t.Errorf("want %q in %s of %.600s", part, path, d)
	}
	return d
}

func (w *world) expectSales(n uint64) {
	w.Helper()
	if got := must(w.options.Buyer.Menu(w.Context(), "")).TotalPurchases; got != n {
		w.Errorf("the store made %d sales, want %d", got, n)
	}
}

type session struct {
	*mcp.ClientSession
	t        *testing.T
	progress chan string
}

func (w *world) connect(transport mcp.Transport) session {
	progress := make(chan string, 100)
	s := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) {
			progress <- fmt.Sprint(n.Params.ProgressToken, " ", n.Params.Progress, " ", n.Params.Message)
		},
	}).Connect(w.Context(), transport, nil))
	w.Cleanup(func() { s.Close() })
	return session{s, w.T, progress}
}

func (w *world) overHTTP(signer *httpsig.Signer) session {
	client := &http.Client{Transport: w}
	if signer != nil {
		client = signer.Client(w)
	}
	return w.connect(&mcp.StreamableClientTransport{Endpoint: origin + "/mcp", HTTPClient: client})
}

func (w *world) overStdio() session {
	w.open()
	near, far := net.Pipe()
	var served sync.WaitGroup
	served.Go(func() { _ = Stdio(w.Context(), w.options.Options, far, far) })
	w.Cleanup(served.Wait)
	return w.connect(&mcp.IOTransport{Reader: near, Writer: near})
}

// call returns a tool's result, or {"error": text} for a tool error.
func (s session) call(tool, arguments string) document {
	s.t.Helper()
	result, err := s.CallTool(s.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		s.t.Fatal(err)
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return document(must(json.Marshal(map[string]string{"error": text})))
	}
	for _, listed := range must(s.ListTools(s.t.Context(), nil)).Tools {
		if listed.Name == tool && listed.OutputSchema != nil {
			if err := compile(listed.OutputSchema, "").Validate(result.StructuredContent); err != nil {
				s.t.Errorf("%s breaks its output schema: %v", tool, err)
			}
		}
	}
	return document(text)
}

func (d document) fails(t testing.TB, part string) {
	t.Helper()
	d.says(t, "error", part)
}

// A hold keeps calls of one method waiting at the node.
type hold struct{ arrived, released chan struct{} }

func holding(method string) (hold, fault.NodeFault) {
	h := hold{make(chan struct{}, 1000), make(chan struct{})}
	return h, fault.On(fault.Method(method), fault.Before(func(fault.Call) {
		h.arrived <- struct{}{}
		<-h.released
	}))
}
