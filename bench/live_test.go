//go:build bench && linux

package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/testkit"
)

// A model of a live network, from the class's own timings and Gecko's source.
const (
	liveRequest = 150 * time.Millisecond
	livePrepare = time.Second
	liveSubmit  = 1500 * time.Millisecond
)

func newLiveNetwork(t *testing.T, block time.Duration, gap uint64, faults ...fault.NodeFault) network {
	like := sandbox.Profile{BlockTime: block, FinalityGap: gap, RelayPause: liveSubmit}
	return networkLike(t, like, slices.Concat([]fault.NodeFault{testkit.Delay(liveRequest), slowPrepare}, faults)...)
}

func slowPrepare(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(gecko.PreparePurchase)) {
			time.Sleep(livePrepare)
		}
		next.ServeHTTP(w, r)
	})
}

// stated is for a figure that the docs give, and that has no target.
var stated = target{"none", func(float64) bool { return true }}

func TestLive(t *testing.T) {
	for _, row := range []struct {
		name            string
		network         network
		turns           int
		purchase, smoke target
	}{
		{"final in 0.8 s", newLiveNetwork(t, 100*time.Millisecond, 8), 3, atMost(0.85), atMost(0.45)},
		{"final in 13 s", newLiveNetwork(t, 200*time.Millisecond, 65), 1, stated, stated},
	} {
		n := row.network
		ours, theirs := compare(row.turns, n.buyer(t, "Landed", "buy", "one espresso"), func() cost { return buyAsTemplate(t, n) })
		report(t, row.name+": purchase / template's", ours.ms/theirs.ms, row.purchase, fmt.Sprintf("%.0f ms against %.0f ms", ours.ms, theirs.ms))
		confirmed := n.untilShown(t, "confirmed", "buy", "one espresso")
		report(t, row.name+`: "confirmed" / template's`, confirmed.ms/theirs.ms, atMost(0.7), fmt.Sprintf("shown after %.0f ms", confirmed.ms))
		ours, theirs = compare(row.turns, n.buyer(t, "6 of 6", "smoke"), func() cost { return smokeAsTemplate(t, n) })
		report(t, row.name+": smoke / template's", ours.ms/theirs.ms, row.smoke, fmt.Sprintf("%.0f ms against %.0f ms", ours.ms, theirs.ms))
	}
}

func TestTurnedAway(t *testing.T) {
	for name, refusal := range map[string]fault.NodeFault{"429": testkit.RateLimitText(), "-32005": fault.RPCError(-32005, "Node is unhealthy")} {
		buy := func(faults ...fault.NodeFault) cost {
			return newLiveNetwork(t, 100*time.Millisecond, 8, faults...).buyer(t, "Landed", "buy", "one espresso")()
		}
		taken, refused := compare(3, func() cost { return buy() }, func() cost { return buy(fault.On(fault.Method("sendTransaction").Nth(1), refusal)) })
		report(t, "seconds lost to a send turned away with "+name, (refused.ms-taken.ms)/1e3, under(1), fmt.Sprintf("%.0f ms against %.0f ms", refused.ms, taken.ms))
	}
}

// untilShown runs a command to its end, and returns how long a word took to reach standard error.
func (n network) untilShown(t *testing.T, word string, args ...string) (shown cost) {
	cmd := exec.Command(filepath.Join(bin, "buyer"), slices.Concat(args, n.flags)...)
	cmd.Dir, cmd.Env = bin, []string{}
	progress, err := cmd.StderrPipe()
	check(t, err)
	start := time.Now()
	check(t, cmd.Start())
	for lines := bufio.NewScanner(progress); lines.Scan(); {
		if shown.ms == 0 && strings.Contains(lines.Text(), word) {
			shown = since(start)
		}
	}
	if check(t, cmd.Wait()); shown.ms == 0 {
		t.Fatalf("%q never showed %q", args, word)
	}
	return shown
}
