package chain

import (
	"context"
	"net/http"
	"strings"
	"sync"

	"golang.org/x/time/rate"
)

// limits keeps a process inside what a public node allows one address in ten
// seconds: 100 calls, 40 of one method, and 40 connections. Each burst plus ten
// seconds of its rate stays under those.
type limits struct {
	transport *http.Transport
	all       *rate.Limiter
	polls     *rate.Limiter // where status polls gather into one call

	mu      sync.Mutex
	methods map[string]*rate.Limiter
}

func newLimits() *limits {
	l := &limits{transport: newTransport(), all: rate.NewLimiter(4.8, 50), polls: methodLimiter(), methods: map[string]*rate.Limiter{}}
	l.transport.MaxConnsPerHost = 32
	return l
}

func methodLimiter() *rate.Limiter { return rate.NewLimiter(2.5, 14) }

// The node counts by address, so all clients of a cluster share its limits.
var devnetLimits, testnetLimits, mainnetLimits = sync.OnceValue(newLimits), sync.OnceValue(newLimits), sync.OnceValue(newLimits)

// limitsOf returns nil for any host but Solana's public ones: a private node's
// limits are unknown, and it says so with a 429.
func limitsOf(hostname string) *limits {
	switch strings.TrimSuffix(strings.ToLower(hostname), ".") {
	case "api.devnet.solana.com":
		return devnetLimits()
	case "api.testnet.solana.com":
		return testnetLimits()
	case "api.mainnet-beta.solana.com", "api.mainnet.solana.com":
		return mainnetLimits()
	default:
		return nil
	}
}

func (l *limits) wait(ctx context.Context, method string) error {
	if l == nil {
		return nil
	}
	if err := l.of(method).Wait(ctx); err != nil {
		return err
	}
	return l.all.Wait(ctx)
}

func (l *limits) of(method string) *rate.Limiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.methods[method] == nil {
		l.methods[method] = methodLimiter()
	}
	return l.methods[method]
}
