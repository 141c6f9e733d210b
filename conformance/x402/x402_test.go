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
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/testkit/official"
	"github.com/pinbuy/pinbuy/pin"
)

const price = 10_000

type market struct{ *official.Market }

func (m market) buyer(t *testing.T) *buyer.Buyer {
	t.Setenv("DEV3PACK_HOME", t.TempDir())
	b, err := buyer.Open(buyer.Config{
		Home: t.TempDir(), Network: pin.Devnet, RPC: m.RPC, Gecko: m.RPC, Keypair: m.Keypair, Mint: program.ClassMint, BudgetRaw: new(uint64(1_000_000)),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() })
	return b
}

// earns returns what the payee gets while pay runs.
func (m market) earns(t *testing.T, pay func()) uint64 {
	before, _ := m.Balance(m.Payee, program.ClassMint)
	pay()
	after, err := m.Balance(m.Payee, program.ClassMint)
	if err != nil {
		t.Fatal(err)
	}
	return after - before
}

// behind serves the official seller behind faults.
func (m market) behind(t *testing.T, faults ...fault.NodeFault) string {
	target, _ := url.Parse(m.URL)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0) // a buyer that is killed is no news
	server := httptest.NewServer(fault.Node(proxy, faults...))
	t.Cleanup(server.Close)
	return server.URL
}

// expect fetches under one id. Once the buyer waits for the chain, it stops the
// wait if the outcome is to be pending, and ages the chain if it is to be expired.
func (m market) expect(t *testing.T, b *buyer.Buyer, url string, want buyer.Kind) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	request := buyer.FetchRequest{ID: "retried", URL: url}
	request.OnNote = func(note buyer.Note) {
		switch waiting := strings.HasPrefix(note.Text, "waiting:"); {
		case waiting && want == buyer.Pending:
			stop()
		case waiting && want == buyer.Expired:
			_ = m.Advance(200)
		}
	}
	if o, err := b.Fetch(ctx, request); err != nil || o.Kind != want {
		t.Errorf("got %s (%s %v, %v), want %s", o.Kind, o.Detail, o.Refusal, err, want)
	}
}

func TestEveryRouteIsPaidOnce(t *testing.T) {
	m := market{official.Open(t, ".")}
	b := m.buyer(t)
	for i, route := range []string{"GET /plain", "POST /plain?key=1", "GET /memo", "GET /memo", "GET /upfront", "GET /repeatable", "GET /version1"} {
		method, path, _ := strings.Cut(route, " ")
		earned := m.earns(t, func() {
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

// raisesPrice asks 900,000 from the first paid request on.
func raisesPrice() fault.NodeFault {
	var raised atomic.Bool
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if raised.CompareAndSwap(false, fault.PaymentOf(r) != ""); raised.Load() {
				r.Header.Set("X-Price", "900000")
			}
			next.ServeHTTP(w, r)
		})
	}
}

// settlesDuringTheRetry answers the first payment with a 500, and settles it
// when the next request comes.
func settlesDuringTheRetry() []fault.NodeFault {
	held := new(fault.Held)
	return []fault.NodeFault{
		fault.Before(func(fault.Call) { held.Release() }),
		fault.Paid(fault.On(fault.Method().Nth(1), held.Hold(fault.HTTPStatus(http.StatusInternalServerError, "")))),
	}
}

// Each client asks twice, as a caller who retries would. The README quotes these figures.
func TestARetryPaysAtMostOnce(t *testing.T) {
	m := market{official.Open(t, ".")}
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
		{"held, and settled during the retry", "/plain", settlesDuringTheRetry, "pending undelivered", price, 2 * price},
		{"an invented receipt", "/plain", func() []fault.NodeFault {
			return one(fault.Paid(fault.Claiming(sandbox.SellerReply{Success: true, Transaction: strings.Repeat("2", 87)})))
		}, "pending expired", 0, 0},
		{"the price rises", "/plain", func() []fault.NodeFault { return one(raisesPrice()) }, "expired refused", 0, 900_000},
	} {
		t.Run(row.name, func(t *testing.T) {
			b, target := m.buyer(t), m.behind(t, row.faults()...)+row.path
			ours := m.earns(t, func() {
				for want := range strings.FieldsSeq(row.kinds) {
					m.expect(t, b, target, buyer.Kind(want))
				}
			})
			theirs := m.earns(t, func() { m.Ask(t, m.behind(t, row.faults()...)+row.path, 2) })
			if ours != row.ours || theirs != row.theirs {
				t.Errorf("the payee got %d from us and %d from the official client", ours, theirs)
			}
		})
	}
}
