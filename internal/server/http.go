package server

import (
	"cmp"
	"context"
	"errors"
	stdlog "log"
	"net"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/httpsig"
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
	Legacy bool // also accept the untagged form of ERC-8128
}

// An HTTP serves the routes on one listener.
type HTTP struct {
	*service
	gate     *gate
	listener net.Listener
	proxied  bool // the operator gave an origin
	mux      *http.ServeMux
	mcp      map[string]http.Handler // by the media type of its answers
	private  map[string]bool         // the tools that a stranger cannot call
	checks   readinessChecks
}

// NewHTTP prepares to serve on l, which it closes only if Serve is called.
func NewHTTP(l net.Listener, o HTTPOptions) (*HTTP, error) {
	proxied, origin := o.Origin != "", cmp.Or(o.Origin, "http://"+l.Addr().String())
	trusted := &rosters{first: o.Settings, verifying: httpsig.Options{Origin: origin, Legacy: o.Legacy}, eager: o.spends()}
	if !proxied && !isLoopback(l.Addr()) {
		trusted.address = l.Addr().String()
	}
	if _, err := trusted.current(); err != nil {
		return nil, err
	}
	h := &HTTP{
		service: newService(o.Options), listener: l, proxied: proxied, mux: http.NewServeMux(),
		gate: &gate{limits: o.Limits, rosters: trusted, takesTokens: hidesTokens(l.Addr(), origin), lanes: map[string]*lane{}},
	}
	h.checks.opened = home.Open(o.Settings, zerolog.Nop())
	tools := h.tools()
	h.private = tools.private
	h.mcp = map[string]http.Handler{jsonType: streamable(tools.Server, jsonType), streamType: streamable(tools.Server, streamType)}
	for _, route := range routes {
		h.mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) { h.answer(route, w, r) })
	}
	return h, nil
}

// TakesTokens reports whether the address or the origin keeps a token secret.
func (h *HTTP) TakesTokens() bool { return h.gate.takesTokens }

// Serve resumes open purchases and answers requests until ctx ends. It then
// takes no more, and returns once those in flight are done.
func (h *HTTP) Serve(ctx context.Context) error {
	ctx = chain.WithFailureHook(ctx, h.counters.nodeError)
	defer h.start(ctx, true)()
	server := &http.Server{
		Handler:     http.HandlerFunc(h.logged),
		ReadTimeout: slowPeer, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		BaseContext: func(net.Listener) context.Context { return context.WithoutCancel(ctx) },
		ErrorLog:    stdlog.New(h.Log, "", 0),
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
	r = r.Clone(c.into(r.Context()))
	// Clients add slashes and follow no redirect. A signature is still checked
	// against RequestURI, which is the path as it was sent.
	r.URL.RawPath = path.Clean(r.URL.EscapedPath())
	r.URL.Path, _ = url.PathUnescape(r.URL.RawPath) // EscapedPath made it
	// An answer that is aborted gets its line too.
	defer func() { c.log(h.Log.Info().Str("from", r.RemoteAddr).Int("status", recorded.status), began) }()
	h.mux.ServeHTTP(recorded, r)
}

func (h *HTTP) answer(route route, w http.ResponseWriter, r *http.Request) {
	leave, err := h.gate.enter(route.access, func(id identity) error { return route.permit(h, id, r) }, w, r)
	if err == nil {
		defer leave()
		err = route.serve(h, w, r)
	}
	if err != nil {
		writeError(w, r, err)
	}
}

func writeError(w http.ResponseWriter, r *http.Request, err error) {
	const problemType = "application/problem+json"
	if failure, ok := errors.AsType[*httpsig.Failure](err); ok {
		c := callOf(r.Context())
		c.note("reason", string(failure.Reason))
		c.note("error", failure.Error())
		failure.Respond(w)
		return
	}
	p := problemOf(r.Context(), err)
	switch {
	case p.Status == http.StatusTooManyRequests, p.Status == http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", strconv.Itoa(max(p.retryAfter, 1)))
	case p.Reason == invalidToken:
		w.Header().Set("WWW-Authenticate", `Bearer error="invalid_token"`)
	}
	// A Problem always encodes.
	if strings.HasPrefix(r.URL.Path, proxyPrefix) {
		_ = writeForClients(w, p.Status, problemType, p, string(p.Reason), p.Detail)
	} else {
		_ = write(w, p.Status, problemType, p)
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

// A recorder keeps the status for the log. It also gives each write a deadline:
// one for the whole answer would cut a slow purchase's off.
type recorder struct {
	http.ResponseWriter
	status int
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Write(data []byte) (int, error) {
	r.status = cmp.Or(r.status, http.StatusOK)
	_ = http.NewResponseController(r.ResponseWriter).SetWriteDeadline(time.Now().Add(slowPeer))
	return r.ResponseWriter.Write(data)
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// A route is served once the gate has let its request in. The caller and the
// body are in callOf(r.Context()), and an error becomes a problem document.
type route struct {
	pattern string
	access  access
	// permit holds the route's reasons for a 403. It is asked before the nonce
	// is spent, as ERC-8128 demands, and so must change nothing.
	permit func(*HTTP, identity, *http.Request) error
	serve  func(*HTTP, http.ResponseWriter, *http.Request) error
}

// routes is every route; a test compares it with docs/openapi.json.
var routes = []route{
	{"GET /healthz", probe, nil, (*HTTP).health},
	{"GET /readyz", probe, nil, (*HTTP).ready},
	{"GET /metrics", known, (*HTTP).permitAgent, (*HTTP).metrics},
	{"POST /mcp", anyone, (*HTTP).permitSameOrigin, (*HTTP).serveMCP},
	{"POST /v1/purchases", known, (*HTTP).permitBuying, (*HTTP).postPurchase},
	{"GET /v1/purchases/{id}", known, (*HTTP).permitAgent, (*HTTP).getPurchase},
	{proxyPrefix + "{target...}", known, (*HTTP).permitFetching, (*HTTP).proxy},
	{"GET /v1/approvals", known, (*HTTP).permitVoter, (*HTTP).getApprovals},
	{"GET /v1/purchases/{id}/approval", known, (*HTTP).permitQuestion, (*HTTP).getApproval},
	{"POST /v1/purchases/{id}/approval", known, (*HTTP).permitVote, (*HTTP).postApproval},
}

func reply[T any](w http.ResponseWriter, document T) error {
	return write(w, http.StatusOK, "application/json", document)
}

func (*HTTP) permitAgent(id identity, _ *http.Request) error {
	if id.agent == "" {
		return notAnAgent(id)
	}
	return nil
}

func (h *HTTP) permitBuying(id identity, r *http.Request) error {
	if err := h.permitAgent(id, r); err != nil || h.AllowBuy {
		return err
	}
	return problem(http.StatusForbidden, "buying_disabled",
		"this server does not buy; ask its operator to start it with --allow-buy")
}

func (h *HTTP) postPurchase(w http.ResponseWriter, r *http.Request) error {
	order, err := read[PurchaseRequest](callOf(r.Context()).body)
	if err != nil {
		return err
	}
	purchase, err := h.buy(r.Context(), order)
	if err != nil {
		return err
	}
	return reply(w, purchase)
}

func (h *HTTP) getPurchase(w http.ResponseWriter, r *http.Request) error {
	if err := callOf(r.Context()).checkPrivate(); err != nil {
		return err
	}
	purchase, err := h.purchase(r.Context(), purchaseQuery{ID: r.PathValue("id")})
	if err != nil {
		return err
	}
	return reply(w, purchase)
}
