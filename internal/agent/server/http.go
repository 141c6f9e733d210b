package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	stdlog "log"
	"net"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pinbuy/pinbuy/internal/agent/httpsig"
	"github.com/pinbuy/pinbuy/internal/policy/approval/desk"
	"github.com/pinbuy/pinbuy/internal/policy/config"
	"github.com/pinbuy/pinbuy/internal/text"
)

// slowPeer is how long a caller may take to send a request or read an answer.
const slowPeer = 20 * time.Second

// HTTPOptions are the operator's choices for serving over HTTP.
type HTTPOptions struct {
	Options
	Limits

	// Origin is the URL that callers sign for. It may be empty on a loopback
	// address, or when no key is trusted.
	Origin string
	Legacy bool   // also accept the untagged form of ERC-8128
	Home   string // holds the spent nonces
	Agents []config.Agent
	Roles  config.Roles // their keys are trusted to vote, but not to buy or read purchases
}

// An HTTP serves the routes on one listener.
type HTTP struct {
	*service
	gate     *gate
	listener net.Listener
	mux      *http.ServeMux
	mcp      http.Handler
	orders   reader[Order]
	votes    reader[sentVote]
	desk     *desk.Desk
}

// NewHTTP prepares to serve on l, which it closes only if Serve is called.
func NewHTTP(l net.Listener, o HTTPOptions) (*HTTP, error) {
	approvals := desk.New(config.Settings{Home: o.Home, Agents: o.Agents, Roles: o.Roles})
	voters, err := approvals.Callers()
	if err != nil {
		return nil, err
	}
	proxied := o.Origin != ""
	if address, ok := l.Addr().(*net.TCPAddr); !proxied && len(o.Agents)+len(voters) > 0 && (!ok || !address.IP.IsLoopback()) {
		return nil, fmt.Errorf("signatures are checked against the URL that agents use, which %s does not tell; give it as --origin", l.Addr())
	}
	o.Origin = cmp.Or(o.Origin, "http://"+l.Addr().String())
	gate, err := newGate(o, voters)
	if err != nil {
		return nil, err
	}
	h := &HTTP{
		service: newService(o.Options), gate: gate, listener: l, mux: http.NewServeMux(),
		orders: newReader[Order](), votes: newReader[sentVote](), desk: approvals,
	}
	tools := h.tools()
	// With no sessions, each request stands on its own signature.
	h.mcp = http.NewCrossOriginProtection().Handler(mcp.NewStreamableHTTPHandler(
		func(*http.Request) *mcp.Server { return tools },
		&mcp.StreamableHTTPOptions{
			Stateless: true, JSONResponse: true,
			MaxRequestBodyBytes:        -1,      // the gate has applied the operator's limit
			DisableLocalhostProtection: proxied, // a local proxy forwards the public Host
		}))
	for _, route := range routes {
		h.mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) { h.answer(route, w, r) })
	}
	return h, nil
}

// Serve resumes open purchases and answers requests until ctx ends. It then
// takes no more, and returns once those in flight are done.
func (h *HTTP) Serve(ctx context.Context) error {
	defer h.resume(ctx)()
	server := &http.Server{
		Handler:     http.HandlerFunc(h.logged),
		ReadTimeout: slowPeer, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: stdlog.New(h.Log, "", 0),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(h.listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
		h.Log.Info().Msg("finishing the requests in flight; a second signal stops at once")
	}
	return errors.Join(err, server.Shutdown(context.WithoutCancel(ctx)))
}

func (h *HTTP) logged(w http.ResponseWriter, r *http.Request) {
	began, c, recorded := time.Now(), &call{}, &recorder{ResponseWriter: w}
	c.note("method", text.Cut(r.Method, 20))
	c.note("path", text.Cut(r.URL.EscapedPath(), 200))
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	h.mux.ServeHTTP(recorded, r.WithContext(c.into(r.Context())))
	c.log(h.Log.Info().Str("from", r.RemoteAddr).Int("status", recorded.status), began)
}

func (h *HTTP) answer(route route, w http.ResponseWriter, r *http.Request) {
	leave, err := h.gate.enter(route.access, w, r)
	if err == nil {
		defer leave()
		err = route.serve(h, w, r)
	}
	if failure, ok := errors.AsType[*httpsig.Failure](err); ok {
		c := callOf(r.Context())
		c.note("reason", string(failure.Reason))
		c.note("error", failure.Error())
		failure.Respond(w)
	} else if err != nil {
		p := problemOf(r.Context(), err)
		if p.Status == http.StatusTooManyRequests || p.Status == http.StatusServiceUnavailable {
			w.Header().Set("Retry-After", "1")
		}
		_ = write(w, p.Status, "application/problem+json", p) // a Problem always encodes
	}
}

func write[T any](w http.ResponseWriter, status int, mediaType string, document T) error {
	encoded, err := text.JSON(document)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	_, _ = w.Write(encoded) // it fails only when the caller has gone
	return nil
}

// A recorder keeps the status for the log. It also starts the write deadline,
// which set any earlier would cut a slow purchase's answer off.
type recorder struct {
	http.ResponseWriter
	status int
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	_ = http.NewResponseController(r.ResponseWriter).SetWriteDeadline(time.Now().Add(slowPeer))
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Write(data []byte) (int, error) {
	if r.status == 0 {
		r.WriteHeader(http.StatusOK)
	}
	return r.ResponseWriter.Write(data)
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
