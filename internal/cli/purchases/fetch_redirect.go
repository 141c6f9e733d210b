package purchases

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/text"
)

const maxRedirects = 10

// addressIn returns the whole URL that an answer points to, or nil if it has none that can be read.
func addressIn(r *buyer.Response, requested string) *url.URL {
	location := r.Header.Get("Location")
	base, _ := url.Parse(requested) // it has been requested
	address, err := base.Parse(location)
	if location == "" || err != nil {
		return nil
	}
	return address
}

// redirected returns the request that follows a redirect, and false if the answer is
// none to follow. Another origin gets neither the user's headers nor the body.
func redirected(req buyer.FetchRequest, r *buyer.Response) (buyer.FetchRequest, bool) {
	address := addressIn(r, req.URL)
	if address == nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return req, false
	}
	var becomesGet bool
	switch r.Status {
	case http.StatusMovedPermanently, http.StatusFound:
		becomesGet = strings.EqualFold(req.Method, http.MethodPost)
	case http.StatusSeeOther:
		becomesGet = !strings.EqualFold(req.Method, http.MethodHead)
	case http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
	default:
		return req, false
	}
	next := req
	next.URL, next.Header, next.Redirected, next.Progress = address.String(), req.Header.Clone(), true, buyer.Progress{}
	if becomesGet {
		next.Method, next.Body = http.MethodGet, nil
		maps.DeleteFunc(next.Header, func(name string, _ []string) bool { return strings.HasPrefix(name, "Content-") })
	}
	from, _ := url.Parse(req.URL) // it has been requested
	if text.Origin(address) == text.Origin(from) {
		return next, true
	}
	next.Header = nil
	return next, len(next.Body) == 0
}

// followRedirect writes the answer at a redirect's address. If the redirect was paid
// for, the outcome is that payment's. Otherwise it is the last request's.
func (w *answerWriter) followRedirect(
	ctx context.Context, b *buyer.Buyer, redirect *buyer.Call, next buyer.FetchRequest,
) (buyer.Outcome, error) {
	w.redirects++
	_, _ = io.Copy(io.Discard, redirect) // only its address matters
	there, notThere := w.follow(ctx, b, next)
	outcome, err := redirect.Wait()
	switch {
	case err != nil:
		return outcome, err
	case !outcome.Sent:
		return there, notThere
	case notThere != nil:
		w.missed = notThere.Error()
	case there.Refusal != nil:
		w.missed = there.Refusal.Error()
	case there.Kind != buyer.Free || there.Response.Status >= http.StatusMultipleChoices:
		w.missed = there.Detail
	default:
		outcome.Response = there.Response
	}
	return outcome, nil
}

// showAddress says where an answer points, since that may be all of the goods.
func (w *answerWriter) showAddress(o buyer.Outcome, requested string) {
	const longestShown = 1800 // a longer line would be cut
	shown := o.Response.Header.Get("Location")
	if shown == "" {
		return
	}
	if address := addressIn(o.Response, requested); address != nil && address.String() != shown {
		address.User = nil // it is the request's own
		shown = address.String()
	}
	if !o.Sent { // such a redirect mostly repeats the query
		shown = w.asked.HideKeys(shown)
	}
	if len(shown) > longestShown {
		w.Out.Linef("The seller's answer points to a long address, which -i shows.")
		return
	}
	w.Out.Linef("The seller's answer points to: %s", shown)
}
