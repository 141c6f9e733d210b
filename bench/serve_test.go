//go:build bench && linux

package bench

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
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

func TestServe(t *testing.T) {
	const (
		callers = 32
		each    = 20
		price   = 1_000_000
	)
	n := newNetwork(t, 50*time.Millisecond)
	clients := serve(t, n, callers)
	var (
		asked      uint64
		signatures sync.Map
	)
	// rate has each caller buy for its own table, one purchase after another.
	rate := func(round string, clients []*server.Client, each int) float64 {
		var all sync.WaitGroup
		start := time.Now()
		for table, client := range clients {
			all.Go(func() {
				for i := range each {
					o, err := client.Buy(t.Context(), server.Order{ID: fmt.Sprint(round, i), Goods: server.Goods{Ask: new("one espresso"), Table: new(uint8(table))}})
					if err != nil || o.Kind != buyer.Landed {
						t.Errorf("a purchase is lost: %v %s %v %s", err, o.Kind, o.Refusal, o.Detail)
					} else if _, seen := signatures.LoadOrStore(*o.Signature, true); seen {
						t.Errorf("two requests share the payment %s", o.Signature)
					}
				}
			})
		}
		all.Wait()
		asked += uint64(len(clients) * each)
		return float64(len(clients)*each) / time.Since(start).Seconds()
	}
	rate("warm", clients[:1], 1)
	alone, together := rate("alone", clients[:1], each), rate("together", clients, each)
	report(t, "serve, 32 callers' rate times one's", together/alone, atLeast(20), fmt.Sprintf("%.1f a second against %.2f", together, alone))

	takings, err := n.Balance(program.ClassAuthority, program.ClassMint)
	check(t, err)
	report(t, "serve, payments lost or doubled", math.Abs(float64(takings)/price-float64(asked)), atMost(0),
		fmt.Sprintf("%d asked, and the store took %d raw", asked, takings))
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
