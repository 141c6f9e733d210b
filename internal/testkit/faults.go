package testkit

import (
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pinbuy/pinbuy/internal/fault"
)

// This file has the faults of a node that only tests use. Package fault has those of the hostile deck.

// NullResult answers with a null result.
func NullResult() fault.NodeFault { return fault.Result("null") }

// NotReached answers as a node does that is behind a call's minContextSlot.
func NotReached() fault.NodeFault {
	return fault.RPCError(-32016, "Minimum context slot has not been reached")
}

// RateLimitJSON answers 429 with a JSON-RPC error.
func RateLimitJSON() fault.NodeFault {
	return fault.Answer(http.StatusTooManyRequests, `"error":{"code":429,"message":"Too many requests"}`)
}

// RateLimitText answers 429 with plain text.
func RateLimitText() fault.NodeFault {
	return fault.HTTPStatus(http.StatusTooManyRequests, "Too many requests")
}

// RetryAfter adds that header to the answer of the fault after it.
func RetryAfter(seconds int) fault.NodeFault {
	return fault.Header("Retry-After", strconv.Itoa(seconds))
}

// ShortArray drops the last account or status of an answer.
func ShortArray() fault.NodeFault {
	return fault.Edit("value", func(entries []json.RawMessage) []json.RawMessage {
		return entries[:max(len(entries)-1, 0)]
	})
}

// OldSlot dates an answer some slots back, as from a slow node that ignores minContextSlot.
func OldSlot(behind uint64) fault.NodeFault {
	return fault.Edit("context.slot", func(slot uint64) uint64 { return slot - min(slot, behind) })
}

// Delay adds latency before the node sees a call.
func Delay(d time.Duration) fault.NodeFault {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			select {
			case <-r.Context().Done():
			case <-time.After(d):
				next.ServeHTTP(w, r)
			}
		})
	}
}

// Hang says nothing until the caller leaves.
func Hang() fault.NodeFault {
	return func(http.Handler) http.Handler {
		return http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body) // a server notices a closed connection only once the body is read
			<-r.Context().Done()
		})
	}
}

// Revokes picks the sends of the transactions that remove guards.
func Revokes() fault.Match { return func(c fault.Call) bool { return fault.IsRevoke(c.Sent()) } }

// The functions below are conditions for fault.Match.While.

// From holds for the nth call and all after it.
func From(n int) func() bool {
	var calls atomic.Int64
	return func() bool { return calls.Add(1) >= int64(n) }
}

// Every holds for every nth call, as a balancer before n nodes would pick.
func Every(n int) func() bool {
	var calls atomic.Int64
	return func() bool { return calls.Add(1)%int64(n) == 0 }
}

// Chance holds for each call with probability p. A seed fixes the series of draws.
func Chance(p float64, seed uint64) func() bool {
	var mu sync.Mutex
	draws := rand.New(rand.NewPCG(seed, 0))
	return func() bool {
		mu.Lock()
		defer mu.Unlock()
		return draws.Float64() < p
	}
}
