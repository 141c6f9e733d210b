//go:build conformance

// Package x402 pays the official x402 middleware and facilitator, and puts the
// official client through the same faults. What was paid is counted on the
// payee's balance.
//
// The tests need Node.js:
//
//	npm ci --prefix conformance/x402
//	go test -tags conformance ./conformance/x402
package x402

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/testkit/official"
)

const price = 10_000

func TestEveryRouteIsPaidOnce(t *testing.T) {
	m := official.Open(t, ".")
	b := m.Buyer(t)
	for i, route := range []string{"GET /plain", "POST /plain?key=1", "GET /memo", "GET /memo", "GET /upfront", "GET /repeatable", "GET /version1"} {
		method, path, _ := strings.Cut(route, " ")
		earned := m.Earns(t, func() {
			for range 2 {
				o, err := b.Fetch(t.Context(), buyer.FetchRequest{ID: fmt.Sprint(i), Method: method, URL: m.URL + path})
				if err != nil || o.Kind != buyer.Landed || string(o.Response.Body) != `{"sold":"`+method+`"}` {
					t.Fatalf("%s: %s %s %v, %v", route, o.Kind, o.Detail, o.Refusal, err)
				}
			}
		})
		if earned != price {
			t.Errorf("%s: the payee got %d", route, earned)
		}
	}
}

// Each client asks twice, as a caller who retries would. The README quotes these figures.
func TestARetryPaysAtMostOnce(t *testing.T) {
	m := official.Open(t, ".")
	one := func(f fault.NodeFault) []fault.NodeFault { return []fault.NodeFault{f} }
	dropped := func() []fault.NodeFault { return one(fault.Paid(fault.On(fault.Method().Nth(1), fault.DropReply()))) }
	for _, row := range []struct {
		name, path   string
		faults       func() []fault.NodeFault
		kinds        string
		ours, theirs uint64
	}{
		{"nothing goes wrong", "/plain", func() []fault.NodeFault { return nil }, "landed landed", price, 2 * price},
		{"the answer is dropped", "/plain", dropped, "undelivered undelivered", price, 2 * price},
		{"the answer is dropped, and the seller repeats it", "/repeatable", dropped, "landed landed", price, 0},
		{"settled, but 402", "/plain", func() []fault.NodeFault { return one(fault.Settling(fault.Claiming(sandbox.SellerReply{}))) },
			"undelivered undelivered", price, 2 * price},
		{"held, and settled during the retry", "/plain", official.SettlesDuringTheRetry, "pending undelivered", price, 2 * price},
		{"an invented receipt", "/plain", func() []fault.NodeFault {
			return one(fault.Paid(fault.Claiming(sandbox.SellerReply{Success: true, Transaction: strings.Repeat("2", 87)})))
		}, "pending expired", 0, 0},
		{"the price rises", "/plain", func() []fault.NodeFault { return one(official.RaisesPrice()) }, "expired refused", 0, 900_000},
	} {
		t.Run(row.name, func(t *testing.T) {
			b, target := m.Buyer(t), m.Behind(t, row.faults()...)+row.path
			ours := m.Earns(t, func() {
				for want := range strings.FieldsSeq(row.kinds) {
					m.Expect(t, b, target, buyer.Kind(want))
				}
			})
			theirs := m.Earns(t, func() { m.Ask(t, m.Behind(t, row.faults()...)+row.path, 2) })
			if ours != row.ours || theirs != row.theirs {
				t.Errorf("the payee got %d from us and %d from the official client", ours, theirs)
			}
		})
	}
}
