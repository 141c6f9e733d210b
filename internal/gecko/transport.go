package gecko

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/remote"
)

// maxBody leaves room for a listing of 512 full stores, the most Gecko gives.
const maxBody = 8 << 20

const maxErrorBody = 1 << 20

var errTooLarge = fmt.Errorf("the reply is over the limit of %d MiB", maxBody>>20)

// A transport stands between the SDK and the network. The SDK quotes its
// endpoint in errors, so it is given only the origin; the rest of the URL,
// which can hold a key, is added here.
type transport struct {
	endpoint *url.URL
	key      apiKey
	secrets  remote.Secrets
	next     http.RoundTripper
}

func newTransport(endpoint *url.URL, key apiKey, client *http.Client) *transport {
	t := &transport{endpoint, key, remote.SecretsOf(endpoint, harmless, key.token), http.DefaultTransport}
	if client != nil && client.Transport != nil {
		t.next = client.Transport
	}
	return t
}

func (t *transport) origin() string {
	return (&url.URL{Scheme: t.endpoint.Scheme, Host: t.endpoint.Host}).String()
}

// RoundTrip turns every status but success into a *statusError, so no redirect
// is ever followed.
func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.URL = t.endpoint
	if t.key.sent() {
		req.Header.Set("Authorization", "Bearer "+t.key.token)
	} else if user := t.endpoint.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, fmt.Errorf("%w; check the connection and the Gecko URL", err)
	}
	if resp.StatusCode/100 != 2 {
		defer resp.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody))
		return nil, &statusError{resp.StatusCode, t.secrets.Excerpt(body), remote.RetryAfter(resp.Header), t.key.remedy()}
	}
	abort, _ := req.Context().Value(abortKey{}).(context.CancelCauseFunc)
	resp.Body = &cappedBody{ReadCloser: resp.Body, abort: abort}
	return resp, nil
}

// A statusError is a reply that is no success.
type statusError struct {
	code       int
	words      string // the start of its body, safe to print
	retryAfter time.Duration
	keyRemedy  string
}

func (e *statusError) busy() bool {
	return e.code == http.StatusTooManyRequests || e.code >= http.StatusInternalServerError
}

func (e *statusError) Is(target error) bool {
	return target == ErrKey && (e.code == http.StatusUnauthorized || e.code == http.StatusForbidden)
}

func (e *statusError) Error() string {
	remedy := "check that the Gecko URL is the whole MCP endpoint"
	switch {
	case e.busy():
		remedy = "try again later"
	case e.Is(ErrKey):
		remedy = e.keyRemedy
	case e.code < http.StatusBadRequest:
		remedy = "redirects are not followed, so " + remedy
	}
	return fmt.Sprintf("HTTP %d %s; %s", e.code, cmp.Or(e.words, http.StatusText(e.code)), remedy)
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
	b.read += n
	if b.read <= maxBody {
		return n, err
	}
	if b.abort != nil {
		b.abort(errTooLarge)
	}
	return 0, errTooLarge
}

// harmless reports whether a part of Gecko's URL is no key. Parts as short as
// "mcp" would match ordinary words, and the class's paths are no secret.
func harmless(part string) bool {
	return len(part) < 6 || part == "bootcamp" || slices.Contains(strings.Split(program.GeckoURL, "/"), part)
}
