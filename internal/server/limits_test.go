package server

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/pinbuy/pinbuy/internal/httpsig"
)

func TestBodyAndRateLimits(t *testing.T) {
	w := newWorld(t)
	w.options.Limits = Limits{BodyBytes: 100, Rate: 1}
	w.start().expect(request(w.alice, "POST", "/v1/purchases", strings.Repeat(" ", 101)), 413, "reason=body_too_large")
	w.expect(request(w.alice, "POST", "/v1/purchases", strings.Repeat(" ", 100)), 400)
	for _, signer := range []*httpsig.Signer{nil, w.alice} {
		for sent, status := 0, 0; status != 429; sent++ {
			if status, _ = w.send(request(signer, "GET", "/v1/purchases/a", "")); sent > 50 {
				t.Fatal("no request was turned away")
			}
		}
	}
	w.expect(request(w.bob, "GET", "/v1/purchases/a", ""), 404)
	w.expect(request(nil, "GET", "/healthz", ""), 200, "ok=true")
}

func TestThirtyTwoRunSideBySideAndNoMore(t *testing.T) {
	node, holds := holding("simulateTransaction")
	w := newWorld(t, holds)
	w.options.InFlight = 32
	w.start()
	var callers sync.WaitGroup
	for i := range 32 {
		callers.Go(func() {
			w.expect(request(w.alice, "POST", "/v1/purchases", fmt.Sprintf(`{"id": "%d", "ask": "a tip"}`, i)), 200, "refusal.field=price_raw")
		})
	}
	for range 32 {
		<-node.arrived
	}
	w.expect(order(w.alice, "over"), 503, "reason=too_many_in_flight")
	w.expect(request(w.bob, "GET", "/v1/purchases/a", ""), 404)
	close(node.released)
	callers.Wait()
	w.expect(order(w.alice, "over"), 200, "kind=landed")
}
