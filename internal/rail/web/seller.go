package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// DefaultMaxBody is the most of a seller's answer that is read, and so kept.
const DefaultMaxBody = 32 << 20

// A Response is a seller's answer. All of it is the seller's text: data, never
// an instruction and never proof.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// A Seller is the other end of one request, which it is sent with or without a
// payment. It has a RoundTripper rather than a Client, so no redirect can be
// followed and no error quotes the URL.
type Seller struct {
	Request   Request
	Transport http.RoundTripper // nil is a shared default
	MaxBody   int64             // zero is DefaultMaxBody
	Log       zerolog.Logger

	http1 bool // its last answer came by HTTP/1
}

var sharedTransport = sync.OnceValue(func() http.RoundTripper {
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		ForceAttemptHTTP2:      true,
		MaxIdleConnsPerHost:    64,
		IdleConnTimeout:        30 * time.Second,
		TLSHandshakeTimeout:    10 * time.Second,
		MaxResponseHeaderBytes: 4 * maxDemand,
	}
})

// send makes the request. If the body is cut off, it returns the status and the
// headers with the error.
func (s *Seller) send(ctx context.Context, payment http.Header) (Response, error) {
	r := s.Request
	out, err := http.NewRequestWithContext(ctx, r.method, r.url.String(), bytes.NewReader(r.body))
	if err != nil {
		return Response{}, errors.New("the URL cannot be requested")
	}
	out.URL.User, out.Host, out.Header = nil, cmp.Or(r.header.Get("Host"), out.Host), r.header.Clone()
	maps.Copy(out.Header, payment)
	if payment != nil && (s.http1 || r.url.Scheme == "http") {
		// When a reused HTTP/1 connection drops, net/http repeats a request unless it
		// has a body that cannot be rewound. An empty one adds nothing to a GET.
		out.GetBody = nil
		if r.method == http.MethodGet || r.method == http.MethodHead {
			out.Body = io.NopCloser(bytes.NewReader(r.body))
		}
	}

	start := time.Now()
	in, err := cmp.Or(s.Transport, sharedTransport()).RoundTrip(out)
	if err != nil {
		return Response{}, s.failure(ctx, "did not answer", err)
	}
	defer in.Body.Close()
	if in.StatusCode < http.StatusOK { // after a 101, no deadline would reach the connection
		return Response{}, fmt.Errorf("the seller %s switched to another protocol", r.Origin())
	}
	s.http1 = in.ProtoMajor == 1
	s.Log.Debug().Str("request", r.String()).Bool("paid", payment != nil).Int("status", in.StatusCode).Dur("took", time.Since(start)).Msg("seller")

	answer, limit := Response{Status: in.StatusCode, Header: in.Header}, cmp.Or(s.MaxBody, DefaultMaxBody)
	if in.StatusCode == http.StatusPaymentRequired {
		// Its body matters only if it holds the offers; readDemand says what is wrong with those.
		if in.Header.Get("Payment-Required") == "" || in.ContentLength > 0 && in.ContentLength <= maxDemand {
			answer.Body, err = io.ReadAll(io.LimitReader(in.Body, maxDemand+1))
		}
		return answer, s.failure(ctx, "did not finish its answer", err)
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, in.Body, limit))
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		return answer, fmt.Errorf("the seller's body was cut off at the limit of %d bytes, which --max-filesize raises", limit)
	} else if err != nil {
		return answer, s.failure(ctx, "did not finish its answer", err)
	}
	answer.Body = body
	return answer, nil
}

// failure words a transport's error. A guard's refusal stays a refusal.
func (s *Seller) failure(ctx context.Context, what string, err error) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*pin.Refusal](err); ok {
		return refusal
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("the seller %s %s in time; --timeout allows more", s.Request.Origin(), what)
	}
	return fmt.Errorf("the seller %s %s: %s", s.Request.Origin(), what, text.Line(s.Request.redact(err.Error())))
}
