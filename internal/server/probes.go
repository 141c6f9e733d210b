package server

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/policy"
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
	opened                    *home.Home
	roles, journal, node, key recentCheck
}

// A recentResult shares one result among the callers of a second, so that they
// cannot use up the node's allowance. /readyz is even outside the limits.
type recentResult[T any] struct {
	mu    sync.Mutex
	at    time.Time
	value T
	err   error
}

func (r *recentResult[T]) get(ctx context.Context, read func(context.Context) (T, error)) (T, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.at) > time.Second {
		// The result is shared, so one caller's leaving must not spoil it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		r.value, r.err = read(ctx)
		r.at = time.Now()
	}
	return r.value, r.err
}

type recentCheck struct{ recentResult[struct{}] }

func (c *recentCheck) result(ctx context.Context, check func(context.Context) error) error {
	_, err := c.get(ctx, func(ctx context.Context) (struct{}, error) { return struct{}{}, check(ctx) })
	return err
}

func (h *HTTP) ready(w http.ResponseWriter, r *http.Request) error {
	ctx, state := r.Context(), readiness{Failing: []string{}}
	judge := func(part string, err error) {
		if err != nil {
			state.Failing = append(state.Failing, part)
			callOf(ctx).note(part, err.Error())
		}
	}
	trusted, broken := h.gate.rosters.current()
	judge("config", broken)
	judge("roles", h.checks.roles.result(ctx, func(context.Context) error {
		_, err := policy.LoadRoles(trusted.settings.Roles)
		return err
	}))
	judge("journal", h.checks.journal.result(ctx, func(ctx context.Context) error { _, err := h.journal.Open(ctx); return err }))
	judge("node", h.checks.node.result(ctx, h.checkNode))
	if h.spends() {
		judge("key", h.checks.key.result(ctx, h.checkKey))
	}
	frozen, err := policy.Frozen(h.Settings.Home)
	judge("home", err)
	state.Frozen, state.OK = frozen, len(state.Failing) == 0
	if state.OK {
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
	node, err := h.checks.opened.Node()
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
	_, err := home.Open(h.Settings, zerolog.Nop()).KeyWithin(ctx)
	return err
}
