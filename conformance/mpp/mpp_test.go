//go:build conformance

// Package mpp pays the official MPP server, and puts the official client through
// the same faults. What was paid is counted on the payee's balance.
//
// The tests need Node.js:
//
//	npm ci --prefix conformance/mpp
//	go test -tags conformance ./conformance/mpp
package mpp

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/testkit/official"
	"github.com/pinbuy/pinbuy/pin"
)

const price = 10_000

func TestEveryRouteIsPaidOnce(t *testing.T) {
	m := official.Open(t, ".")
	if err := m.SetBalance(m.FeePayer, program.ClassMint, 0); err != nil { // it also gets the split
		t.Fatal(err)
	}
	b := m.Buyer(t)
	for i, route := range []string{
		"GET /plain", "POST /plain?key=1", "GET /memo", "GET /own-fee", "GET /other-header", "GET /gateway", "GET /split", "GET /token-2022",
	} {
		method, path, _ := strings.Cut(route, " ")
		request, want := buyer.FetchRequest{ID: fmt.Sprint(i), Method: method, URL: m.URL + path}, uint64(price)
		switch path {
		case "/other-header":
			request.Header = http.Header{"Authorization": {"Bearer key"}}
		case "/split":
			want -= 1000
		case "/token-2022":
			m.UsePYUSD(t)
		}
		earned := m.Earns(t, func() {
			for range 2 {
				o, err := b.Fetch(t.Context(), request)
				if err != nil || o.Kind != buyer.Landed || string(o.Response.Body) != `{"sold":"`+method+`"}` {
					t.Fatalf("%s: %s %s %v, %v", route, o.Kind, o.Detail, o.Refusal, err)
				}
				if o.Pin.Rail != pin.RailMPP || o.Receipt.PaidRaw() != price || (o.Receipt.FeeLamports > 0) != (path == "/own-fee") {
					t.Errorf("%s: %+v", route, o.Receipt)
				}
			}
		})
		if earned != want {
			t.Errorf("%s: the payee got %d", route, earned)
		}
	}
}

func TestWhatIsRefusedIsNamed(t *testing.T) {
	m := official.Open(t, ".")
	b := m.Buyer(t)
	for path, want := range map[string]pin.Field{"/sol": pin.FieldMint, "/mainnet": pin.FieldCluster, "/rent": pin.FieldTokenAccount} {
		if o, err := b.Fetch(t.Context(), buyer.FetchRequest{URL: m.URL + path}); err != nil || o.Refusal == nil || o.Refusal.Field != want || o.Signed {
			t.Errorf("%s: %s %v, %v", path, o.Kind, o.Refusal, err)
		}
	}
}

// The chain stands still, so all the callers start on one blockhash.
func TestThirtyTwoCallersAtOnePriceAllLand(t *testing.T) {
	const callers = 32
	m := official.Open(t, ".")
	b := m.Buyer(t)
	earned := m.Earns(t, func() {
		var group sync.WaitGroup
		for i := range callers {
			group.Go(func() {
				if o, err := b.Fetch(t.Context(), buyer.FetchRequest{ID: fmt.Sprint(i), URL: m.URL + "/plain"}); err != nil || o.Kind != buyer.Landed {
					t.Errorf("%d: %s %s %v, %v", i, o.Kind, o.Detail, o.Refusal, err)
				}
			})
		}
		group.Wait()
	})
	if earned != callers*price {
		t.Errorf("the payee got %d", earned)
	}
}

// The first challenge runs out while its credential is on the way.
func TestAnExpiredChallengeIsPassedWithTheSameBytes(t *testing.T) {
	m := official.Open(t, ".")
	var requests atomic.Int32
	var expires atomic.Pointer[time.Time]
	url := m.Behind(t, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch requests.Add(1) {
			case 1:
				expires.Store(new(time.Now().Add(5 * time.Second)))
				r.Header.Set("X-Expires", expires.Load().UTC().Format("2006-01-02T15:04:05.000Z"))
			case 2:
				time.Sleep(time.Until(*expires.Load()) + 10*time.Millisecond)
			}
			next.ServeHTTP(w, r)
		})
	})
	if earned := m.Earns(t, func() { m.Expect(t, m.Buyer(t), url+"/plain", buyer.Landed) }); earned != price || requests.Load() != 3 {
		t.Errorf("the payee got %d, after %d requests", earned, requests.Load())
	}
}

// Each client asks once for each of our outcomes. docs/mpp.md quotes these figures.
func TestBothClientsInTheSameFaults(t *testing.T) {
	m := official.Open(t, ".")
	type faults = []fault.NodeFault
	dear := func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.Header.Set("X-Price", "5000000")
			next.ServeHTTP(w, r)
		})
	}
	for _, row := range []struct {
		name, path   string
		faults       func() faults
		kinds        string
		ours, theirs uint64
	}{
		{"nothing goes wrong", "/plain", func() faults { return nil }, "landed landed", price, 2 * price},
		{"the answer is dropped", "/plain", func() faults { return faults{fault.Paid(fault.On(fault.Method().Nth(1), fault.DropReply()))} },
			"undelivered undelivered", price, 2 * price},
		{"settled, then a fresh challenge", "/plain", func() faults { return faults{fault.Settling(fault.Unpaid())} }, "undelivered", price, 3 * price},
		{"held, and settled during the retry", "/plain", official.SettlesDuringTheRetry, "pending undelivered", price, 2 * price},
		{"an invented receipt", "/plain", func() faults { return faults{fault.Receipting()} }, "pending expired", 0, 0},
		{"the price rises", "/plain", func() faults { return faults{official.RaisesPrice()} }, "expired", 0, 900_000},
		{"the price rises, and the caller retries", "/plain", func() faults { return faults{official.RaisesPrice()} }, "expired refused", 0, 1_800_000},
		{"five times the budget", "/plain", func() faults { return faults{dear} }, "refused", 0, 5_000_000},
		{"another network", "/mainnet", func() faults { return nil }, "refused", 0, price},
	} {
		t.Run(row.name, func(t *testing.T) {
			b, target, kinds := m.Buyer(t), m.Behind(t, row.faults()...)+row.path, strings.Fields(row.kinds)
			ours := m.Earns(t, func() {
				for _, want := range kinds {
					m.Expect(t, b, target, buyer.Kind(want))
				}
			})
			theirs := m.Earns(t, func() { m.Ask(t, m.Behind(t, row.faults()...)+row.path, len(kinds)) })
			if ours != row.ours || theirs != row.theirs {
				t.Errorf("the payee got %d from us and %d from the official client", ours, theirs)
			}
		})
	}
}
