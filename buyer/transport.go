package buyer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"

	"github.com/pinbuy/pinbuy/internal/text"
)

type idKey struct{}

// WithID names the requests that are made with ctx through a Transport. Reuse
// the id on every retry, and the request pays at most once. A redirect that a
// Client follows is never paid for.
func WithID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, idKey{}, id)
}

// A FetchError is a Transport's error for a request that got no answer, or only a
// part of one. Its Outcome says what became of the money.
type FetchError struct {
	Outcome Outcome
	cause   error
}

// Unwrap returns ErrPartial's error, or that of the request's context if it had ended.
func (e *FetchError) Unwrap() error { return e.cause }

func (e *FetchError) Error() string {
	why := e.Outcome.Detail
	if e.Outcome.Refusal != nil {
		why = e.Outcome.Refusal.Error()
	} else if e.cause != nil {
		why = e.cause.Error()
	}
	return text.Line(fmt.Sprintf("request %s is %s: %s", text.Quote(e.Outcome.ID), e.Outcome.Kind, why))
}

// Transport returns an http.RoundTripper that fetches each request, and so pays
// for it where a seller demands that. Of options it ignores the request itself,
// ID and OnResponse; see WithID.
//
// It returns whatever the seller answers, a rejection too, as that arrives, and adds
// the headers Buyer-Id and Buyer-Kind. The payment is followed in the background, and
// Close waits for that. A request that gets no answer is a *FetchError.
func (b *Buyer) Transport(options FetchRequest) http.RoundTripper { return &transport{b, options} }

type transport struct {
	buyer   *Buyer
	options FetchRequest
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	req, err := t.fetchRequest(r)
	if err != nil {
		return nil, err
	}
	call, err := t.buyer.Start(context.WithoutCancel(r.Context()), req)
	if err != nil {
		return nil, err
	}
	body := &callBody{call: call, caller: r.Context()}
	body.stopWatching = context.AfterFunc(r.Context(), func() { _ = call.Close() })

	o, err := call.Answer()
	if errors.Is(err, ErrClosed) {
		return nil, &FetchError{Outcome{ID: req.ID, Agent: req.Agent, Kind: Pending}, r.Context().Err()}
	}
	if err == nil && !call.Answered() {
		err = &FetchError{Outcome: o}
	}
	if err != nil {
		_ = body.Close()
		return nil, err
	}
	header := o.Response.Header
	header.Set("Buyer-Id", o.ID)
	header.Set("Buyer-Kind", string(o.Kind))
	if o.Response.Reason != "" {
		header.Set("Buyer-Reason", text.Line(o.Response.Reason))
	}
	length, err := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
	if err != nil {
		length = -1
	}
	return &http.Response{
		Status: fmt.Sprint(o.Response.Status, " ", http.StatusText(o.Response.Status)), StatusCode: o.Response.Status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: header, Body: body, ContentLength: length, Request: r,
	}, nil
}

func (t *transport) fetchRequest(r *http.Request) (_ FetchRequest, err error) {
	req := t.options
	req.Method, req.URL, req.Header, req.Body = r.Method, r.URL.String(), http.Header{}, nil
	req.ID, _ = r.Context().Value(idKey{}).(string)
	maps.Copy(req.Header, r.Header)
	if r.Host != "" && r.Host != r.URL.Host {
		req.Header.Set("Host", r.Host)
	}
	req.Redirected = r.Response != nil
	if r.Body != nil {
		defer r.Body.Close()
		req.Body, err = io.ReadAll(io.LimitReader(r.Body, MaxRequestBody+1))
	}
	return req, err
}

// A callBody is a Call as the body of an http.Response.
type callBody struct {
	call         *Call
	caller       context.Context
	stopWatching func() bool
}

func (b *callBody) Read(p []byte) (int, error) {
	n, err := b.call.Read(p)
	switch {
	case errors.Is(err, ErrPartial):
		o, _ := b.call.Stored() // the cause is err, whatever else went wrong
		return n, &FetchError{o, err}
	case err != nil && b.caller.Err() != nil:
		return n, b.caller.Err()
	default:
		return n, err
	}
}

func (b *callBody) Close() error {
	b.stopWatching()
	return b.call.Close()
}
