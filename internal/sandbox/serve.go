package sandbox

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"time"

	"github.com/pinbuy/pinbuy/internal/sandbox/node"
	"github.com/pinbuy/pinbuy/internal/sandbox/seller"
	"github.com/pinbuy/pinbuy/internal/sandbox/standin"
	"github.com/pinbuy/pinbuy/internal/text"
)

const (
	geckoPath  = "/orquestra/mcp"
	classPaths = "/bootcamp*/mcp"
	faucetPath = "/registry/class-wallet/faucet"
	sellerPath = "/x402"
)

// SellerOrigin names the seller of an embedded sandbox. A port would not do: it
// changes with each run, and a request id stays bound to its URL.
const SellerOrigin = "http://sandbox.invalid"

// URLs are a served sandbox's addresses. Faucet and Seller are base URLs.
type URLs struct{ RPC, Gecko, Faucet, Seller string }

// NodeHandler returns the JSON-RPC node.
func (s *Sandbox) NodeHandler() http.Handler { return node.Handler(s.Ledger, s.faucet.airdrop) }

// GeckoHandler returns the stand-in for Gecko. It is built on its first
// request, so a command that never prepares a purchase does not pay for it.
func (s *Sandbox) GeckoHandler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.gecko().ServeHTTP(w, r) })
}

// GeckoSessions returns how many sessions clients have left open with the stand-in.
func (s *Sandbox) GeckoSessions() int { return s.gecko().Sessions() }

func (s *Sandbox) newGecko() standin.Endpoint { return standin.Handler(s.Ledger, standin.Options{}) }

// Seller returns the x402 seller, which is a handler.
func (s *Sandbox) Seller() *seller.Seller { return s.seller() }

// SellerTransport hands every request to the seller, within this process.
func (s *Sandbox) SellerTransport() http.RoundTripper { return direct{s.seller()} }

type direct struct{ http.Handler }

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close()
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	answer := httptest.NewRecorder()
	d.ServeHTTP(answer, r)
	response := answer.Result()
	response.Request = r
	return response, nil
}

// Serve serves the node, the stand-in, the faucet and the seller on a loopback
// address, such as "127.0.0.1:0", until Close.
func (s *Sandbox) Serve(addr string) (URLs, error) {
	// Anyone who reaches the sandbox can move its clock and mint its tokens.
	local, err := net.ResolveTCPAddr("tcp", addr)
	if err != nil || !local.IP.IsLoopback() {
		return URLs{}, fmt.Errorf("the sandbox cannot listen on %s: give a loopback address and a port, such as 127.0.0.1:8899", text.Quote(addr))
	}
	listener, err := net.ListenTCP("tcp", local)
	if err != nil {
		return URLs{}, fmt.Errorf("the sandbox cannot listen: %w; choose another port, or 0 for any free one", err)
	}
	mux := http.NewServeMux()
	node := s.NodeHandler()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if gated, _ := path.Match(classPaths, r.URL.Path); gated {
			standin.Gated(s.GeckoHandler()).ServeHTTP(w, r)
		} else {
			node.ServeHTTP(w, r)
		}
	})
	mux.Handle(geckoPath, s.GeckoHandler())
	mux.Handle(sellerPath+"/", http.StripPrefix(sellerPath, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.seller().ServeHTTP(w, r) })))
	mux.Handle("POST "+faucetPath, &s.faucet)
	server := &http.Server{Handler: http.NewCrossOriginProtection().Handler(mux), ReadHeaderTimeout: 10 * time.Second}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.servers = append(s.servers, server)
	go server.Serve(listener) //nolint:errcheck // It returns when Close closes the listener.

	base := "http://" + listener.Addr().String()
	return URLs{RPC: base, Gecko: base + geckoPath, Faucet: base, Seller: base + sellerPath}, nil
}

// Close stops serving at once. The state in Dir is already durable.
func (s *Sandbox) Close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, server := range s.servers {
		err = errors.Join(err, server.Close())
	}
	s.servers = nil
	return err
}
