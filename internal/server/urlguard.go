package server

// This file keeps a URL from a remote caller away from the server's own
// network: it admits only https URLs whose every address is public.

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"code.dny.dev/ssrf"

	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

const (
	maxURLBytes   = 2048
	lookupTimeout = 5 * time.Second
)

// A Resolver finds a name's addresses, as *net.Resolver does.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// A Dialer makes connections, as *net.Dialer does. The guard gives it only
// numeric addresses that it has judged.
type Dialer interface {
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

// An URLGuard vets URLs and connects to them. Each nil field means the system's.
type URLGuard struct {
	Resolver Resolver
	Dialer   Dialer
	Roots    *x509.CertPool
}

// An objection is the note of a refusal. It holds nothing from the URL.
type objection string

func (o objection) Error() string { return string(o) }

const (
	tooLong    objection = "the URL is longer than 2048 bytes; give the node's own URL"
	notHTTPS   objection = "give a URL such as https://api.devnet.solana.com, or leave rpc_url out"
	hasUser    objection = "a user name or password can disguise the host; give a URL with neither"
	badPort    objection = "give a port from 1 to 65535, or none"
	badHost    objection = "write the host as a DNS name in ASCII or as an IP address in its usual form"
	redirected objection = "the node answered with a redirect, which is not followed; give its final URL"
	// One note serves for unknown and private names, so that a caller cannot
	// use refusals to list the names on the server's network.
	notPublic objection = "the host must resolve, and only to public addresses; give a public node, or leave rpc_url out"
)

// Vet returns rawURL without surrounding spaces if it is a public https URL.
// Otherwise the error is a *pin.Refusal on rpc_url, or ctx's own. Vet connects
// to nothing. A name can change its address afterwards, so reach the URL only
// through Client.
func (g URLGuard) Vet(ctx context.Context, rawURL string) (string, error) {
	if len(rawURL) > maxURLBytes {
		return "", refuse(nil, tooLong)
	}
	rawURL = strings.TrimSpace(rawURL)
	u, err := url.Parse(rawURL)
	if err != nil {
		return "", refuse(nil, notHTTPS)
	}
	if why := form(u); why != "" {
		return "", refuse(u, why)
	}
	if _, why := g.publicAddresses(ctx, u.Hostname()); why != "" {
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		return "", refuse(u, why)
	}
	return rawURL, nil
}

// form judges what needs no lookup.
func form(u *url.URL) objection {
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	switch {
	case u.Scheme != "https" || u.Hostname() == "":
		return notHTTPS
	case u.User != nil:
		return hasUser
	case u.Port() != "" && (err != nil || port == 0):
		return badPort
	}
	return ""
}

// publicAddresses returns all the addresses of a host, if all of them are public.
func (g URLGuard) publicAddresses(ctx context.Context, host string) ([]netip.Addr, objection) {
	found, why := g.lookup(ctx, host)
	if why != "" {
		return nil, why
	}
	guardian := ssrf.New()
	for _, addr := range found {
		if guardian.SafeAddr(addr) != nil {
			return nil, notPublic
		}
	}
	return found, ""
}

// privateAddresses is the rule for an origin that the operator calls private. It
// still keeps out link-local addresses, where cloud machines have their credentials.
func (g URLGuard) privateAddresses(ctx context.Context, host string) ([]netip.Addr, objection) {
	if strings.EqualFold(host, "localhost") {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, ""
	}
	found, why := g.lookup(ctx, host)
	for _, addr := range found {
		if !addr.IsLoopback() && !addr.IsGlobalUnicast() {
			return nil, notPublic
		}
	}
	return found, why
}

func (g URLGuard) lookup(ctx context.Context, host string) ([]netip.Addr, objection) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, ""
	}
	name := strings.TrimSuffix(strings.ToLower(host), ".")
	last := name[strings.LastIndex(name, ".")+1:]
	switch {
	case last == "localhost":
		return nil, notPublic
	// No top-level domain starts with a digit, but C resolvers read 127.1 and
	// 0x7f.1 as addresses.
	case last == "" || last[0] < 'a' || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "":
		return nil, badHost
	}
	resolver := g.Resolver
	if resolver == nil {
		resolver = net.DefaultResolver
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	answers, err := resolver.LookupNetIP(ctx, "ip", host)
	if err != nil || len(answers) == 0 {
		return nil, notPublic
	}
	found := make([]netip.Addr, len(answers))
	for i, addr := range answers {
		found[i] = addr.Unmap() // resolvers may give IPv4 in its IPv6 form
	}
	return found, ""
}

// refuse shows only the scheme and host of u, since providers put keys in the
// password, the path and the query. Text that has no such parts is not shown.
func refuse(u *url.URL, why objection) error {
	found := pin.Text("text that is not a usable URL")
	if u != nil && u.Scheme != "" && u.Opaque == "" {
		shown := u.Scheme + "://" + u.Host
		if u.Path != "" {
			shown += "/"
		}
		found = pin.Name(shown)
	}
	return &pin.Refusal{Field: pin.FieldRPCURL, Asked: pin.Text("a public https URL"), Found: found, Where: pin.InMenu, Note: string(why)}
}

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
	return &http.Client{Timeout: requestTimeout, Transport: nodeTransport{g.transport(g.publicAddresses)}}
}

// sellers returns the transports for sellers. They hand a redirect over as an
// answer, since it may be what was paid for, and refuse on the field url.
func (g URLGuard) sellers() sellerTransports {
	return sellerTransports{
		public:  sellerTransport{Transport: g.transport(g.publicAddresses)},
		private: sellerTransport{Transport: g.transport(g.privateAddresses), private: true},
	}
}

// An addressRule returns all the addresses of a host, if it allows all of them.
type addressRule func(ctx context.Context, host string) ([]netip.Addr, objection)

func (g URLGuard) transport(allowed addressRule) *http.Transport {
	return &http.Transport{
		Proxy: nil, // a proxy would resolve the name again, unjudged
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			return g.dial(ctx, allowed, network, address)
		},
		TLSClientConfig:        &tls.Config{RootCAs: g.Roots},
		TLSHandshakeTimeout:    10 * time.Second,
		ForceAttemptHTTP2:      true,
		MaxIdleConns:           128,
		MaxIdleConnsPerHost:    64,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: 256 << 10, // a seller's offers come in a header
	}
}

// dial connects to the very addresses that it has judged, which leaves a name
// no moment in which to change.
func (g URLGuard) dial(ctx context.Context, allowed addressRule, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, badHost
	}
	found, why := allowed(ctx, host)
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

// A nodeTransport refuses redirects itself, so the rule holds even in a copy of the
// client with another CheckRedirect.
type nodeTransport struct{ *http.Transport }

func (t nodeTransport) RoundTrip(r *http.Request) (*http.Response, error) {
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

type sellerTransport struct {
	*http.Transport
	private bool
}

func (t sellerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if !t.private && r.URL.Scheme != "https" {
		if r.Body != nil {
			r.Body.Close()
		}
		return nil, t.refuse(r)
	}
	response, err := t.Transport.RoundTrip(r)
	if _, ok := errors.AsType[objection](err); ok {
		return nil, t.refuse(r)
	}
	return response, err
}

func (t sellerTransport) refuse(r *http.Request) *pin.Refusal {
	refusal := &pin.Refusal{
		Field: "url", Asked: pin.Text("a public https URL"), Found: pin.Name(text.Origin(r.URL)), Where: pin.InMenu,
		Note:   "a seller must use https, and its name must resolve, to public addresses only",
		Remedy: "for a seller on your own machine or network, add private = true to its [[allow]] entry",
	}
	if t.private {
		refusal.Asked, refusal.Remedy = pin.Text("a host on the operator's network"), ""
		refusal.Note = "its name must resolve, and to no link-local or multicast address"
	}
	return refusal
}
