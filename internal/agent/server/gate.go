package server

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/pinbuy/pinbuy/internal/agent/httpsig"
)

// Limits bound what callers can make the server do. Zero lifts a limit.
//
// Rate and InFlight apply to each trusted key, and to everyone else together,
// so that strangers cannot crowd an agent out.
type Limits struct {
	BodyBytes uint32
	Rate      uint32 // requests a second, in bursts of twice as many
	InFlight  uint32
}

// An access says who may use a route.
type access int

const (
	signed access = iota // a trusted key
	anyone               // but a signature, if there is one, must hold
	probe                // anyone, outside the limits: a busy server is not a dead one
)

// nobody is the key of a request that no trusted key has signed.
var nobody httpsig.KeyID

// A gate authenticates requests and applies the limits.
type gate struct {
	limits   Limits
	verifier *httpsig.Verifier
	lanes    map[httpsig.KeyID]*lane // fixed at start, so callers cannot grow it
}

// A lane is one key's share of the server.
type lane struct {
	agent    string
	rate     *rate.Limiter
	inFlight atomic.Int64
}

// newGate trusts the agents, and the voters, who need not be agents.
func newGate(o HTTPOptions, voters []httpsig.KeyID) (_ *gate, err error) {
	g := &gate{limits: o.Limits, lanes: map[httpsig.KeyID]*lane{}}
	for _, key := range voters {
		g.lanes[key] = g.newLane("")
	}
	for _, agent := range o.Agents {
		key, err := httpsig.ParseKeyID(string(agent.KeyID))
		if err != nil {
			return nil, fmt.Errorf("config.toml: the keyid of agent %s: %w", agent.Name, err)
		}
		if other := g.lanes[key]; other != nil && other.agent != "" {
			return nil, fmt.Errorf("config.toml: agents %s and %s share a key, so nobody could tell who asked; give each its own", other.agent, agent.Name)
		}
		g.lanes[key] = g.newLane(string(agent.Name))
	}
	options := httpsig.Options{Origin: o.Origin, Legacy: o.Legacy, Trusted: slices.Collect(maps.Keys(g.lanes))}
	if len(options.Trusted) > 0 { // otherwise no nonce is ever spent, and the disk may be read-only
		if options.Nonces, err = httpsig.OpenNonces(filepath.Join(o.Home, "nonces.db"), time.Now().Unix()); err != nil {
			return nil, err
		}
	}
	g.lanes[nobody] = g.newLane("")
	g.verifier, err = httpsig.NewVerifier(options)
	return g, err
}

func (g *gate) newLane(agent string) *lane {
	perSecond := cmp.Or(rate.Limit(g.limits.Rate), rate.Inf)
	return &lane{agent: agent, rate: rate.NewLimiter(perSecond, 2*int(g.limits.Rate))}
}

// enter lets a request in, or says why not. It reads the body before it takes
// a place, so that slow senders hold none.
func (g *gate) enter(needs access, w http.ResponseWriter, r *http.Request) (leave func(), err error) {
	if needs == probe {
		return func() {}, nil
	}
	c := callOf(r.Context())
	c.body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, cmp.Or(int64(g.limits.BodyBytes), math.MaxInt64)))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, problem(http.StatusRequestEntityTooLarge, "body_too_large", "send at most %d bytes, or ask the operator to raise --max-body", g.limits.BodyBytes)
	} else if err != nil {
		return nil, invalid("the body did not arrive whole within %s; send it again", slowPeer)
	}
	if needs == signed || r.Header.Get("Signature")+r.Header.Get("Signature-Input") != "" {
		err = g.authenticate(c, r)
	}
	lane := g.lanes[c.key]
	if !lane.rate.Allow() {
		return nil, problem(http.StatusTooManyRequests, "rate_limited", "send at most %d requests a second, or ask the operator to raise --rate", g.limits.Rate)
	}
	if err != nil {
		return nil, err
	}
	leave = func() { lane.inFlight.Add(-1) }
	if most := int64(g.limits.InFlight); lane.inFlight.Add(1) > most && most > 0 {
		leave()
		return nil, problem(http.StatusServiceUnavailable, "too_many_in_flight", "%d requests are already running; wait for one, or ask the operator to raise --max-in-flight", most)
	}
	return leave, nil
}

// authenticate spends the request's nonce, and records who signed.
func (g *gate) authenticate(c *call, r *http.Request) error {
	key, err := g.verifier.Verify(r, c.body)
	if err != nil {
		return err
	}
	c.key, c.agent = key, g.lanes[key].agent
	c.note("agent", cmp.Or(c.agent, key.String()))
	return nil
}
