package chain

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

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
	methods map[string]lane
}

func newLimits() *limits {
	l := &limits{transport: newTransport(), all: rate.NewLimiter(4.8, 50), polls: methodLimiter(), methods: map[string]lane{}}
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
	lane := l.of(method)
	select {
	case lane.front <- struct{}{}:
		defer func() { <-lane.front }()
	case <-ctx.Done():
		return ctx.Err()
	}
	// The method's token is awaited first and taken last. Tokens taken earlier
	// would bunch up behind the overall limit, and be spent too close together.
	if short := 1 - lane.Tokens(); short > 0 {
		select {
		case <-time.After(time.Duration(short / float64(lane.Limit()) * float64(time.Second))):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if err := l.all.Wait(ctx); err != nil {
		return err
	}
	return lane.Wait(ctx)
}

// A lane is one method's limit. Its calls come to the front one at a time.
type lane struct {
	*rate.Limiter
	front chan struct{}
}

func (l *limits) of(method string) lane {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, known := l.methods[method]; !known {
		l.methods[method] = lane{methodLimiter(), make(chan struct{}, 1)}
	}
	return l.methods[method]
}
