package server

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/policy"
)

// counters count what happens in this process.
type counters struct{ outcomes, nodeErrors *prometheus.CounterVec }

// newCounters has every kind from the start, so that an alert on an increase sees the first one.
func newCounters() counters {
	counter := func(name, help, label string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	}
	c := counters{
		outcomes:   counter("buyer_outcomes_total", "Purchases that reached this kind. A retry that changes nothing is not counted.", "kind"),
		nodeErrors: counter("buyer_node_errors_total", "Calls that the node rejected or left unanswered, retries too.", "method"),
	}
	for _, kind := range []buyer.Kind{
		buyer.Landed, buyer.Refused, buyer.GeckoRefused, buyer.Unavailable, buyer.Pending, buyer.Failed, buyer.Expired,
		buyer.Mismatch, buyer.AwaitingApproval, buyer.Free, buyer.Undelivered,
	} {
		c.outcomes.WithLabelValues(string(kind))
	}
	c.nodeErrors.WithLabelValues("sendTransaction")
	return c
}

func (c counters) nodeError(method string) { c.nodeErrors.WithLabelValues(method).Inc() }

// A scrape is the metrics of one request. Its gauges say how the home stands,
// whichever process made its purchases.
type scrape struct{ *prometheus.Registry }

func (s scrape) gauge(name, help string, labels ...string) *prometheus.GaugeVec {
	g := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	s.MustRegister(g)
	return g
}

func (s scrape) set(name, help string, value float64) {
	s.gauge(name, help).WithLabelValues().Set(value)
}

func (h *HTTP) metrics(w http.ResponseWriter, r *http.Request) error {
	ctx, s := r.Context(), scrape{prometheus.NewRegistry()}
	s.MustRegister(h.counters.outcomes, h.counters.nodeErrors)
	var reads errgroup.Group // some wait for the node, so they wait side by side
	reads.Go(func() error { return h.scrapeHome(ctx, s) })
	reads.Go(func() error { h.scrapeBalances(ctx, s); return nil })
	if c := callOf(ctx); c.broken == nil {
		h.scrapeSpending(c, s, &reads)
	}
	if err := reads.Wait(); err != nil {
		return err
	}
	promhttp.HandlerFor(s, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	return nil
}

func (h *HTTP) scrapeHome(ctx context.Context, s scrape) error {
	open, err := h.journal.Open(ctx)
	if err != nil {
		return err
	}
	outbox, err := h.journal.Outbox(ctx)
	if err != nil {
		return err
	}
	frozen, err := policy.Frozen(h.Settings.Home)
	if err != nil {
		return err
	}
	var oldest time.Duration
	if len(open) > 0 {
		oldest = max(time.Since(open[0].At), 0)
	}
	oneIf := map[bool]float64{true: 1}
	s.set("buyer_open_purchases", "Purchases that have not ended.", float64(len(open)))
	s.set("buyer_oldest_open_purchase_age_seconds", "The age of the oldest; 0 with none.", oldest.Seconds())
	s.set("buyer_frozen", "1 while buyer freeze holds.", oneIf[frozen])
	s.set("buyer_config_broken", "1 while config.toml stops purchases.", oneIf[callOf(ctx).broken != nil])
	s.set("buyer_webhook_events_waiting", "Events that the receiver has not yet taken.", float64(outbox.Waiting))
	lost := prometheus.NewCounter(prometheus.CounterOpts{
		Name: "buyer_webhook_events_lost_total", Help: "Events about unsigned requests that were dropped because too many were waiting.",
	})
	lost.Add(float64(outbox.Dropped))
	s.MustRegister(lost)
	return nil
}

// scrapeBalances leaves the balances out if they cannot be read, since a zero
// would raise a false alarm.
func (h *HTTP) scrapeBalances(ctx context.Context, s scrape) {
	balance := h.balance(ctx)
	if balance == nil {
		return
	}
	s.gauge("buyer_wallet_balance_raw", "What the wallet holds of the token that it pays in.", "mint").
		WithLabelValues(balance.Mint.String()).Set(float64(balance.TokenRaw))
	s.set("buyer_wallet_balance_lamports", "The wallet's SOL, which pays for fees.", float64(balance.Lamports))
}

// scrapeSpending shows the wallet's totals and the caller's own; a monitor sees
// every agent's. The wallet has metrics of its own, so that a sum over the
// agents counts nothing twice.
func (h *HTTP) scrapeSpending(c *call, s scrape, reads *errgroup.Group) {
	read := func(agent string, spent, left *prometheus.GaugeVec, labels ...string) {
		reads.Go(func() error {
			mints, err := h.Buyer.SpendingOf(agent)
			for _, total := range mints {
				values := append(slices.Clone(labels), total.Mint.String())
				spent.WithLabelValues(values...).Set(float64(total.SpentRaw))
				if total.LeftRaw != nil {
					left.WithLabelValues(values...).Set(float64(*total.LeftRaw))
				}
			}
			return err
		})
	}
	read("",
		s.gauge("buyer_wallet_spent_raw", "Paid by the whole wallet in the last 24 hours.", "mint"),
		s.gauge("buyer_wallet_left_raw", "What is left of the wallet's 24-hour total, where there is one.", "mint"))

	spent := s.gauge("buyer_budget_spent_raw", "Paid by an agent in the last 24 hours.", "agent", "mint")
	left := s.gauge("buyer_budget_left_raw", "What is left of an agent's 24-hour total, where there is one.", "agent", "mint")
	isMonitor := slices.ContainsFunc(c.settings.Agents, func(a config.Agent) bool { return a.Monitor && string(a.Name) == c.agent })
	for _, agent := range c.settings.Agents {
		name := string(agent.Name)
		if !agent.Monitor && (isMonitor || name == c.agent) {
			read(name, spent, left, name)
		}
	}
}
