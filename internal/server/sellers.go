package server

import (
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/rail/web"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// ListedOrigins returns the origins that callers may reach. It is stricter than
// the policy, to which no list means any seller: even a request that pays
// nothing comes from the operator's machine.
func ListedOrigins(settings config.Settings) []string {
	origins := []string{}
	for _, origin := range settings.AllowOrigins {
		origins = append(origins, origin.String())
	}
	for _, allowed := range settings.Allow {
		if origin := allowed.Origin.String(); origin != "" {
			origins = append(origins, origin)
		}
	}
	slices.Sort(origins)
	return slices.Compact(origins)
}

// isPrivate reports whether the operator has said that a listed origin is on
// their own machine or network.
func isPrivate(settings config.Settings, origin string) bool {
	u, err := url.Parse(origin)
	if err != nil {
		return false
	}
	address, err := netip.ParseAddr(u.Hostname())
	if err == nil && address.IsLoopback() {
		return true
	}
	return slices.ContainsFunc(settings.Allow, func(allowed config.AllowedSeller) bool {
		return allowed.Private && allowed.Origin.String() == origin
	})
}

// UnreachableOrigins returns the listed origins that the URL guard will refuse
// whatever their names resolve to, so that the operator can be told at the start.
func UnreachableOrigins(settings config.Settings) (origins []string) {
	for _, origin := range ListedOrigins(settings) {
		if strings.HasPrefix(origin, "http://") && origin != sandbox.SellerOrigin && !isPrivate(settings, origin) {
			origins = append(origins, origin)
		}
	}
	return origins
}

// sellerTransports carry callers' requests to sellers. There are two, so that a
// connection to a private address is never reused for an origin that may not have one.
type sellerTransports struct{ public, private http.RoundTripper }

// A sellerRequest is what a caller asks of a seller, by the proxy or by a tool.
type sellerRequest struct {
	method, url string
	header      http.Header
	body        []byte
	budgetRaw   *uint64
}

// fetchRequest applies the server's own rules to a caller's request. An origin
// that is not listed is a *pin.Refusal, and any other error a *Problem.
func (s *service) fetchRequest(c *call, r sellerRequest) (buyer.FetchRequest, error) {
	request := buyer.FetchRequest{Agent: c.agent, Method: r.method, URL: r.url, Body: r.body, BudgetRaw: r.budgetRaw}
	parsed, err := web.NewRequest(r.method, r.url, r.header, r.body)
	switch {
	case errors.Is(err, buyer.ErrTooLarge):
		return request, problem(http.StatusRequestEntityTooLarge, "body_too_large",
			"send at most %d bytes to a seller", buyer.MaxRequestBody)
	case err != nil:
		cause, _ := text.Explain(err)
		return request, invalid("%s", cause)
	case c.holdsToken(r.url), c.holdsToken(string(r.body)):
		return request, invalid("the URL or the body holds your token for this server, which no seller may see; take it out")
	case r.header["Host"] != nil:
		return request, invalid("Host could name a site that is not listed; leave it out, and put the host in the URL")
	}
	if err := c.configured(); err != nil {
		return request, err
	}
	request.Header = endToEnd(r.header)
	request.Header.Del("Content-Length")
	request.Header.Del("Accept-Encoding") // so that the body is stored as any later reader can take it
	for name, values := range request.Header {
		if slices.ContainsFunc(values, c.holdsToken) { // some clients send their key under a second name
			delete(request.Header, name)
		}
	}

	origin := parsed.Origin()
	switch listed := ListedOrigins(c.settings); {
	case !slices.Contains(listed, origin):
		return request, &pin.Refusal{
			Field: pin.FieldStore, Asked: pin.Name(origin), Found: pin.Names(listed), Where: pin.InMenu,
			Note:   "only the origins that the operator lists can be fetched",
			Remedy: "give it as --allow-origin, or add an [[allow]] entry with this origin to config.toml",
		}
	case origin == sandbox.SellerOrigin: // it is served inside this process, and has no address
	case isPrivate(c.settings, origin):
		request.Transport = s.sellers.private
	default:
		request.Transport = s.sellers.public
	}
	return request, nil
}

// holdsToken reports whether something that the caller sent holds its own token.
func (c *call) holdsToken(sent string) bool { return c.token != "" && strings.Contains(sent, c.token) }

// endToEnd returns a copy of a header without the fields that describe one connection.
func endToEnd(header http.Header) http.Header {
	kept := http.Header{}
	for name, values := range header {
		kept[name] = slices.Clone(values)
	}
	for name := range strings.SplitSeq(strings.Join(header.Values("Connection"), ","), ",") {
		kept.Del(strings.TrimSpace(name))
	}
	for _, name := range []string{
		"Connection", "Expect", "Http2-Settings", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization",
		"Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
	} {
		kept.Del(name)
	}
	return kept
}

// turnedAway is the outcome of a request that the server refused before the buyer saw it.
func turnedAway(c *call, id string, err error) (buyer.Outcome, bool) {
	refusal, refused := errors.AsType[*pin.Refusal](err)
	if !refused {
		return buyer.Outcome{}, false
	}
	return buyer.Outcome{
		ID: id, Agent: c.agent, Kind: buyer.Refused, Rail: pin.RailX402, Network: c.settings.Network,
		Refusal: refusal, Mismatches: []pin.Refusal{*refusal}, Steps: []buyer.Step{},
	}, true
}
