package buyer

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"

	"github.com/pinbuy/pinbuy/internal/rail/web"
	"github.com/pinbuy/pinbuy/internal/text"
)

type idKey struct{}

// WithID names the requests that are made with ctx through a Transport. Reuse
// the id on every retry, and the request pays at most once. An id stands for one
// URL, so a Client that follows a redirect under it is refused.
func WithID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, idKey{}, id)
}

// A FetchError is a Transport's answer to a request that got no body. Its Outcome
// says what became of the money.
type FetchError struct {
	Outcome Outcome
	stopped error
}

// Unwrap returns the error of the request's context, if that had ended.
func (e *FetchError) Unwrap() error { return e.stopped }

func (e *FetchError) Error() string {
	why := e.Outcome.Detail
	if e.Outcome.Refusal != nil {
		why = e.Outcome.Refusal.Error()
	}
	return text.Line(fmt.Sprintf("request %s is %s: %s", e.Outcome.ID, e.Outcome.Kind, why))
}

// Transport returns an http.RoundTripper that fetches each request, and so pays
// for it where a seller demands that. Of options it ignores the request itself,
// ID and OnResponse; see WithID.
//
// It answers as soon as the body is stored, and gets the receipt in the
// background. Close waits for those receipts. An answer that asks for no payment
// is returned whatever its status; any other end without a body is a *FetchError.
func (b *Buyer) Transport(options FetchRequest) http.RoundTripper { return &transport{b, options} }

type transport struct {
	buyer   *Buyer
	options FetchRequest
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	req := t.options
	req.Method, req.URL, req.Header, req.Body = r.Method, r.URL.String(), http.Header{}, nil
	req.ID, _ = r.Context().Value(idKey{}).(string)
	maps.Copy(req.Header, r.Header)
	if r.Host != "" && r.Host != r.URL.Host {
		req.Header.Set("Host", r.Host)
	}
	if r.Body != nil {
		var err error
		req.Body, err = io.ReadAll(io.LimitReader(r.Body, web.MaxRequestBody+1))
		if err = cmp.Or(err, r.Body.Close()); err != nil {
			return nil, err
		}
	}

	// The caller can cancel only until it has its answer.
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	defer context.AfterFunc(r.Context(), cancel)()
	type answer struct {
		response *Response
		err      error
	}
	answers := make(chan answer, 2) // the body, then the end; the first is returned
	req.OnResponse = func(response Response) { answers <- answer{response: &response} }
	t.buyer.background.Go(func() {
		defer cancel()
		o, err := t.buyer.Fetch(ctx, req)
		sellerIsDown := o.Kind == Unavailable && o.Response != nil && o.Response.Body != nil && o.Response.Status != http.StatusPaymentRequired
		if err == nil && !sellerIsDown {
			err = &FetchError{o, r.Context().Err()}
		}
		answers <- answer{o.Response, err}
	})

	first := <-answers
	if first.err != nil {
		return nil, first.err
	}
	got := first.response
	return &http.Response{
		Status: fmt.Sprint(got.Status, " ", http.StatusText(got.Status)), StatusCode: got.Status, Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: got.Header.Clone(), Body: io.NopCloser(bytes.NewReader(got.Body)), ContentLength: int64(len(got.Body)), Request: r,
	}, nil
}
