//go:build bench && linux

package bench

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/pin"
)

// A network is a sandbox that poses as devnet, whose node and Gecko both hold
// every request for a while.
type network struct {
	*sandbox.Sandbox
	rpc, gecko string
	flags      []string // point a buyer with a home of its own at this network
	home       string
	keypair    string
}

func newNetwork(t *testing.T, delay time.Duration) network {
	return networkLike(t, sandbox.Profile{}, testkit.Delay(delay))
}

func networkLike(t *testing.T, like sandbox.Profile, faults ...fault.NodeFault) network {
	box, err := sandbox.Open(sandbox.Options{Genesis: pin.Devnet.Genesis(), Like: like})
	check(t, err)
	serve := func(h http.Handler) string {
		server := httptest.NewServer(fault.Node(h, faults...))
		t.Cleanup(server.Close)
		return server.URL
	}
	n := network{Sandbox: box, rpc: serve(box.NodeHandler()), gecko: serve(box.GeckoHandler()), home: t.TempDir()}
	key, err := json.Marshal([64]byte(box.BuyerKey()))
	check(t, err)
	n.keypair = filepath.Join(t.TempDir(), "buyer.json")
	check(t, os.WriteFile(n.keypair, key, 0o600))
	n.flags = []string{"--devnet", "--rpc", n.rpc, "--gecko", n.gecko, "--keypair", n.keypair, "--home", n.home}
	return n
}

// buyer returns a function that runs one cold process.
func (n network) buyer(t *testing.T, want string, args ...string) func() cost {
	return func() cost { return process(t, want, "buyer", slices.Concat(args, n.flags)...) }
}

// Serial round trips are the slope of wall time against the delay. They are
// whole, so the slope is rounded.
func TestTrips(t *testing.T) {
	const near, far = 50, 250 // milliseconds
	for _, row := range []struct {
		name   string
		target float64
		want   string
		args   []string
	}{
		{"a landed purchase", 9, "Landed", []string{"buy", "one espresso"}},
		{"the same with --preparer local", 5, "Landed", []string{"buy", "one espresso", "--preparer", "local"}},
		{"a field refusal", 4, "quantity: asked 2, found 1", []string{"buy", "two bags of beans"}},
		{"the six-case smoke", 12, "6 of 6", []string{"smoke"}},
	} {
		quick, slow := compare(3,
			newNetwork(t, near*time.Millisecond).buyer(t, row.want, row.args...),
			newNetwork(t, far*time.Millisecond).buyer(t, row.want, row.args...))
		slope := (slow.ms - quick.ms) / (far - near)
		report(t, "round trips: "+row.name, math.Round(slope), atMost(row.target),
			fmt.Sprintf("slope %.2f: %.0f ms at %d, %.0f ms at %d", slope, quick.ms, near, slow.ms, far))
	}
}

func TestTemplate(t *testing.T) {
	n := newNetwork(t, 100*time.Millisecond)
	ours, theirs := compare(7, n.buyer(t, "Landed", "buy", "one espresso"), func() cost { return buyAsTemplate(t, n) })
	report(t, "times as fast as the template's 14 calls", theirs.ms/ours.ms, atLeast(1.45),
		fmt.Sprintf("%.0f ms against %.0f ms", ours.ms, theirs.ms))
}
