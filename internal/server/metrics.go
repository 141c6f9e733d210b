package server

// This file shows a server to Prometheus. Nothing is made until New, so
// a command that does not serve pays only for the library's own start.

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/pinbuy/pinbuy/buyer"
)

// counters count what happens in this process.
type counters struct {
	outcomes, nodeErrors *prometheus.CounterVec
	eventsLost           prometheus.Counter
}

// newCounters returns counters at zero. Every kind is there from the start, so that an
// alert on an increase sees the first one.
func newCounters() *counters {
	c := &counters{
		outcomes:   counter("buyer_outcomes_total", "Purchases that reached this kind. A retry that changes nothing is not counted.", "kind"),
		nodeErrors: counter("buyer_node_errors_total", "Calls that the node rejected or left unanswered, retries too.", "method"),
		eventsLost: counter("buyer_webhook_events_lost_total", "Events that the receiver never took.").WithLabelValues(),
	}
	for _, kind := range []buyer.Kind{
		buyer.Landed, buyer.Refused, buyer.GeckoRefused, buyer.Unavailable, buyer.Pending, buyer.Failed, buyer.Expired, buyer.Mismatch, buyer.AwaitingApproval,
		buyer.Free, buyer.Undelivered,
	} {
		c.outcomes.WithLabelValues(string(kind))
	}
	c.nodeErrors.WithLabelValues("sendTransaction")
	return c
}

func counter(name, help string, labels ...string) *prometheus.CounterVec {
	return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
}

// Outcome counts a purchase that has reached a kind.
func (c *counters) Outcome(kind buyer.Kind) { c.outcomes.WithLabelValues(string(kind)).Inc() }

// NodeError counts a failed call of the operator's node.
func (c *counters) NodeError(method string) { c.nodeErrors.WithLabelValues(method).Inc() }

// EventLost counts a webhook's event that was given up on.
func (c *counters) EventLost() { c.eventsLost.Inc() }

// A snapshot is how the home stands, whichever process made its purchases.
type snapshot struct {
	Open         int
	OldestOpen   time.Duration
	Frozen       bool
	ConfigBroken bool
	Spending     map[string][]buyer.Spending // by agent; "" is the whole wallet
}

// Serve answers a scrape.
func (c *counters) Serve(w http.ResponseWriter, r *http.Request, now snapshot) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(c.outcomes, c.nodeErrors, c.eventsLost)
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		g := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
		registry.MustRegister(g)
		return g
	}
	oneIf := map[bool]float64{true: 1}
	gauge("buyer_open_purchases", "Purchases that have not ended.").WithLabelValues().Set(float64(now.Open))
	gauge("buyer_oldest_open_purchase_age_seconds", "The age of the oldest; 0 with none.").WithLabelValues().Set(now.OldestOpen.Seconds())
	gauge("buyer_frozen", "1 while buyer freeze holds.").WithLabelValues().Set(oneIf[now.Frozen])
	gauge("buyer_config_broken", "1 while config.toml stops purchases.").WithLabelValues().Set(oneIf[now.ConfigBroken])
	spent := gauge("buyer_budget_spent_raw", "Paid in the last 24 hours. With no agent, by the whole wallet.", "agent", "mint")
	left := gauge("buyer_budget_left_raw", "What is left of a 24-hour total, where there is one.", "agent", "mint")
	for agent, mints := range now.Spending {
		for _, s := range mints {
			spent.WithLabelValues(agent, s.Mint.String()).Set(float64(s.SpentRaw))
			if s.LeftRaw != nil {
				left.WithLabelValues(agent, s.Mint.String()).Set(float64(*s.LeftRaw))
			}
		}
	}
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}
