package server

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/policy"
)

// metrics shows the wallet's budget and the caller's own, and a monitor everyone's.
func (h *HTTP) metrics(w http.ResponseWriter, r *http.Request) error {
	c := callOf(r.Context())
	open, noJournal := h.journal.Open(r.Context())
	frozen, err := policy.Frozen(h.Settings.Home)
	if err = cmp.Or(noJournal, err); err != nil {
		return err
	}
	now := snapshot{Open: len(open), Frozen: frozen, ConfigBroken: c.broken != nil, Spending: map[string][]buyer.Spending{}}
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
