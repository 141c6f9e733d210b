// Package official runs the official seller and client of conformance/x402 or
// conformance/mpp on a sandbox, for the conformance tests and the benchmarks.
package official

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// A Market is a sandbox that poses as devnet, the only test network that the
// packages know, and the official seller on it.
type Market struct {
	*sandbox.Sandbox
	RPC, Keypair    string
	URL             string // the seller's
	Payee, FeePayer solana.PublicKey

	scripts string
}

// Open starts a market that lasts for the test. scripts is the path of the protocol's folder.
func Open(t *testing.T, scripts string) *Market {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("%v; has `npm ci --prefix %s` run?", err, scripts)
		}
	}
	box, err := sandbox.Open(sandbox.Options{Genesis: pin.Devnet.Genesis(), Manual: true}) // so that no blockhash expires on a slow machine
	check(err)
	node := httptest.NewServer(box.NodeHandler())
	t.Cleanup(node.Close)
	scripts, err = filepath.Abs(scripts)
	check(err)
	m := &Market{Sandbox: box, RPC: node.URL, Keypair: filepath.Join(t.TempDir(), "buyer.json"), scripts: scripts}
	key, err := json.Marshal([64]byte(box.BuyerKey()))
	check(err)
	check(os.WriteFile(m.Keypair, key, 0o600))

	seller := exec.CommandContext(t.Context(), "node", filepath.Join(scripts, "seller.js"), m.RPC, program.ClassMint.String()) //nolint:gosec // the project's own script
	seller.Stderr = os.Stderr
	out, err := seller.StdoutPipe()
	check(err)
	check(seller.Start())
	t.Cleanup(func() { _ = seller.Wait() })
	var ready json.RawMessage
	check(json.NewDecoder(out).Decode(&ready))
	var started struct {
		URL             string
		Payee, FeePayer solana.PublicKey
	}
	check(text.Unmarshal(ready, &started))
	m.URL, m.Payee, m.FeePayer = started.URL, started.Payee, started.FeePayer
	check(box.Fund(m.FeePayer, solana.LAMPORTS_PER_SOL))
	check(box.SetBalance(m.Payee, program.ClassMint, 0))
	return m
}

// Client returns the arguments with which node runs the official client.
func (m *Market) Client(url string, times int) []string {
	return []string{filepath.Join(m.scripts, "client.js"), m.RPC, program.ClassMint.String(), m.Keypair, url, strconv.Itoa(times)}
}

// A Run is what the official client prints.
type Run struct {
	Statuses     []int
	Milliseconds []float64
}

// Ask has the official client ask for a URL several times in a row.
func (m *Market) Ask(t *testing.T, url string, times int) (run Run) {
	t.Helper()
	client := exec.CommandContext(t.Context(), "node", m.Client(url, times)...) //nolint:gosec // the project's own script
	client.Stderr = os.Stderr
	out, err := client.Output()
	if err != nil || json.Unmarshal(out, &run) != nil {
		t.Fatalf("the official client printed %q: %v", out, err)
	}
	return run
}
