package server

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/text"
)

// The proxy passes /v1/proxy/SCHEME/HOST/PATH on to SCHEME://HOST/PATH, pays if
// the seller demands it, and streams the seller's answer back.
const proxyPrefix = "/v1/proxy/"

func (h *HTTP) permitFetching(id identity, r *http.Request) error {
	if err := h.permitAgent(id, r); err != nil || h.AllowFetch {
		return err
	}
	return problem(http.StatusForbidden, "fetching_disabled",
		"this server pays for no URL; ask its operator to start it with --allow-fetch")
}

func (h *HTTP) proxy(w http.ResponseWriter, r *http.Request) error {
	ctx, c := r.Context(), callOf(r.Context())
	id, asked, err := readProxyRequest(r, c.body)
	if err != nil {
		return err
	}
	// A client follows a redirect by itself, and sends its key again if it has one.
	// It gets the answer there, but a seller cannot lead it on to a second payment.
	var redirected bool
	asked.url, redirected = cutRedirectMark(asked.url)
	request, err := h.fetchRequest(c, asked)
	if refused, ok := turnedAway(c, id, err); ok {
		h.record(ctx, refused)
		return h.writeOutcome(ctx, w, refused)
	}
	if err != nil {
		return err
	}

	request.ID, request.Redirected = id, redirected
	payment, hangUp, err := h.startFetch(ctx, request)
	if err != nil {
		return err
	}
	defer hangUp()
	outcome, err := payment.Answer()
	switch {
	case errors.Is(err, buyer.ErrClosed):
		c.note("error", err.Error())
		return nil
	case err != nil:
		return err
	case !payment.Answered(), payment.Lost():
		return h.writeOutcome(ctx, w, outcome)
	}
	c.noteOutcome(outcome)
	// An id is bound to one URL, so a request that has one cannot be led to another payment.
	stayAtSeller := leaksOnRedirect(c, r.Header) || id == "" && resendsToken(r.UserAgent())
	writeSellersHeader(w, asked.url, outcome, stayAtSeller)
	if err := stream(w, payment); err != nil {
		// An answer that simply stopped would pass for a whole one.
		c.note("error", err.Error())
		panic(http.ErrAbortHandler)
	}
	return nil
}

// readProxyRequest takes a request apart into what is meant for us and what for the seller.
func readProxyRequest(r *http.Request, body []byte) (id string, asked sellerRequest, err error) {
	// RequestURI is the path as it was sent. To a seller, its slashes and escapes may matter.
	_, target, _ := strings.Cut(r.RequestURI, proxyPrefix)
	scheme, rest, _ := strings.Cut(target, "/")
	asked = sellerRequest{method: r.Method, url: strings.ToLower(scheme) + "://" + rest, header: r.Header.Clone(), body: body}
	u, err := url.Parse(asked.url)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil {
		return "", asked, invalid("write the path as %sSCHEME/HOST/PATH, such as %[1]shttps/api.example/v1/search", proxyPrefix)
	}

	for name := range asked.header {
		if isForProxy(name) {
			delete(asked.header, name)
		}
	}
	for name, values := range r.Header {
		value := strings.TrimSpace(values[0])
		switch {
		case name != "Idempotency-Key" && !strings.HasPrefix(name, "Buyer-"):
		case len(values) > 1:
			return "", asked, invalid("%s is sent twice; keep one", text.Quote(name))
		case name == "Idempotency-Key":
			id = strings.Trim(value, `"`) // its standard quotes it, and most clients do not
		case name == "Buyer-Authorization":
			asked.header.Set("Authorization", value)
		case name == "Buyer-Budget-Raw":
			budgetRaw, err := strconv.ParseUint(value, 10, 64)
			if err != nil {
				return "", asked, invalid("Buyer-Budget-Raw must be a whole number in the mint's smallest unit")
			}
			asked.budgetRaw = &budgetRaw
		default: // a misspelt limit must not be dropped in silence
			return "", asked, invalid("%s is unknown; the names are Buyer-Authorization and Buyer-Budget-Raw", text.Quote(name))
		}
	}
	return id, asked, nil
}

// isForProxy reports whether a request's header is addressed to this server, or
// tells of the way to it.
func isForProxy(name string) bool {
	own := []string{"Authorization", "Signature", "Signature-Input", "Idempotency-Key", "Forwarded", "Via", "X-Real-Ip"}
	return slices.Contains(own, name) || strings.HasPrefix(name, "Buyer-") || strings.HasPrefix(name, "X-Forwarded-")
}

func setOutcomeHeaders(header http.Header, o buyer.Outcome) {
	header.Set("Buyer-Id", text.Line(text.Cut(o.ID, 128)))
	header.Set("Buyer-Kind", string(o.Kind))
	header.Set("Buyer-Paid-Raw", strconv.FormatUint(paidRaw(o), 10))
}

// writeOutcome answers a request for which there is nothing of the seller's to
// pass on. Clients retry a 5xx by themselves, which is safe for each of those kinds.
func (h *HTTP) writeOutcome(ctx context.Context, w http.ResponseWriter, o buyer.Outcome) error {
	answer, err := h.explainCall(ctx, o)
	if err != nil {
		return err
	}
	var status int
	switch o.Kind {
	case buyer.Refused, buyer.AwaitingApproval, buyer.Mismatch:
		status = http.StatusPaymentRequired
	case buyer.Unavailable:
		status = http.StatusServiceUnavailable
		w.Header().Set("Retry-After", "1")
	case buyer.Pending:
		status = http.StatusGatewayTimeout
	default:
		status = http.StatusBadGateway
	}
	if !saysWhatItWants(answer.Response) {
		answer.Response = nil
	}
	setOutcomeHeaders(w.Header(), o)
	cause := answer.Detail
	if answer.Refusal != nil {
		cause = text.Join(answer.Refusal.Error(), answer.Refusal.Note)
	}
	return writeForClients(w, status, jsonType, answer, string(o.Kind), text.Line(cause)+". "+answer.Money)
}

// saysWhatItWants reports whether a 402 that was not paid has words for the caller.
// The buyer keeps its body only if that makes no offers.
func saysWhatItWants(r *buyer.Response) bool { return r != nil && len(r.Body) > 0 }

// writeForClients adds error.message to a document. That is where the client
// libraries of most APIs look for the text of the error that they raise.
func writeForClients[T any](w http.ResponseWriter, status int, mediaType string, document T, code, message string) error {
	joined, err := joinObjects(document, map[string]map[string]string{"error": {"code": code, "message": message}})
	if err != nil {
		return err
	}
	return write(w, status, mediaType, joined)
}

// writeSellersHeader passes the seller's status and headers on, except those that
// would speak for this server's own origin.
func writeSellersHeader(w http.ResponseWriter, rawURL string, o buyer.Outcome, stayAtSeller bool) {
	asked, _ := url.Parse(rawURL) // readProxyRequest has parsed it
	header := endToEnd(o.Response.Header)
	maps.DeleteFunc(header, func(name string, _ []string) bool {
		return strings.HasPrefix(name, "Buyer-") || strings.HasPrefix(name, "Access-Control-") ||
			name == "Alt-Svc" || name == "Strict-Transport-Security"
	})
	confineCookies(header, asked)
	if location := header.Get("Location"); location != "" {
		isRedirect := o.Response.Status/100 == 3
		address, sameOrigin := proxiedLocation(asked, location, isRedirect)
		header.Set("Location", address)
		if isRedirect && !sameOrigin && stayAtSeller { // the caller gets the address, and its client cannot follow it
			header.Del("Location")
			header.Set("Buyer-Location", address)
		}
	}
	if o.Response.Reason != "" { // it may have stood among the offers, which are taken out
		header.Set("Buyer-Reason", text.Line(o.Response.Reason))
	}
	if o.Response.Partial { // so that the client reads the part, and then sees it break off
		header.Del("Content-Length")
	}
	w.Header()["Content-Type"] = nil // or net/http would guess one
	maps.Copy(w.Header(), header)
	setOutcomeHeaders(w.Header(), o)
	if o.Stored && !o.Response.At.IsZero() {
		w.Header().Set("Buyer-Stored-At", o.Response.At.UTC().Format(time.RFC3339))
	}
	w.WriteHeader(o.Response.Status)
}

// leaksOnRedirect reports whether the caller's client would take a credential to
// another origin. Clients drop Authorization there, except Python's urllib, and
// none of them knows to drop a credential under any other name.
func leaksOnRedirect(c *call, header http.Header) bool {
	for name, values := range header {
		if name == "Buyer-Authorization" || name != "Authorization" && slices.ContainsFunc(values, c.holdsToken) {
			return true
		}
	}
	return c.token != "" && strings.HasPrefix(header.Get("User-Agent"), "Python-urllib/")
}

// resendsToken reports whether a client sends its token again when another origin redirects
// it back here, which that origin can do without the mark. Most drop it for good, but
// curl and wget do not. A program that uses libcurl most often gives no name.
func resendsToken(userAgent string) bool {
	name := strings.ToLower(userAgent)
	return name == "" || strings.Contains(name, "curl") || strings.Contains(name, "wget")
}

// ProxyPath returns the path under which the proxy serves an origin.
func ProxyPath(origin string) string { return proxyPrefix + strings.Replace(origin, "://", "/", 1) }

// proxyPath spells the host as the caller did, since a cookie's path must match to the letter.
func proxyPath(seller *url.URL) string { return ProxyPath(seller.Scheme + "://" + seller.Host) }

// redirectMark ends the query of a redirect that leads back to the proxy.
const redirectMark = "buyer-redirected=1"

// proxiedLocation makes an address at the seller's own origin lead through the
// proxy, since a client sends its token wherever the same API points it.
func proxiedLocation(asked *url.URL, location string, isRedirect bool) (address string, sameOrigin bool) {
	target, err := asked.Parse(strings.ReplaceAll(location, `\`, "%5C")) // some clients take it for a slash
	if err != nil {
		return "", false
	}
	sameOrigin = text.Origin(target) == text.Origin(asked)
	if isRedirect && (sameOrigin || strings.HasPrefix(path.Clean(target.Path), proxyPrefix)) {
		if target.RawQuery != "" {
			target.RawQuery += "&"
		}
		target.RawQuery += redirectMark
	}
	if !sameOrigin {
		return target.String(), false
	}
	address = proxyPath(asked) + target.RequestURI()
	if target.Fragment != "" {
		address += "#" + target.EscapedFragment()
	}
	return address, true
}

func cutRedirectMark(rawURL string) (target string, found bool) {
	if target, found := strings.CutSuffix(rawURL, "?"+redirectMark); found {
		return target, true
	}
	return strings.CutSuffix(rawURL, "&"+redirectMark)
}

// confineCookies keeps a seller's cookies to its own part of the proxy. All
// sellers share this server's origin, so a client would send them to each.
func confineCookies(header http.Header, seller *url.URL) {
	lines := header.Values("Set-Cookie")
	header.Del("Set-Cookie")
	for _, line := range lines {
		cookie, err := http.ParseSetCookie(line)
		if err != nil {
			continue
		}
		cookie.Domain, cookie.Path = "", proxyPath(seller)+"/"+strings.TrimPrefix(cookie.Path, "/")
		header.Add("Set-Cookie", cookie.String())
	}
}

// stream passes each piece of a body on as soon as it has come.
func stream(w http.ResponseWriter, body io.Reader) error {
	buffer, out := make([]byte, 32<<10), http.NewResponseController(w)
	for {
		if err := out.Flush(); err != nil {
			return err
		}
		n, readErr := body.Read(buffer)
		_, err := w.Write(buffer[:n])
		switch {
		case err != nil && !errors.Is(err, http.ErrBodyNotAllowed):
			return err
		case errors.Is(readErr, io.EOF):
			return out.Flush()
		case readErr != nil:
			return errors.Join(readErr, out.Flush())
		}
	}
}
