package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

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
		`node_errors_total{method="simulateTransaction"} 1`, `budget_left_raw{agent="bob"`+mint+"0", `budget_spent_raw{agent=""`+mint+"1e+06")
	if page := scrape(request(w.alice, "GET", "/metrics", ""), `budget_spent_raw{agent="alice"`+mint+"0"); strings.Contains(page, "bob") {
		t.Error(page)
	}
	w.configure(func(string) string { return "[" })
	scrape(everything, "config_broken 1")
}

// listen names a receiver in config.toml. It checks each signature, passes the
// event on, and does not answer until the test ends.
func (w *world) listen() <-chan document {
	const secret = "sixteen or more bytes"
	events := make(chan document, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, mac := must(io.ReadAll(r.Body)), hmac.New(sha256.New, []byte(secret))
		fmt.Fprintf(mac, "%s.%s.%s", r.Header.Get("Webhook-Id"), r.Header.Get("Webhook-Timestamp"), body)
		if r.Header.Get("Webhook-Signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
			w.Error("a bad signature on", string(body))
		}
		events <- document(body)
		<-w.Context().Done()
	}))
	w.Cleanup(receiver.Close)
	w.configure(func(s string) string {
		return s + fmt.Sprintf("[webhook]\nurl = '%s'\nsecret = '%s'\n", receiver.URL, secret)
	})
	return events
}

func TestTheWebhookHearsOfEachThingOnceAndDelaysNothing(t *testing.T) {
	w := newWorld(t).start()
	events := w.listen()
	first := w.expect(order(w.alice, "a"), 200, "kind=landed")
	(<-events).has(t, "type=purchase.outcome", "data.request=alice/a", "data.paid_raw=1000000", "data.signature="+first.at("signature"))
	w.expect(order(w.alice, "a"), 200, "stored=true")
	w.expect(request(w.alice, "POST", "/v1/purchases", `{"id": "a", "ask": "beans"}`), 200, "kind=refused")
	w.withRoles()
	for range 2 {
		w.expect(order(w.bob, "b"), 200, "kind=awaiting-approval")
	}
	w.stop()
	heard := map[string]string{} // a slow machine may have sent one again
	for len(events) > 0 {
		event := <-events
		heard[event.at("id")] = event.at("type") + " " + event.at("data.request") + " " + event.at("data.kind")
	}
	news := slices.DeleteFunc(slices.Collect(maps.Values(heard)), func(s string) bool { return s == "purchase.outcome alice/a landed" })
	if len(heard) > 2 || fmt.Sprint(news) != "[approval.requested bob/b awaiting-approval]" {
		t.Error(heard)
	}
}

func TestAPendingPurchaseSettlesWithNoCallerAndIsAnnounced(t *testing.T) {
	var sent, mended atomic.Bool
	w := newWorld(t,
		fault.On(fault.Method("sendTransaction"), fault.Before(func(fault.Call) { sent.Store(true) })),
		fault.On(func(c fault.Call) bool { return sent.Load() && !mended.Load() && c.Method != "sendTransaction" }, fault.HTTPStatus(503, "")))
	w.config.Timeout = 3 * time.Second
	events := w.listen()
	w.start()
	for kind := "unavailable"; kind == "unavailable"; { // a slow machine may run out of time before it signs
		kind = w.expect(order(w.alice, "a"), 200).at("kind")
	}
	mended.Store(true)
	for event := range events {
		if event.at("data.kind") == "landed" {
			break
		}
	}
	w.expectSales(1)
}
