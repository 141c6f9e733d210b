package web

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// DefaultMaxBody is the most of a seller's answer that is read, and so kept.
const DefaultMaxBody = 32 << 20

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

// userAgent names this module, since some bot filters block Go's default name.
var userAgent = sync.OnceValue(func() string {
	version := "devel"
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/pinbuy/pinbuy" && strings.HasPrefix(module.Version, "v") {
				version = module.Version
			}
		}
	}
	return "pinbuy/" + version
})

// connectionHeaders describe one connection, and are no part of an answer.
var connectionHeaders = []string{"Connection", "Keep-Alive", "Proxy-Connection", "Trailer", "Transfer-Encoding", "Upgrade"}

// send makes a request, and returns as soon as the answer's headers have come.
func (s *Seller) send(ctx context.Context, r Request, payment http.Header) (*incoming, error) {
	out, err := http.NewRequestWithContext(ctx, r.method, r.url.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, errors.New("the URL cannot be requested")
	}
	out.URL.User = nil
	out.Host = cmp.Or(r.header.Get("Host"), out.Host)
	out.Header.Set("User-Agent", userAgent())
	maps.Copy(out.Header, r.header)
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
	response, err := cmp.Or(s.Transport, sharedTransport()).RoundTrip(out)
	if err != nil {
		return nil, s.failure(ctx, "did not answer", err)
	}
	if response.StatusCode < http.StatusOK { // after a 101, no deadline would reach the connection
		_ = response.Body.Close()
		return nil, fmt.Errorf("the seller %s switched to another protocol", r.Origin())
	}
	s.http1 = response.ProtoMajor == 1
	s.Log.Debug().Str("request", s.Request.String()).Bool("paid", payment != nil).
		Int("status", response.StatusCode).Dur("took", time.Since(start)).Msg("seller")

	in := &incoming{
		Head:   Head{Status: response.StatusCode, Header: response.Header, At: time.Now().UTC()},
		length: response.ContentLength, rest: response.Body,
		explain: func(err error) error { return s.failure(ctx, "did not finish its answer", err) },
	}
	for _, name := range connectionHeaders {
		in.Header.Del(name)
	}
	return in, nil
}

// failure explains a transport's error. A refusal by the transport stays a refusal.
func (s *Seller) failure(ctx context.Context, what string, err error) error {
	if refusal, ok := errors.AsType[*pin.Refusal](err); ok {
		return refusal
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return text.WithRemedy(fmt.Errorf("the seller %s %s in time", s.Request.Origin(), what), "--timeout allows more")
	}
	return fmt.Errorf("the seller %s %s: %s", s.Request.Origin(), what, text.Line(s.Request.redact(err.Error())))
}

func (s *Seller) maxBody() int64 { return cmp.Or(s.MaxBody, DefaultMaxBody) }

// An incoming is an answer whose body is still on the connection.
type incoming struct {
	Head
	length  int64 // as announced; -1 if it was not
	rest    io.ReadCloser
	explain func(error) error

	peeked  bool
	start   []byte // what peek has read
	peekErr error
}

// peek returns the start of the body, up to maxDemand+1 bytes, and leaves it to be read.
func (in *incoming) peek() []byte {
	if !in.peeked {
		var err error
		in.peeked = true
		in.start, err = io.ReadAll(io.LimitReader(in.rest, maxDemand+1))
		if err != nil {
			in.peekErr = in.explain(err)
		}
	}
	return Unzipped(in.Header, in.start)
}

// Unzipped returns the start of a body as it reads. A body arrives compressed only
// if the caller's own Accept-Encoding asked for that.
func Unzipped(header http.Header, start []byte) []byte {
	if !strings.EqualFold(header.Get("Content-Encoding"), "gzip") {
		return start
	}
	unzipper, err := gzip.NewReader(bytes.NewReader(start))
	if err != nil {
		return start
	}
	plain, _ := io.ReadAll(io.LimitReader(unzipper, maxDemand+1)) // a start ends early
	return plain
}

// copyTo writes the body as it arrives, up to limit bytes. Its error says why
// what was written is only a part.
func (in *incoming) copyTo(w io.Writer, limit int64) error {
	body := http.MaxBytesReader(nil, io.NopCloser(io.MultiReader(bytes.NewReader(in.start), in.rest)), limit)
	_, err := io.Copy(w, body)
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		cut := fmt.Errorf("the seller's body was cut off at the limit of %d bytes", limit)
		return text.WithRemedy(cut, "--max-filesize raises it")
	}
	if in.peekErr != nil {
		return in.peekErr
	}
	if err != nil {
		return in.explain(err)
	}
	return nil
}

// dropOffers takes the offers out of a 402 that goes to the caller. They may echo
// the URL's secrets, and a client that can pay would pay them a second time.
func (in *incoming) dropOffers() {
	if len(readChallenges(in.Header)) > 0 { // an MPP seller sends a fresh one with any error
		in.Header.Del("Www-Authenticate")
	}
	if in.Status != http.StatusPaymentRequired {
		return
	}
	in.Header.Del(x402OffersHeader)
	in.Header.Del("Www-Authenticate")
	if doc, _ := parseDocument(in.peek(), "the body"); len(doc.Accepts) > 0 {
		in.start, in.length = nil, 0
		in.Header.Del("Content-Length")
		in.Header.Del("Content-Encoding")
	}
}

// close first reads a short body, so that the connection can be used again.
func (in *incoming) close() {
	if in.length > 0 && in.length <= maxDemand {
		in.peek()
	}
	_ = in.rest.Close()
}
