package server

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/program"
)

func TestReadinessNamesWhatFailsAndNothingMore(t *testing.T) {
	for name, c := range map[string]struct {
		before, after func(*world)
		faults        []fault.NodeFault
		failing       string
	}{
		"well":                  {failing: `[]`},
		"frozen":                {after: func(w *world) { must(0, policy.Freeze(w.config.Home)) }, failing: `[]`},
		"no node":               {faults: []fault.NodeFault{fault.HTTPStatus(403, nodeSecret)}, failing: `["node"]`},
		"no history":            {faults: []fault.NodeFault{fault.On(fault.Method("getSignatureStatuses"), fault.HTTPStatus(403, ""))}, failing: `["node"]`},
		"no key":                {before: func(w *world) { w.options.Settings.Keypair = filepath.Join(w.config.Home, "absent.json") }, failing: `["key"]`},
		"no key, and no buying": {before: func(w *world) { w.options.Settings.Keypair, w.options.AllowBuy = "absent.json", false }, failing: `[]`},
		"broken config":         {after: func(w *world) { w.configure(func(string) string { return "[" }) }, failing: `["config"]`},
		"damaged journal": {before: func(w *world) {
			must(0, os.WriteFile(filepath.Join(w.config.Home, "journal.db"), []byte("not a journal"), 0o600))
		}, failing: `["journal"]`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.faults...)
			for _, step := range []func(*world){c.before, func(w *world) { w.start() }, c.after} {
				if step != nil {
					step(w)
				}
			}
			status := map[bool]int{true: 200, false: 503}[c.failing == "[]"]
			d := w.expect(request(nil, "GET", "/readyz", ""), status, "failing="+c.failing, fmt.Sprint("frozen=", name == "frozen"))
			if strings.Contains(string(d), "s home") || strings.Contains(string(d), nodeSecret) {
				t.Error(d)
			}
			w.expect(request(nil, "GET", "/healthz", ""), 200)
		})
	}
}

func TestMetricsCountOnceAndKeepAgentsApart(t *testing.T) {
	node, holds := holding("sendTransaction")
	w := newWorld(t, fault.On(fault.Method("simulateTransaction").Nth(1), fault.HTTPStatus(503, "")), holds)
	monitor := w.issue(config.Agent{Name: "monitor", Monitor: true})
	scrape := func(r *http.Request, lines ...string) string {
		t.Helper()
		page := string(w.expect(r, 200))
		for _, line := range lines {
			if !strings.Contains(page, "\nbuyer_"+line+"\n") {
				t.Errorf("no %s in\n%s", line, page)
			}
		}
		return page
	}
	everything := bearing(monitor, request(nil, "GET", "/metrics", ""))
	w.start().expect(request(nil, "GET", "/metrics", ""), 401)
	landed := make(chan document)
	go func() { landed <- w.expect(order(w.bob, "a"), 200, "kind=landed") }()
	<-node.arrived
	if page := scrape(everything, "open_purchases 1", `outcomes_total{kind="landed"} 0`); strings.Contains(page, "age_seconds 0\n") {
		t.Error(page)
	}
	close(node.released)
	<-landed
	w.expect(order(w.bob, "a"), 200, "stored=true")
	w.expect(order(w.bob, "b"), 200, "refusal.field=budget")
	mint := `,mint="` + program.ClassMint.String() + `"} `
	scrape(everything, "open_purchases 0", `outcomes_total{kind="landed"} 1`, `outcomes_total{kind="refused"} 1`, "frozen 0",
		`node_errors_total{method="simulateTransaction"} 1`, `budget_left_raw{agent="bob"`+mint+"0", "wallet_spent_raw{"+mint[1:]+"1e+06",
		fmt.Sprint("wallet_balance_raw{", mint[1:], float64(must(w.box.Balance(w.box.BuyerKey().PublicKey(), program.ClassMint)))))
	if page := scrape(everything); strings.Contains(page, `agent=""`) || !strings.Contains(page, "\nbuyer_wallet_balance_lamports ") {
		t.Error(page)
	}
	if page := scrape(request(w.alice, "GET", "/metrics", ""), `budget_spent_raw{agent="alice"`+mint+"0"); strings.Contains(page, "bob") {
		t.Error(page)
	}
	w.configure(func(string) string { return "[" })
	scrape(everything, "config_broken 1")
}
