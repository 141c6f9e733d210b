package server

import (
	"cmp"
	"errors"
	"io"
	"math"
	"net/http"
	"sync"
	"sync/atomic"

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
		return nil, problem(http.StatusRequestEntityTooLarge, "body_too_large", "send at most %d bytes, or ask the operator to raise --max-body", g.limits.BodyBytes)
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
