package chain

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// window is the span over which Solana's public nodes, and most providers, count calls.
const window = 10 * time.Second

// A quota keeps a process inside what a public node allows one address in any
// window: 100 calls, 40 or 10 of one method, and 40 connections.
type quota struct {
	transport *http.Transport
	all       *semaphore.Weighted

	mu      sync.Mutex
	methods map[string]*semaphore.Weighted
}

func newQuota() *quota {
	// The other ten calls are kept for sends, which do not queue.
	q := &quota{transport: newTransport(), all: semaphore.NewWeighted(90), methods: map[string]*semaphore.Weighted{}}
	q.transport.MaxConnsPerHost = 32
	return q
}

// isPublic reports whether a host is one of Solana's own. Any other node's limits
// are unknown, and it says so with a 429.
func isPublic(hostname string) bool {
	switch strings.TrimSuffix(strings.ToLower(hostname), ".") {
	case "api.devnet.solana.com", "api.testnet.solana.com", "api.mainnet-beta.solana.com", "api.mainnet.solana.com":
		return true
	default:
		return false
	}
}

// take waits for room for one call. Its place is free again a window after done is called.
func (q *quota) take(ctx context.Context, method string) (done func(), _ error) {
	if q == nil {
		return func() {}, nil
	}
	own := q.of(method)
	if err := own.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if err := q.all.Acquire(ctx, 1); err != nil {
		own.Release(1)
		return nil, err
	}
	return func() { time.AfterFunc(window, func() { own.Release(1); q.all.Release(1) }) }, nil
}

func (q *quota) of(method string) *semaphore.Weighted {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.methods[method] == nil {
		calls := int64(40)
		switch method {
		case "getTransaction", "getSignaturesForAddress", "getTokenAccountsByOwner", "getProgramAccounts":
			calls = 10 // mainnet's own header says so of the first three, whatever its documentation does
		}
		q.methods[method] = semaphore.NewWeighted(calls)
	}
	return q.methods[method]
}
