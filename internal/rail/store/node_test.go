package store_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/testkit"
)

const (
	send     = "sendTransaction"
	statuses = "getSignatureStatuses"
	accounts = "getMultipleAccounts"
)

func limited(l sandbox.NodeLimits) sandbox.Profile { return sandbox.Profile{Limits: l} }

// hurried gives the buyer a real client whose pauses are short.
func (w *world) hurried() {
	client, err := chain.New(w.config.RPC, chain.Options{Backoff: time.Millisecond})
	check(w.t, err)
	w.config.Chain = client
}

func TestANodeThatRejectsUnknownOptionsGivesAReceipt(t *testing.T) {
	withEachPreparer(t, limited(sandbox.NodeLimits{StrictHistory: true}), func(_ *testing.T, w *world) {
		w.want(w.buy(buyer.Request{}), buyer.Landed)
	})
}

func TestPurchasesSideBySideFitIntoTenCallsASecond(t *testing.T) {
	t.Parallel()
	w := newWorld(t, limited(sandbox.NodeLimits{Calls: sandbox.Rate{Calls: 10, Per: time.Second, Code: -32007}}))
	outcomes := make([]buyer.Outcome, 2)
	var buying sync.WaitGroup
	for i := range outcomes {
		buying.Go(func() { outcomes[i] = w.buy(buyer.Request{ID: fmt.Sprint(i), Table: uint8(i)}) })
	}
	buying.Wait()
	for _, o := range outcomes {
		w.want(o, buyer.Landed)
	}
}

func TestALongRunOf429IsOutlastedAtEachRead(t *testing.T) {
	for _, method := range []string{"getGenesisHash", accounts, "simulateTransaction", statuses, "getTransaction"} {
		w := newWorld(t, sandbox.Profile{})
		w.node(fault.On(fault.Method(method).First(12), testkit.RateLimitText()))
		w.hurried()
		w.want(w.buy(buyer.Request{}), buyer.Landed)
	}
}

func TestBytesThatExpireDuringARateLimitAreReplaced(t *testing.T) {
	withEachPreparer(t, sandbox.Profile{}, func(_ *testing.T, w *world) {
		w.node(fault.On(fault.Method("isBlockhashValid").Nth(1), fault.Before(func(fault.Call) { _ = w.Advance(200) }), testkit.RateLimitText()))
		w.hurried()
		w.want(w.buy(buyer.Request{}), buyer.Landed)
	})
}

func TestNothingIsSignedOnANodeWithoutHistory(t *testing.T) {
	withEachPreparer(t, limited(sandbox.NodeLimits{NoHistory: true}), func(t *testing.T, w *world) {
		o := w.buy(buyer.Request{})
		w.want(o, buyer.Unavailable, "history", "-32011", "--rpc")
		if o.Signed || w.calls.Count(send) > 0 {
			t.Errorf("signed %t, with %d sends", o.Signed, w.calls.Count(send))
		}
	})
}

func TestAResendsErrorDoesNotHideTheStatuses(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sandbox.Profile{})
	ctx, stop := context.WithCancel(t.Context())
	w.node(
		fault.On(fault.Method(statuses).While(testkit.From(2)), fault.RPCError(-32011, "Transaction history is not available from this node")),
		fault.On(fault.Method(send).Nth(3), fault.Before(func(fault.Call) { stop() })),
		fault.On(fault.Method(send), fault.Unavailable()),
	)
	w.want(w.buyUntil(ctx, buyer.Request{}), buyer.Pending, "-32011")
}

func TestASendThatIsTurnedAwayIsSentAgain(t *testing.T) {
	for name, refusal := range map[string]fault.NodeFault{
		"429": testkit.RateLimitText(), "unhealthy": fault.RPCError(-32005, "Node is unhealthy"), "behind": testkit.NotReached(),
	} {
		w := newWorld(t, sandbox.Profile{})
		w.node(fault.On(fault.Method(send).Nth(1), refusal))
		w.hurried()
		w.want(w.buy(buyer.Request{}), buyer.Landed)
		if n := w.calls.Count(send); n != 3 { // the guard twice, and the purchase
			t.Errorf("%s: %d sends", name, n)
		}
	}
}

func TestASendAfterALongRetryAfterReadsTheStoreFirst(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sandbox.Profile{})
	m := w.merchant()
	ctx, stop := context.WithCancel(t.Context())
	var turnedAway atomic.Bool
	w.node(
		fault.On(fault.Payments(), fault.Before(func(fault.Call) { _ = m.Reprice("Espresso", 1_900_000); turnedAway.Store(true) }), testkit.RetryAfter(2), testkit.RateLimitText()),
		fault.On(fault.Method(accounts).While(turnedAway.Load).Nth(2), fault.Before(func(fault.Call) { stop() })),
	)
	o := w.buyUntil(ctx, buyer.Request{})
	if w.want(o, buyer.Pending); w.calls.Count(send) != 2 { // the guard, and the one that was turned away
		t.Errorf("%d sends, though the price had changed", w.calls.Count(send))
	}
}

func TestCloudbreaksLagIsWaitedOut(t *testing.T) {
	withEachPreparer(t, sandbox.Profile{}, func(_ *testing.T, w *world) {
		w.node(fault.On(fault.Method(accounts).While(testkit.Every(2)), fault.RPCError(-32000, "RPC_SLOT_BEHIND_MIN_CONTEXT_SLOT")))
		w.hurried()
		w.want(w.buy(buyer.Request{}), buyer.Landed)
	})
}

func TestAPurchaseLandsAtAnyCapOnAccounts(t *testing.T) {
	for _, keys := range []int{2, 4, 5} {
		t.Run(fmt.Sprint(keys), func(t *testing.T) {
			withEachPreparer(t, limited(sandbox.NodeLimits{Keys: keys}), func(_ *testing.T, w *world) {
				w.want(w.buy(buyer.Request{}), buyer.Landed)
			})
		})
	}
}

func TestTheNodesOwnWordsReachTheOutcome(t *testing.T) {
	for words, refusal := range map[string]fault.NodeFault{
		"max usage reached":   fault.HTTPStatus(http.StatusTooManyRequests, "max usage reached"),
		"invalid api key ***": fault.HTTPStatus(http.StatusUnauthorized, `{"error":"invalid api key MARKER"}`),
	} {
		w := newWorld(t, sandbox.Profile{})
		ctx, stop := context.WithCancel(t.Context())
		w.node(fault.On(fault.Method("getGenesisHash").Nth(6), fault.Before(func(fault.Call) { stop() })), refusal)
		w.hurried()
		w.want(w.buyUntil(ctx, buyer.Request{}), buyer.Unavailable, words)
		stop()
	}
}

func TestAPurchaseThatNoSendDeliveredGivesTheNodesWords(t *testing.T) {
	const words = "not on this plan"
	w := newWorld(t, sandbox.Profile{})
	w.node(fault.On(fault.Method(send), fault.Before(func(fault.Call) { _ = w.Advance(400) }), fault.HTTPStatus(403, words)))
	if o := w.buy(buyer.Request{}); o.Kind != buyer.Expired || !strings.Contains(o.Detail, words) {
		t.Errorf("%s: %s", o.Kind, o.Detail)
	}
}

func TestAPurchaseThatThePriceLockStopsNamesBothPrices(t *testing.T) {
	for kind, delivery := range map[buyer.Kind]func(*world) fault.NodeFault{
		buyer.Failed: func(w *world) fault.NodeFault { return w.pastPreflight() },
		buyer.Expired: func(w *world) fault.NodeFault {
			return fault.After(func(fault.Call) { _ = w.Advance(400) })
		},
	} {
		w := newWorld(t, sandbox.Profile{})
		m := w.merchant()
		w.config.PrepareWith = buyer.BuildLocal
		w.node(fault.On(fault.Method(send).Nth(1), fault.Before(func(fault.Call) { _ = m.Reprice("Espresso", 1_900_000) }), delivery(w)))
		w.want(w.buy(buyer.Request{}), kind, "1900000, not 1000000", "lock stopped the charge")
	}
}
