package server

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"time"
)

const (
	dialTimeout    = 4 * time.Second // for each address
	maxDials       = 4               // a name may have hundreds of addresses
	requestTimeout = 30 * time.Second
)

// Client returns a client that connects only to public addresses, over https,
// with no proxy and no redirect. What it refuses comes back as an error that
// wraps a *pin.Refusal on rpc_url. Print that refusal, not the error around it,
// to which net/http adds the whole URL. Make one client and share it.
func (g URLGuard) Client() *http.Client {
	return &http.Client{Timeout: requestTimeout, Transport: transport{&http.Transport{
		Proxy:                  nil, // a proxy would resolve the name again, unjudged
		DialContext:            g.dial,
		TLSClientConfig:        &tls.Config{RootCAs: g.Roots},
		TLSHandshakeTimeout:    10 * time.Second,
		ForceAttemptHTTP2:      true,
		MaxIdleConns:           32,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: 64 << 10,
	}}}
}

// dial connects to the very addresses that it has judged, which leaves a name
// no moment in which to change.
func (g URLGuard) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, badHost
	}
	found, why := g.addresses(ctx, host)
	if why != "" {
		return nil, why
	}
	dialer := g.Dialer
	if dialer == nil {
		dialer = new(net.Dialer)
	}
	var conn net.Conn
	for _, addr := range found[:min(len(found), maxDials)] {
		attempt, cancel := context.WithTimeout(ctx, dialTimeout)
		conn, err = dialer.DialContext(attempt, network, net.JoinHostPort(addr.String(), port))
		cancel()
		if err == nil {
			break
		}
	}
	return conn, err
}

// A transport refuses redirects itself, so the rule holds even in a copy of the
// client with another CheckRedirect.
type transport struct{ *http.Transport }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if why := form(r.URL); why != "" {
		if r.Body != nil {
			r.Body.Close()
		}
		return nil, refuse(r.URL, why)
	}
	response, err := t.Transport.RoundTrip(r)
	if why, ok := errors.AsType[objection](err); ok {
		return nil, refuse(r.URL, why)
	}
	if err == nil && response.StatusCode/100 == 3 {
		response.Body.Close()
		return nil, refuse(r.URL, redirected)
	}
	return response, err
}
