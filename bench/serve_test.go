//go:build bench && linux

package bench

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/httpsig"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/server"
)

// Purchases from one wallet run one at a time, so many callers can gain little.
// They must lose nothing either: not the rate, a purchase, or their place.
func TestServe(t *testing.T) {
	const callers, price = 32, 1_000_000
	for _, preparer := range []string{"gecko", "local"} {
		n := newNetwork(t, 50*time.Millisecond)
		n.flags = append(n.flags, "--preparer", preparer)
		clients := serve(t, n, callers)
		warm, _ := buyAtOnce(t, "warm", clients[:1], 1)
		single, alone := buyAtOnce(t, "alone", clients[:1], 20)
		crowd, together := buyAtOnce(t, "together", clients, 3)
		row := "serve, " + preparer + ": "
		report(t, row+"32 callers' rate times one's", together/alone, atLeast(1), fmt.Sprintf("%.2f a second against %.2f", together, alone))

		var overtaken int
		var longest time.Duration
		slices.SortFunc(crowd, func(a, b sale) int { return a.askedAt.Compare(b.askedAt) })
		for i, s := range crowd {
			longest = max(longest, s.took)
			if slices.ContainsFunc(crowd[i+1:], s.overtakenBy) {
				overtaken++
			}
		}
		report(t, row+"callers overtaken", float64(overtaken), atMost(0), fmt.Sprintf("of %d; the longest waited %.1f s", len(crowd), longest.Seconds()))

		asked := len(warm) + len(single) + len(crowd)
		takings, err := n.Balance(program.ClassAuthority, program.ClassMint)
		check(t, err)
		report(t, row+"payments lost or doubled", math.Abs(float64(takings)/price-float64(asked)), atMost(0),
			fmt.Sprintf("%d asked, and the store took %d raw", asked, takings))
	}
}

// A sale is one request of a caller.
type sale struct {
	askedAt time.Time
	took    time.Duration
	slot    uint64 // in which it landed
}

// apart is how much later a request must be sent to be sure of arriving later.
const apart = 50 * time.Millisecond

func (s sale) overtakenBy(later sale) bool {
	return later.askedAt.Sub(s.askedAt) > apart && later.slot < s.slot
}

// buyAtOnce has each caller buy for its own table, one purchase after another.
func buyAtOnce(t *testing.T, round string, clients []*server.Client, each int) (sales []sale, perSecond float64) {
	var all sync.WaitGroup
	sales = make([]sale, len(clients)*each)
	start := time.Now()
	for table, client := range clients {
		all.Go(func() {
			time.Sleep(time.Duration(table) * 2 * apart)
			for i := range each {
				goods := server.Goods{Ask: new("one espresso"), Table: new(uint8(table))}
				askedAt := time.Now()
				o, err := client.Buy(t.Context(), server.PurchaseRequest{ID: fmt.Sprint(round, i), Goods: goods})
				if err != nil || o.Kind != buyer.Landed {
					t.Errorf("a purchase is lost: %v %s %v %s", err, o.Kind, o.Refusal, o.Detail)
					continue
				}
				sales[table*each+i] = sale{askedAt, time.Since(askedAt), o.Receipt.Slot}
			}
		})
	}
	all.Wait()
	return sales, float64(len(sales)) / time.Since(start).Seconds()
}

// serve returns a client for each agent of a new server.
func serve(t *testing.T, n network, agents int) (clients []*server.Client) {
	var signers []*httpsig.Signer
	settings := []byte("daily_raw = 1000000000\n")
	for i := range agents {
		signer, err := httpsig.NewEthereumSigner(fmt.Sprintf("%064x", i+1), 1)
		check(t, err)
		signers = append(signers, signer)
		settings = fmt.Appendf(settings, "[[agent]]\nname = \"agent-%d\"\nkeyid = \"%s\"\n", i, signer.KeyID())
	}
	check(t, os.WriteFile(filepath.Join(n.home, config.FileName), settings, 0o600))

	url := startServe(t, append([]string{"--allow-buy"}, n.flags...)...)
	for _, signer := range signers {
		client, err := server.NewClient(url, signer)
		check(t, err)
		clients = append(clients, client)
	}
	return clients
}

// startServe starts `buyer serve` with its limits lifted, and returns its URL.
func startServe(t *testing.T, flags ...string) string {
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "buyer"),
		append([]string{"serve", "--json", "--listen=127.0.0.1:0", "--rate=0", "--max-in-flight=0"}, flags...)...)
	cmd.Env, cmd.Stderr = []string{}, &stderr
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it by then
	var serving struct{ URL string }
	if json.NewDecoder(stdout).Decode(&serving) != nil || serving.URL == "" {
		t.Fatalf("serve did not start: %v\n%s", cmd.Wait(), &stderr)
	}
	return serving.URL
}
