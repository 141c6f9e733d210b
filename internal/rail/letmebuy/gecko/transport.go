package gecko

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/internal/rail/letmebuy/class"
)

// maxBody leaves room for a listing of 512 full stores, the most Gecko gives.
const maxBody = 8 << 20

var errTooLarge = fmt.Errorf("the reply is over the limit of %d MiB", maxBody>>20)

// A transport stands between the SDK and the network. The SDK quotes its
// endpoint in errors, so it is given only the origin; the rest of the URL,
// which can hold a key, is added here.
type transport struct {
	endpoint *url.URL
	next     http.RoundTripper
}

func newTransport(endpoint *url.URL, client *http.Client) *transport {
	if client == nil || client.Transport == nil {
		return &transport{endpoint, http.DefaultTransport}
	}
	return &transport{endpoint, client.Transport}
}

func (t *transport) origin() string {
	return (&url.URL{Scheme: t.endpoint.Scheme, Host: t.endpoint.Host}).String()
}

// RoundTrip turns every status but success into a *statusError, so no redirect
// is ever followed.
func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.URL = t.endpoint
	if user := t.endpoint.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, fmt.Errorf("%w; check the connection and the Gecko URL", err)
	}
	if resp.StatusCode/100 != 2 {
		_ = resp.Body.Close()
		seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16) // zero if absent
		return nil, &statusError{resp.StatusCode, time.Duration(seconds) * time.Second}
	}
	abort, _ := req.Context().Value(abortKey{}).(context.CancelCauseFunc)
	resp.Body = &cappedBody{ReadCloser: resp.Body, abort: abort}
	return resp, nil
}

// A statusError leaves out the reply's body, which often repeats the URL.
type statusError struct {
	code       int
	retryAfter time.Duration
}

func (e *statusError) busy() bool {
	return e.code == http.StatusTooManyRequests || e.code >= http.StatusInternalServerError
}

func (e *statusError) Error() string {
	remedy := "check that the Gecko URL is the whole MCP endpoint"
	switch {
	case e.busy():
		remedy = "try again later"
	case e.code < http.StatusBadRequest:
		remedy = "redirects are not followed, so " + remedy
	}
	return fmt.Sprintf("HTTP %d %s; %s", e.code, http.StatusText(e.code), remedy)
}

type abortKey struct{}

// withLimits returns a context that ends, with a cause fit to show, when time
// runs out or a reply is too large. The SDK hides why a stream broke off.
func withLimits(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, abort := context.WithCancelCause(ctx)
	late := fmt.Errorf("no answer within %s, try again later: %w", timeout, context.DeadlineExceeded)
	ctx, cancel := context.WithTimeoutCause(context.WithValue(ctx, abortKey{}, abort), timeout, late)
	return ctx, func() { cancel(); abort(nil) }
}

type cappedBody struct {
	io.ReadCloser
	abort context.CancelCauseFunc // nil outside a call
	read  int
}

func (b *cappedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.read += n; b.read <= maxBody {
		return n, err
	}
	if b.abort != nil {
		b.abort(errTooLarge)
	}
	return 0, errTooLarge
}

// secrets blanks the parts of a URL that could be a key, for when a server
// repeats them. Parts as short as "mcp" would match ordinary words, and those
// of the public URL are no secret.
func secrets(u *url.URL) *strings.Replacer {
	const shortest = 6
	password, _ := u.User.Password()
	parts := strings.FieldsFunc(u.EscapedPath()+"/"+u.Path+"/"+u.RawQuery, func(r rune) bool {
		return r == '/' || r == '&' || r == '='
	})
	parts = append(parts, u.User.Username(), password)
	for _, values := range u.Query() {
		parts = append(parts, values...)
	}
	slices.SortFunc(parts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	public := strings.Split(class.GeckoURL, "/")
	var pairs []string
	for _, part := range parts {
		if len(part) >= shortest && !slices.Contains(public, part) {
			pairs = append(pairs, part, "[redacted]")
		}
	}
	return strings.NewReplacer(pairs...)
}
