package chain_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/remote"
	"github.com/pinbuy/pinbuy/internal/testkit"
)

// overLimit matches a call when n others, refused ones too, have come within span.
func overLimit(n int, span time.Duration, refused *atomic.Int32) fault.Match {
	var mu sync.Mutex
	var arrivals []time.Time
	return fault.Method().While(func() bool {
		mu.Lock()
		defer mu.Unlock()
		arrivals = append(slices.DeleteFunc(arrivals, func(at time.Time) bool { return time.Since(at) >= span }), time.Now())
		if len(arrivals) > n {
			refused.Add(1)
		}
		return len(arrivals) > n
	})
}

func during(d time.Duration) fault.Match {
	end := time.Now().Add(d)
	return fault.Method().While(func() bool { return time.Now().Before(end) })
}

func TestTenSecondsOf429AreOutlastedByEveryRead(t *testing.T) {
	for name, limited := range map[string]fault.NodeFault{
		"as text": testkit.RateLimitText(), "as JSON": testkit.RateLimitJSON(), "inside a 200": fault.RPCError(429, "slow down"),
		"with the code of a skipped slot": fault.HTTPStatus(429, `{"id":1,"error":{"code":-32007,"message":"15/second request limit reached"}}`),
	} {
		for method, op := range reads {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				if err := op(t.Context(), inMemory(fault.On(during(10*time.Second), limited))); err != nil || time.Since(start) > 14*time.Second {
					t.Errorf("%s, %s: %v after %s", name, method, err, time.Since(start))
				}
			})
		}
	}
}

func TestCallersFitIntoAPlansLimit(t *testing.T) {
	for _, perSecond := range []int{3, 10, 15} {
		synctest.Test(t, func(t *testing.T) {
			const calls = 120
			var refused atomic.Int32
			c, start := inMemory(fault.On(overLimit(perSecond, time.Second, &refused), testkit.RateLimitText())), time.Now()
			var callers sync.WaitGroup
			for range 12 {
				callers.Go(func() {
					for range calls / 12 {
						if err := read(t.Context(), c); err != nil {
							t.Error(err)
						}
					}
				})
			}
			callers.Wait()
			if least := calls / time.Duration(min(perSecond, 10)) * time.Second; time.Since(start) > 3*least || perSecond >= 10 && refused.Load() > calls/3 {
				t.Errorf("at %d a second: %s, with %d calls refused", perSecond, time.Since(start), refused.Load())
			}
		})
	}
}

func TestOnlyANodeThatObjectedIsSlowedAndNotForGood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := inMemory(fault.On(fault.Method("getGenesisHash", "requestAirdrop").First(2), testkit.RateLimitText()))
		twenty := func() time.Duration {
			start := time.Now()
			for range 20 {
				must(0, read(t.Context(), c))
			}
			return time.Since(start)
		}
		if _, err := c.Airdrop(t.Context(), espresso.Buyer, 1); err == nil || twenty() != 0 {
			t.Errorf("a dry faucet slowed the node's other calls: %v", err)
		}
		var notes []string
		must(0, cluster(remote.WithNotes(t.Context(), func(line string) { notes = append(notes, line) }), c))
		if took := twenty(); took < 2*time.Second || len(notes) != 1 || !strings.Contains(notes[0], "Too many requests") {
			t.Errorf("after a 429, other calls took %s, with notes %q", took, notes)
		}
		if time.Sleep(time.Minute); twenty() != 0 {
			t.Error("still slowed after a quiet minute")
		}
	})
}

func TestRetryAfterHoldsEveryCallButNeverASend(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen fault.Recorder
		c, start := inMemory(seen.Record(), fault.On(fault.Method().Nth(1), testkit.RetryAfter(10), testkit.RateLimitText())), time.Now()
		for range 2 {
			e, _ := errors.AsType[*chain.Error](c.Send(t.Context(), unsigned))
			if pause, ok := e.DeclinedForNow(); !ok || pause != 10*time.Second || seen.Count() != 1 || time.Since(start) != 0 {
				t.Errorf("%v, with a pause of %s, after %d calls", e, pause, seen.Count())
			}
		}
		if must(0, read(t.Context(), c)); time.Since(start) != 10*time.Second {
			t.Errorf("a read left after %s", time.Since(start))
		}
	})
}

func TestTheDeadlineKeepsTheNodesWords(t *testing.T) {
	for method, op := range reads {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
			defer cancel()
			c, start := inMemory(testkit.Delay(700*time.Millisecond), fault.HTTPStatus(429, "max usage reached")), time.Now()
			if err := op(ctx, c); !strings.Contains(fmt.Sprint(err), "max usage reached (HTTP 429)") || time.Since(start) < 85*time.Second {
				t.Errorf("%s: %v after %s", method, err, time.Since(start))
			}
		})
	}
}

func TestAMethodThatIsSwitchedOffIsNotWaitedFor(t *testing.T) {
	var seen fault.Recorder
	c := dial(serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("x-ratelimit-method-limit", "0")
		w.WriteHeader(http.StatusTooManyRequests)
	}), seen.Record()), chain.Options{})
	if err := transaction(t.Context(), c); !strings.Contains(fmt.Sprint(err), "switched off") || seen.Count() != 1 {
		t.Errorf("%v after %d calls", err, seen.Count())
	}
}

func TestOnlyPublicNodesAreLimited(t *testing.T) {
	for url, want := range map[string]bool{
		program.DevnetRPC: true, program.MainnetRPC: true, "https://API.devnet.solana.com.:443/": true,
		"http://127.0.0.1:8899": false, "https://api.devnet.solana.com.example": false,
	} {
		if must(chain.New(url, chain.Options{})).Limited() != want {
			t.Errorf("%s: want limited %t", url, want)
		}
	}
}

func TestPublicLimitsHoldInEveryWindow(t *testing.T) {
	for _, ops := range [][]operation{{read}, {transaction}, {facts, horizon, status}} {
		synctest.Test(t, func(t *testing.T) {
			var mu sync.Mutex
			arrivals := map[string][]time.Time{}
			c := inMemory(fault.Before(func(call fault.Call) {
				mu.Lock()
				defer mu.Unlock()
				limits := map[string]int{"any method": 100, call.Method: 40}
				if call.Method == "getTransaction" {
					limits[call.Method] = 10
				}
				for key, limit := range limits {
					arrivals[key] = append(arrivals[key], time.Now())
					if times := arrivals[key]; len(times) > limit && time.Since(times[len(times)-limit-1]) < 10*time.Second {
						t.Errorf("over %d calls of %s in ten seconds", limit, key)
					}
				}
			}))
			c.Limit()
			var callers sync.WaitGroup
			for i := range 120 {
				callers.Go(func() { must(0, ops[i%len(ops)](t.Context(), c)) })
			}
			callers.Wait()
		})
	}
}

func TestHeldPollsShareCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen fault.Recorder
		c, start := inMemory(seen.Record()), time.Now()
		c.Limit()
		for range 14 {
			must(c.Status(t.Context(), signature))
		}
		if time.Since(start) != 0 {
			t.Error("a poll inside the limit waited")
		}
		// This caller opens the first batch and leaves before it is sent.
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if err := status(impatient, c); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		var callers sync.WaitGroup
		for i := range 300 {
			callers.Go(func() {
				if s, err := c.Status(t.Context(), solana.Signature{byte(i)}); err != nil || s.Slot != uint64(byte(i)) {
					t.Errorf("caller %d got %+v, %v", i, s, err)
				}
			})
		}
		callers.Wait()
		if batches := seen.Calls()[14:]; len(batches) != 2 || len(param[[]string](batches[0], 0)) != 256 {
			t.Errorf("301 held polls took %d calls, want a full one and another", len(batches))
		}
	})
}
