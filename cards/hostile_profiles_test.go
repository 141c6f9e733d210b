package cards

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/sandbox"
)

// TestDeckUnderEachProfile plays the deck with a real service's limits around each card's own faults.
func TestDeckUnderEachProfile(t *testing.T) {
	t.Parallel()
	var plays sync.WaitGroup // they mostly wait
	for _, like := range sandbox.Profiles() {
		deck := Hostile()
		for i := range deck {
			deck[i].gap = max(deck[i].gap, like.FinalityGap)
			limits := like.Limits
			if deck[i].Name == "held-bytes" { // its node must land the bytes in one exact block
				limits.AccountLag = 0
			}
			deck[i].stage = both(deck[i].stage, limited(limits))
		}
		plays.Go(func() {
			results, err := Runner{}.Play(t.Context(), deck...)
			if err != nil {
				t.Error(err)
			}
			for _, r := range results {
				// Without history nothing is signed, so a card that needs a signature ends sooner than it expects.
				unsigned := like.Limits.NoHistory && !r.Outcome.Signed && strings.Contains(r.Got, "history")
				if !r.Match && !unsigned {
					t.Errorf("%s, like %s: %s: %q", r.Case, like.Name, r.Got, r.Findings)
				}
			}
		})
	}
	plays.Wait()
}

func limited(limits sandbox.NodeLimits) func(*world) {
	return func(w *world) {
		if limits.AccountLag > 0 { // the world seals no block by itself, and a lag must pass
			w.on(fault.Method("getMultipleAccounts"), fault.After(func(fault.Call) { w.must(w.Advance(1)) }))
		}
		rates := sandbox.NodeHandler(w.Ledger, nil, sandbox.NodeLimits{Calls: limits.Calls, EachMethod: limits.EachMethod, Methods: limits.Methods})
		rest := sandbox.NodeHandler(w.Ledger, nil, sandbox.NodeLimits{Keys: limits.Keys, NoHistory: limits.NoHistory, StrictHistory: limits.StrictHistory, AccountLag: limits.AccountLag})
		// A card counts calls and scripts the fate of each send. So a read that is
		// over a limit must not reach it, and no send is turned away.
		reads := func(c fault.Call) bool { return c.Method != send }
		w.faults = slices.Concat([]fault.NodeFault{fault.On(reads, ratesOf(rates))}, w.faults, []fault.NodeFault{func(http.Handler) http.Handler { return rest }})
	}
}

// ratesOf tries each read on a limited node, and passes it on unless that answers 429.
func ratesOf(limited http.Handler) fault.NodeFault {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			tried := httptest.NewRecorder()
			limited.ServeHTTP(tried, httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(body)))
			maps.Copy(w.Header(), tried.Header())
			if tried.Code != http.StatusTooManyRequests {
				next.ServeHTTP(w, r)
				return
			}
			w.WriteHeader(tried.Code)
			_, _ = tried.Body.WriteTo(w)
		})
	}
}
