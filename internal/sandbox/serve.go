package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"path"
	"time"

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
type URLs struct{ RPC, Gecko, Faucet, Seller, WebSocket string }

// NodeHandler returns a JSON-RPC node, with rate limits of its own.
func (s *Sandbox) NodeHandler() http.Handler {
	return NodeHandler(s.Ledger, s.faucet.airdrop, s.like.Limits)
}

// GeckoHandler returns the stand-in for Gecko. It is built on its first
// request, so a command that never prepares a purchase does not pay for it.
func (s *Sandbox) GeckoHandler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.gecko().ServeHTTP(w, r) })
}

// GeckoSessions returns how many sessions clients have left open with the stand-in.
func (s *Sandbox) GeckoSessions() int { return s.gecko().Sessions() }

func (s *Sandbox) newGecko() GeckoEndpoint {
	return GeckoHandler(s.Ledger, GeckoOptions{FirstPoll: s.like.RelayPause})
}

// Seller returns the x402 seller, which is a handler.
func (s *Sandbox) Seller() *Seller { return s.seller() }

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
// address, such as "127.0.0.1:0", until Close. WebSocket has the next port, where
// clients look for it, or any free one if that is taken.
func (s *Sandbox) Serve(addr string) (URLs, error) {
	// Anyone who reaches the sandbox can move its clock and mint its tokens.
	local, err := net.ResolveTCPAddr("tcp", addr)
	if err != nil || !local.IP.IsLoopback() {
		return URLs{}, fmt.Errorf("the sandbox cannot listen on %s: give a loopback address and a port, such as 127.0.0.1:8899", text.Quote(addr))
	}
	listener, sockets, err := listenTwice(*local)
	if err != nil {
		return URLs{}, fmt.Errorf("the sandbox cannot listen: %w; choose another port, or 0 for any free one", err)
	}
	mux := http.NewServeMux()
	rpc := s.NodeHandler()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if gated, _ := path.Match(classPaths, r.URL.Path); gated {
			GatedGecko(s.GeckoHandler()).ServeHTTP(w, r)
		} else {
			rpc.ServeHTTP(w, r)
		}
	})
	mux.Handle(geckoPath, s.GeckoHandler())
	mux.Handle(sellerPath+"/", http.StripPrefix(sellerPath, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.seller().ServeHTTP(w, r) })))
	mux.Handle("POST "+faucetPath, &s.faucet)
	s.start(listener, http.NewCrossOriginProtection().Handler(mux))
	s.start(sockets, socketHandler(s.Ledger))

	base := "http://" + listener.Addr().String()
	return URLs{RPC: base, Gecko: base + geckoPath, Faucet: base, Seller: base + sellerPath, WebSocket: "ws://" + sockets.Addr().String()}, nil
}

// listenTwice listens at an address and on the port after it.
func listenTwice(at net.TCPAddr) (first, second *net.TCPListener, err error) {
	const tries = 20
	for try := 1; ; try++ {
		if first, err = net.ListenTCP("tcp", &at); err != nil {
			return nil, nil, err
		}
		next := at
		next.Port = int(netip.MustParseAddrPort(first.Addr().String()).Port()) + 1
		second, err = net.ListenTCP("tcp", &next)
		last := at.Port != 0 || try == tries
		if err != nil && last {
			next.Port = 0
			second, err = net.ListenTCP("tcp", &next)
		}
		if err == nil {
			return first, second, nil
		}
		err = errors.Join(err, first.Close())
		if last {
			return nil, nil, err
		}
	}
}

func (s *Sandbox) start(listener net.Listener, handler http.Handler) {
	ctx, cancel := context.WithCancel(context.Background()) // a server's Close leaves WebSockets open
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, BaseContext: func(net.Listener) context.Context { return ctx }}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stops = append(s.stops, func() error {
		defer cancel()
		return server.Close()
	})
	go server.Serve(listener) //nolint:errcheck // It returns when Close closes the listener.
}

// Close stops serving at once, and gives the chain its own pace back. The state
// in Dir is already durable.
func (s *Sandbox) Close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, stop := range s.stops {
		err = errors.Join(err, stop())
	}
	s.stops = nil
	if s.like.BlockTime != 0 {
		err = errors.Join(err, s.SetPace(0))
	}
	return err
}
