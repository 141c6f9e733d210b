package server

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/httpsig"
	"github.com/pinbuy/pinbuy/internal/roles"
	"golang.org/x/time/rate"
)

// Limits bound what callers can make the server do. Zero lifts a limit.
//
// Rate and InFlight apply to each agent or voter, and to everyone else
// together, so that strangers cannot crowd an agent out.
type Limits struct {
	BodyBytes uint32
	Rate      uint32 // requests a second, in bursts of twice as many
	InFlight  uint32
}

// An access says who may use a route.
type access int

const (
	known  access = iota // a trusted key or token
	anyone               // but a signature or token, if there is one, must hold
	probe                // anyone, outside the limits: a busy server is not a dead one
)

// A gate authenticates requests and applies the limits.
type gate struct {
	limits      Limits
	rosters     *rosters
	takesTokens bool

	mu    sync.Mutex
	lanes map[string]*lane // only config.toml can add a name, so callers cannot grow it
}

// A lane is one caller's share of the server. It outlasts an edit of config.toml.
type lane struct {
	rate     *rate.Limiter
	inFlight atomic.Int64
}

func (g *gate) lane(of identity) *lane {
	g.mu.Lock()
	defer g.mu.Unlock()
	name := of.String()
	if g.lanes[name] == nil {
		g.lanes[name] = &lane{rate: rate.NewLimiter(cmp.Or(rate.Limit(g.limits.Rate), rate.Inf), 2*int(g.limits.Rate))}
	}
	return g.lanes[name]
}

// enter lets a request in, or says why not. It reads the body before it takes
// a place, so that slow senders hold none.
func (g *gate) enter(needs access, permit func(identity) error, w http.ResponseWriter, r *http.Request) (leave func(), err error) {
	if needs == probe {
		return func() {}, nil
	}
	c := callOf(r.Context())
	c.body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, cmp.Or(int64(g.limits.BodyBytes), math.MaxInt64)))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, problem(http.StatusRequestEntityTooLarge, "body_too_large",
			"send at most %d bytes, or ask the operator to raise --max-body", g.limits.BodyBytes)
	} else if err != nil {
		return nil, invalid("the body did not arrive whole within %s; send it again", slowPeer)
	}
	c.roster, c.broken = g.rosters.current()
	c.settings = c.roster.settings
	// A forbidden signature can be replayed, so it counts against the strangers.
	c.identity, err = g.identify(needs, r, func(id identity) error {
		if id != (identity{}) {
			c.note("agent", id.String())
		}
		return permit(id)
	})
	lane := g.lane(c.identity)
	if !lane.rate.Allow() {
		return nil, problem(http.StatusTooManyRequests, "rate_limited",
			"send at most %d requests a second, or ask the operator to raise --rate", g.limits.Rate)
	}
	if err != nil {
		return nil, err
	}
	leave = func() { lane.inFlight.Add(-1) }
	if most := int64(g.limits.InFlight); lane.inFlight.Add(1) > most && most > 0 {
		leave()
		return nil, problem(http.StatusServiceUnavailable, "too_many_in_flight",
			"%d requests are already running; wait for one, or ask the operator to raise --max-in-flight", most)
	}
	return leave, nil
}

// An identity is who sent a request over HTTP. The zero value is a stranger.
type identity struct {
	key   httpsig.KeyID // the trusted key that signed, if one did
	agent string        // the [[agent]] of that key, or of the token
}

func (id identity) String() string { return cmp.Or(id.agent, id.key.String(), "a stranger") }

// voter returns the key by which the roles know the sender. A token stands for
// no key, even if its agent also has one.
func (id identity) voter() roles.Key {
	return cmp.Or(roles.KeyOf(id.key), roles.BearerKey(id.agent))
}

// tokenPrefix lets people and scanners recognise a token that has leaked.
const tokenPrefix = "pinbuy_"

// NewToken returns a bearer token of 256 random bits.
func NewToken() string { return tokenPrefix + strings.ToLower(rand.Text()+rand.Text()) }

// hidesTokens reports whether nobody can read a token on its way to a listener.
func hidesTokens(listening net.Addr, origin string) bool {
	u, err := url.Parse(strings.ToLower(strings.TrimSpace(origin)))
	return err == nil && (u.Scheme == "https" || isLoopback(listening) && namesLoopback(u))
}

func namesLoopback(u *url.URL) bool {
	return strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback()
}

func isLoopback(listening net.Addr) bool {
	address, ok := listening.(*net.TCPAddr)
	return ok && address.IP.IsLoopback()
}

// identify returns the sender, once permit has no objection to it. A signature
// comes before a token, which may then be a proxy's own. So may any token that
// is not of our form, in a home that has issued none.
func (g *gate) identify(needs access, r *http.Request, permit func(identity) error) (id identity, _ error) {
	c := callOf(r.Context())
	trusted := c.roster
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token = strings.TrimSpace(token)
	tokenAgent := trusted.tokens[config.HashToken(token)] // how long this takes tells only of a hash, which opens nothing
	if tokenAgent != "" {
		c.token = token
	}
	bearer := strings.EqualFold(scheme, "Bearer") && (len(trusted.tokens) > 0 || strings.HasPrefix(token, tokenPrefix))
	switch {
	case r.Header.Get("Signature")+r.Header.Get("Signature-Input") != "" || !bearer && needs == known:
		return signer(r, permit)
	case !bearer:
	case !g.takesTokens:
		return id, problem(http.StatusForbidden, "token_needs_https",
			"a token is accepted only on loopback or behind an https --origin; tell the operator, who should also replace this one")
	case tokenAgent == "":
		return id, problem(http.StatusUnauthorized, invalidToken,
			"no agent has this token; ask the operator for one from `buyer agent add`")
	default:
		id.agent = tokenAgent
	}
	return id, permit(id)
}

const invalidToken Reason = "invalid_token"

// signer verifies a request's signature and, if permit agrees, spends its nonce.
func signer(r *http.Request, permit func(identity) error) (identity, error) {
	c := callOf(r.Context())
	key, err := c.roster.verifier.Authorize(r, c.body, func(key httpsig.KeyID) error {
		return permit(identity{key, c.roster.keys[key]})
	})
	if failure, ok := errors.AsType[*httpsig.Failure](err); ok && r.Header.Get("Signature") == "" {
		failure.Detail += "; or send an agent's token as Authorization: Bearer TOKEN"
	}
	return identity{key, c.roster.keys[key]}, err
}
