package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/agent/metrics"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/policy/config"
	"github.com/pinbuy/pinbuy/internal/rail/connect"
	"github.com/pinbuy/pinbuy/pin"
)

func (*HTTP) health(w http.ResponseWriter, _ *http.Request) error {
	return reply(w, map[string]bool{"ok": true})
}

// A readiness names what fails, and leaves the causes to the log: anyone may ask.
// A frozen server stays ready, so that its callers can still be told so.
type readiness struct {
	OK      bool     `json:"ok"`
	Failing []string `json:"failing"`
	Frozen  bool     `json:"frozen"`
}

// readinessChecks are the parts of /readyz that cost something.
type readinessChecks struct {
	links                     *connect.Links
	roles, journal, node, key recentCheck
}

// A recentCheck shares one result among the callers of a moment. /readyz is
// outside the limits, and must not let strangers use the node's allowance up.
type recentCheck struct {
	mu  sync.Mutex
	at  time.Time
	err error
}

func (c *recentCheck) result(check func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.at) > time.Second {
		c.err = check()
		c.at = time.Now()
	}
	return c.err
}

func (h *HTTP) ready(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), 3*time.Second)
	defer cancel()
	state := readiness{Failing: []string{}}
	judge := func(part string, err error) {
		if err != nil {
			state.Failing = append(state.Failing, part)
			callOf(ctx).note(part, err.Error())
		}
	}
	trusted, broken := h.gate.rosters.current()
	judge("config", broken)
	judge("roles", h.checks.roles.result(func() error { _, err := trusted.settings.Roles.Policy(); return err }))
	judge("journal", h.checks.journal.result(func() error { _, err := h.journal.Open(ctx); return err }))
	judge("node", h.checks.node.result(func() error { return h.checkNode(ctx) }))
	if h.AllowBuy {
		judge("key", h.checks.key.result(func() error { return h.checkKey(ctx) }))
	}
	frozen, err := policy.Frozen(h.Settings.Home)
	judge("home", err)
	if state.Frozen, state.OK = frozen, len(state.Failing) == 0; state.OK {
		return reply(w, state)
	}
	return write(w, http.StatusServiceUnavailable, jsonType, state)
}

// checkNode asks for what a purchase needs of a node: the cluster, the mint and
// a history. The default store need not exist, since callers may name others.
func (h *HTTP) checkNode(ctx context.Context) error {
	_, err := h.Buyer.Menu(ctx, "")
	if refusal, ok := errors.AsType[*pin.Refusal](err); ok && refusal.Field == pin.FieldStore {
		err = nil
	}
	if err != nil || h.Settings.RPC == "" { // the embedded sandbox forgets nothing
		return err
	}
	node, err := h.checks.links.Node()
	if err != nil {
		return err
	}
	return node.ProbeHistory(ctx)
}

// checkKey opens the key anew each time, since what holds it may have gone.
func (h *HTTP) checkKey(ctx context.Context) error {
	if h.Settings.Keypair == "" && h.Settings.Signer == nil { // the embedded sandbox has its own
		return nil
	}
	_, err := connect.New(h.Settings, zerolog.Nop()).KeyWithin(ctx)
	return err
}

// metrics shows the wallet's budget and the caller's own, and a monitor everyone's.
func (h *HTTP) metrics(w http.ResponseWriter, r *http.Request) error {
	c := callOf(r.Context())
	open, noJournal := h.journal.Open(r.Context())
	frozen, err := policy.Frozen(h.Settings.Home)
	if err = cmp.Or(noJournal, err); err != nil {
		return err
	}
	now := metrics.Snapshot{Open: len(open), Frozen: frozen, ConfigBroken: c.broken != nil, Spending: map[string][]buyer.Spending{}}
	if len(open) > 0 {
		now.OldestOpen = max(time.Since(open[0].At), 0)
	}
	var shown []string
	if c.broken == nil {
		shown = append(shown, "")
		monitor := slices.ContainsFunc(c.settings.Agents, func(a config.Agent) bool { return a.Monitor && string(a.Name) == c.agent })
		for _, agent := range c.settings.Agents {
			if !agent.Monitor && (monitor || string(agent.Name) == c.agent) {
				shown = append(shown, string(agent.Name))
			}
		}
	}
	// Each may wait a moment for the chain's time, so they wait side by side.
	spending := make([][]buyer.Spending, len(shown))
	var reads errgroup.Group
	for i, agent := range shown {
		reads.Go(func() (err error) { spending[i], err = h.Buyer.SpendingOf(agent); return err })
	}
	if err := reads.Wait(); err != nil {
		return err
	}
	for i, agent := range shown {
		now.Spending[agent] = spending[i]
	}
	h.announcer.counters.Serve(w, r, now)
	return nil
}
