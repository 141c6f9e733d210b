//go:build bench && linux

package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/internal/testkit/official"
	"github.com/pinbuy/pinbuy/pin"
)

func payingBuyer(t *testing.T, rpc, keypair string) *buyer.Buyer {
	b, err := buyer.Open(buyer.Config{Home: t.TempDir(), Network: pin.Devnet, RPC: rpc, Gecko: rpc, Keypair: keypair, Mint: program.ClassMint})
	check(t, err)
	t.Cleanup(func() { _ = b.Close() })
	return b
}

func TestX402(t *testing.T) { besideTheOfficialClient(t, "x402") }
func TestMPP(t *testing.T)  { besideTheOfficialClient(t, "MPP") }

func besideTheOfficialClient(t *testing.T, protocol string) {
	m := official.Open(t, "../conformance/"+strings.ToLower(protocol))
	url, home := m.URL+"/plain", t.TempDir()
	node, err := exec.LookPath("node")
	check(t, err)
	check(t, os.Symlink(node, filepath.Join(bin, "node-"+protocol)))

	ours, theirs := compare(7,
		func() cost {
			return process(t, "Landed", "buyer", "fetch", url, "--devnet", "--rpc", m.RPC, "--gecko", m.RPC, "--keypair", m.Keypair, "--home", home)
		},
		func() cost { return process(t, `"statuses":[200]`, "node-"+protocol, m.Client(url, 1)...) })
	report(t, "cold "+protocol+" payment, times the official: time", ours.ms/theirs.ms, atMost(0.5), fmt.Sprintf("%.0f ms against %.0f ms", ours.ms, theirs.ms))
	report(t, "cold "+protocol+" payment, times the official: memory", ours.mb/theirs.mb, atMost(0.5), fmt.Sprintf("%.0f MB against %.0f MB", ours.mb, theirs.mb))

	// Each side makes 30 payments in a row, of which the first five warm it up.
	const payments, warmUp = 30, 5
	client := &http.Client{Transport: payingBuyer(t, m.RPC, m.Keypair).Transport(buyer.FetchRequest{})}
	ours, theirs = compare(3,
		func() cost {
			var costs []cost
			for range payments {
				start := time.Now()
				response, err := client.Get(url)
				check(t, err)
				body, err := io.ReadAll(response.Body)
				if costs = append(costs, since(start)); err != nil || response.Body.Close() != nil || string(body) != `{"sold":"GET"}` {
					t.Fatalf("%q, %v", body, err)
				}
			}
			return median(costs[warmUp:])
		},
		func() cost {
			var costs []cost
			run := m.Ask(t, url, payments)
			for i, ms := range run.Milliseconds {
				if costs = append(costs, cost{ms: ms}); run.Statuses[i] != http.StatusOK {
					t.Fatalf("the official client got %d", run.Statuses[i])
				}
			}
			return median(costs[warmUp:])
		})
	report(t, "warm "+protocol+" payment, times the official", ours.ms/theirs.ms, atMost(1.5), fmt.Sprintf("%.1f ms against %.1f ms", ours.ms, theirs.ms))
}

// The seller and the node both hold every request for 50 ms. A fetch is timed up to its receipt.
func TestX402Callers(t *testing.T) {
	const delay, each = 50 * time.Millisecond, 8
	n := newNetwork(t, delay)
	seller := httptest.NewServer(fault.Node(n.Seller(), testkit.Delay(delay)))
	defer seller.Close()
	b := payingBuyer(t, n.rpc, n.keypair)
	var rounds int
	perPayment := func(callers int) func() cost {
		return func() cost {
			var group sync.WaitGroup
			start := time.Now()
			rounds++
			for caller := range callers {
				group.Go(func() {
					for i := range each {
						o, err := b.Fetch(t.Context(), buyer.FetchRequest{URL: seller.URL + "/v2", ID: fmt.Sprint(rounds, "-", caller, "-", i)})
						if err != nil || o.Kind != buyer.Landed {
							t.Errorf("%s %s %v, %v", o.Kind, o.Detail, o.Refusal, err)
						}
					}
				})
			}
			group.Wait()
			return cost{ms: since(start).ms / float64(callers*each)}
		}
	}
	one, many := compare(3, perPayment(1), perPayment(32))
	report(t, "32 x402 callers, times one caller's rate", one.ms/many.ms, atLeast(15), fmt.Sprintf("%.1f a second against %.1f", 1e3/many.ms, 1e3/one.ms))
}

// MPP has no nonce, so callers at one price and blockhash could sign one message.
func TestMPPCallers(t *testing.T) {
	const callers = 32
	m := official.Open(t, "../conformance/mpp")
	b, start := m.Buyer(t), time.Now()
	var landed sync.Map // the signatures
	earned := m.Earns(t, func() {
		var group sync.WaitGroup
		for caller := range callers {
			group.Go(func() {
				if o, err := b.Fetch(t.Context(), buyer.FetchRequest{URL: m.URL + "/plain", ID: fmt.Sprint(caller)}); err == nil && o.Kind == buyer.Landed {
					landed.Store(o.Receipt.Signature, true)
				}
			})
		}
		group.Wait()
	})
	var payments uint64
	for range landed.Range {
		payments++
	}
	if earned != payments*10_000 {
		t.Errorf("%d payments landed, and the payee got %d", payments, earned)
	}
	report(t, "32 MPP callers at one price, landed once each", float64(payments), atLeast(callers), fmt.Sprintf("in %.0f ms", since(start).ms))
}

// Each figure is the peak of a whole process, which pays for the body or repeats its id.
func TestX402Body(t *testing.T) {
	n := newNetwork(t, 0)
	home, file := t.TempDir(), filepath.Join(t.TempDir(), "body")
	fetch := func(size int, flags ...string) func() cost {
		seller := httptest.NewServer(fault.Node(n.Seller(), fault.Settling(fault.HTTPStatus(http.StatusOK, strings.Repeat("x", size)))))
		t.Cleanup(seller.Close)
		args := append([]string{
			"fetch", seller.URL + "/v2", "-o", file, "--devnet", "--rpc", n.rpc, "--gecko", n.rpc, "--keypair", n.keypair, "--home", home,
		}, flags...)
		return func() cost {
			spent := process(t, "Landed", "buyer", args...)
			if info, err := os.Stat(file); err != nil || info.Size() != int64(size) {
				t.Fatalf("the body of %d bytes was not written: %v", size, err)
			}
			return spent
		}
	}
	const large = 30_000_000
	small, paid := compare(3, fetch(1), fetch(large))
	report(t, "a 30 MB body, MB added", paid.mb-small.mb, under(10), fmt.Sprintf("%.1f MB against %.1f MB", paid.mb, small.mb))
	small, stored := compare(3, fetch(1, "--id", "small"), fetch(large, "--id", "large"))
	report(t, "a stored 30 MB body, MB added", stored.mb-small.mb, under(10), fmt.Sprintf("%.1f MB against %.1f MB", stored.mb, small.mb))
}
