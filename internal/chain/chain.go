// Package chain reads and writes a Solana cluster through one JSON-RPC node.
//
// It has a transport of its own because a buyer must tell "not there" from
// "no answer": taking an outage for an absent transaction is how one pays
// twice. An answer that is incomplete, or older than one just seen, is an
// error. Errors and logs name the node's host and no other part of its URL.
//
// Each method costs one serial round trip; its calls go side by side.
package chain

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/internal/remote"
	"github.com/pinbuy/pinbuy/internal/text"
)

// A Commitment is how settled a block must be for a read to see it.
type Commitment string

// The levels at which the buyer reads.
const (
	Confirmed Commitment = "confirmed"
	Finalized Commitment = "finalized"
)

// Options adjusts a Client. The zero value works.
type Options struct {
	// Commitment applies to accounts, blockhashes and simulation, and is
	// Confirmed by default. Outcomes are always judged at Finalized.
	Commitment Commitment
	HTTP       *http.Client // its redirect policy is not used
	Log        zerolog.Logger
	Timeout    time.Duration // of one attempt; 6 s by default
	// Backoff is the pause before the first retry, which then doubles, and about the
	// gap between calls once the node has answered 429; 150 ms by default.
	Backoff time.Duration
}

// A Client talks to one node. It is safe for concurrent use.
type Client struct {
	url, host        string
	secrets          remote.Secrets
	http             http.Client
	log              zerolog.Logger
	commitment       Commitment
	timeout, backoff time.Duration
	pacer            *pacer

	lastID  atomic.Uint64
	genesis atomic.Pointer[solana.Hash]
	history atomic.Bool // the node has shown that it keeps history

	mu      sync.Mutex
	highest map[Commitment]seenSlot
	rents   map[uint64]rent // by account size
	maxKeys int             // that the node takes in one read
	waiting *batch          // status polls that the limiter holds
}

// New returns a client for the node at rawURL. It does no I/O.
func New(rawURL string, o Options) (*Client, error) {
	u, err := url.Parse(strings.TrimSpace(rawURL))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		// The parser's own error quotes the URL, and with it any key.
		return nil, text.WithRemedy(errors.New("the node's URL must look like https://host/path"), "check --rpc")
	}
	c := &Client{
		url: u.String(), host: text.Line(u.Host), secrets: remote.SecretsOf(u, remote.Short), log: o.Log,
		commitment: cmp.Or(o.Commitment, Confirmed),
		timeout:    cmp.Or(o.Timeout, 6*time.Second),
		backoff:    cmp.Or(o.Backoff, 150*time.Millisecond),
		highest:    map[Commitment]seenSlot{},
		rents:      map[uint64]rent{},
		maxKeys:    keyCaps[0],
	}
	if c.commitment != Confirmed && c.commitment != Finalized {
		return nil, fmt.Errorf(
			"the commitment is %s; use %s or %s", text.Quote(string(c.commitment)), Confirmed, Finalized,
		)
	}
	if o.HTTP != nil && !isPublic(u.Hostname()) {
		c.pacer = newPacer(false) // another transport may reach another host by this name
	} else {
		c.pacer = pacerOf(u)
	}
	switch {
	case o.HTTP != nil:
		c.http = *o.HTTP
	case c.pacer.quota != nil:
		c.http.Transport = c.pacer.quota.transport
	default:
		c.http.Transport = sharedTransport()
	}
	// A redirect would hand the body, and the URL's key as Referer, to another host.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}

// Host returns the only part of the node's URL that is safe to show.
func (c *Client) Host() string { return c.host }

var sharedTransport = sync.OnceValue(newTransport)

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 32 * 6, // callers, times the calls of Facts
		IdleConnTimeout:     time.Minute,
		TLSHandshakeTimeout: 10 * time.Second,
	}
}

// Machine names the host behind the node's URL, the same however the URL is
// spelt, and holds no secret. On this computer each port is a node of its own.
func (c *Client) Machine() string {
	u, _ := url.Parse(c.url) // New has parsed it
	return MachineOf(u)
}

// MachineOf is Machine for any URL.
func MachineOf(u *url.URL) string {
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	address, err := netip.ParseAddr(host)
	if err == nil {
		address = address.Unmap()
		host = address.String()
	}
	if address.IsLoopback() || address.IsUnspecified() || host == "localhost" || strings.HasSuffix(host, ".localhost") {
		port := map[string]string{"http": "80", "https": "443"}[u.Scheme]
		return net.JoinHostPort("localhost", cmp.Or(strings.TrimLeft(u.Port(), "0"), port))
	}
	return host
}
