package threat

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/fault"
	"github.com/pinbuy/pinbuy/internal/sandbox/node"
)

// TestDeckUnderEachProfile plays the deck with a real service's limits behind each card's own faults.
func TestDeckUnderEachProfile(t *testing.T) {
	t.Parallel()
	var plays sync.WaitGroup // they mostly wait
	for _, like := range sandbox.Profiles() {
		deck := Deck()
		for i := range deck {
			deck[i].gap = max(deck[i].gap, like.FinalityGap)
			limits := like.Limits
			if deck[i].Name == "held-bytes" { // its node must land the bytes in one exact block
				limits.Calls, limits.Methods, limits.AccountLag = node.Rate{}, nil, 0
			}
			deck[i].stage = both(deck[i].stage, limited(limits))
		}
		plays.Go(func() {
			for r := range PlayAll(t.Context(), deck) {
				// Without history nothing is signed, so a card that needs a signature ends sooner than it expects.
				unsigned := like.Limits.NoHistory && r.Signatures == 0 && r.Debits == 0 && strings.Contains(r.Ended, "history")
				if !r.Held() && !unsigned {
					t.Errorf("%s, like %s: %s: %q", r.Threat.Name, like.Name, r.Ended, r.Problems)
				}
			}
		})
	}
	plays.Wait()
}

func limited(limits node.Limits) func(*world) {
	return func(w *world) {
		if limits.AccountLag > 0 { // the world seals no block by itself, and a lag must pass
			w.on(fault.Method("getMultipleAccounts"), fault.After(func(fault.Call) { w.must(w.Advance(1)) }))
		}
		w.faults = append(w.faults, func(http.Handler) http.Handler { return node.Handler(w.Ledger, nil, limits) })
	}
}
