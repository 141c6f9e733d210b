//go:build bench && linux

package bench

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/server"
	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/internal/testkit/official"
)

// A proxy is a `buyer serve` process that pays one seller.
type proxy struct {
	base, token string
	client      *http.Client
}

func startProxy(t *testing.T, rpc, keypair, seller string) proxy {
	home, token := t.TempDir(), server.NewToken()
	check(t, config.AddAgent(home, config.Agent{Name: "bench", TokenHash: config.HashToken(token)}))
	url := startServe(t, "--allow-fetch", "--allow-origin", seller,
		"--devnet", "--rpc", rpc, "--gecko", rpc, "--keypair", keypair, "--mint", program.ClassMint.String(), "--home", home)
	return proxy{url + server.ProxyPath(seller), token, &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}}
}

// get returns the body of an answer that this very request paid for. The id may be empty.
func (p proxy) get(path, id string) (io.ReadCloser, error) {
	request, err := http.NewRequest(http.MethodGet, p.base+path, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+p.token)
	request.Header.Set("Idempotency-Key", id)
	response, err := p.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.Header.Get("Buyer-Kind") != "delivered" || response.Header.Get("Buyer-Stored-At") != "" {
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return nil, fmt.Errorf("%s %v %s", response.Status, response.Header, body)
	}
	return response.Body, nil
}

func (p proxy) buy(path, id, want string) error {
	body, err := p.get(path, id)
	if err != nil {
		return err
	}
	defer body.Close()
	got, err := io.ReadAll(body)
	if err == nil && string(got) != want {
		err = fmt.Errorf("the body is %q", got)
	}
	return err
}

func TestProxy(t *testing.T) {
	m := official.Open(t, "../conformance/x402")
	p := startProxy(t, m.RPC, m.Keypair, m.URL)
	const payments, warmUp = 30, 5
	ours, theirs := compare(3,
		func() cost {
			var costs []cost
			for range payments {
				start := time.Now()
				check(t, p.buy("/plain", "", `{"sold":"GET"}`))
				costs = append(costs, since(start))
			}
			return median(costs[warmUp:])
		},
		func() cost {
			var costs []cost
			run := m.Ask(t, m.URL+"/plain", payments)
			for i, ms := range run.Milliseconds {
				if run.Statuses[i] != http.StatusOK {
					t.Fatalf("the official client got %d", run.Statuses[i])
				}
				costs = append(costs, cost{ms: ms})
			}
			return median(costs[warmUp:])
		})
	report(t, "warm payment by proxy, times the official", ours.ms/theirs.ms, atMost(1.5), fmt.Sprintf("%.1f ms against %.1f ms", ours.ms, theirs.ms))
}

// The seller holds the rest of its stream back until the client has the first byte.
func TestProxyFirstByte(t *testing.T) {
	n := newNetwork(t, 0)
	written, read := make(chan time.Time, 1), make(chan struct{})
	seller := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fault.PaymentOf(r) == "" {
			n.Seller().ServeHTTP(w, r)
			return
		}
		n.Seller().ServeHTTP(httptest.NewRecorder(), r)
		written <- time.Now()
		fmt.Fprint(w, "a")
		_ = http.NewResponseController(w).Flush()
		select {
		case <-read:
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(seller.Close)
	p := startProxy(t, n.rpc, n.keypair, seller.URL)
	var delays []cost
	for range 21 {
		body, err := p.get("/v2", "")
		check(t, err)
		_, err = io.ReadFull(body, make([]byte, 1))
		check(t, err)
		delays = append(delays, since(<-written))
		read <- struct{}{}
		_, err = io.Copy(io.Discard, body)
		check(t, err)
		check(t, body.Close())
	}
	report(t, "a stream's first byte by proxy, ms late", median(delays[1:]).ms, atMost(20), "after the seller wrote it")
}

// The seller and the node both hold every request for 50 ms. Blocks come at a
// cluster's pace, so that no blockhash expires while its caller waits for a core.
// The rate has no target: a lone caller here does not wait for its receipt, so it starts from twice as high.
func TestProxyCallers(t *testing.T) {
	const delay, each = 50 * time.Millisecond, 8
	n := networkLike(t, sandbox.Profile{BlockTime: 400 * time.Millisecond}, testkit.Delay(delay))
	seller := httptest.NewServer(fault.Node(n.Seller(), testkit.Delay(delay)))
	t.Cleanup(seller.Close)
	p := startProxy(t, n.rpc, n.keypair, seller.URL)
	var asked int
	perPayment := func(callers int) func() cost {
		return func() cost {
			var group sync.WaitGroup
			start := time.Now()
			for range callers {
				first := asked
				asked += each
				group.Go(func() {
					for i := range each {
						if err := p.buy("/v2", fmt.Sprint(first+i), sandbox.Goods); err != nil {
							t.Error(err)
						}
					}
				})
			}
			group.Wait()
			return cost{ms: since(start).ms / float64(callers*each)}
		}
	}
	one, many := compare(3, perPayment(1), perPayment(32))
	report(t, "32 proxy callers, times one caller's rate", one.ms/many.ms, stated, fmt.Sprintf("%.1f a second against %.1f", 1e3/many.ms, 1e3/one.ms))
	takings, err := n.Balance(n.Seller().Payee, program.ClassMint)
	check(t, err)
	report(t, "proxy, payments lost or doubled", math.Abs(float64(takings)/sandbox.PriceRaw-float64(asked)), atMost(0), fmt.Sprint(asked, " asked"))
}
