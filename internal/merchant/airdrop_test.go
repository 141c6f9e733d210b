package merchant

import (
	"net/http/httptest"
	"testing"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/testkit"
)

func TestAnAirdropThatIsTurnedAwayIsAskedForOnceMore(t *testing.T) {
	for name, c := range map[string]struct {
		refusals, retryAfter, calls int
		funded                      bool
	}{"the node's limit": {1, 0, 2, true}, "a dry faucet": {9, 0, 2, false}, "a faucet that says so": {9, 86400, 1, false}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, box := newMerchantOn(t)
			var seen fault.Recorder
			server := httptest.NewServer(fault.Node(box.NodeHandler(), seen.Record(),
				fault.On(fault.Method("requestAirdrop").First(c.refusals), testkit.RetryAfter(c.retryAfter), testkit.RateLimitJSON())))
			defer server.Close()
			node, err := chain.New(server.URL, chain.Options{})
			check(t, err)
			m.Node = node
			if err := m.Airdrop(t.Context(), 1); (err == nil) != c.funded || seen.Count("requestAirdrop") != c.calls {
				t.Errorf("after %d calls: %v", seen.Count("requestAirdrop"), err)
			}
		})
	}
}
