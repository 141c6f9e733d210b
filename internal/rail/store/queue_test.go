package store_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/internal/testkit"
)

// Each caller has a Buyer of its own, so that they share only files, as processes do.
func TestCallersBuyOneAtATimeInOrderOfArrival(t *testing.T) {
	const callers = 8
	w := newWorld(t, sandbox.Profile{})
	allArrived := make(chan struct{})
	w.node(fault.On(fault.Payments(), fault.Before(func(fault.Call) { <-allArrived })))
	outcomes := make([]buyer.Outcome, callers)
	var buying sync.WaitGroup
	for i := range outcomes {
		w.config.PrepareWith = []buyer.Builder{buyer.BuildGecko, buyer.BuildGecko, buyer.BuildLocal}[i%3]
		b, arrived := w.open(), make(chan struct{})
		// Beans cost more than an espresso, so Gecko declines them while its guard stands.
		req := buyer.Request{ID: fmt.Sprint(i), Ask: []string{"one espresso", "beans"}[i%2]}
		req.OnPin = func(buyer.Pinned) { close(arrived) }
		buying.Go(func() { outcomes[i], _ = b.Buy(t.Context(), req) })
		<-arrived
	}
	close(allArrived)
	buying.Wait()
	var slots []uint64
	for _, o := range outcomes {
		w.want(o, buyer.Landed)
		slots = append(slots, o.Receipt.Slot)
	}
	if !slices.IsSorted(slots) {
		t.Errorf("they landed in the slots %d", slots)
	}
	w.wantLanded("guard purchase guard purchase purchase guard purchase guard purchase purchase guard purchase guard purchase")
}

func TestTheNextPurchaseStartsOnceThisOneIsConfirmed(t *testing.T) {
	withEachPreparer(t, sandbox.Profile{FinalityGap: 32}, func(t *testing.T, w *world) {
		var buying sync.WaitGroup
		outcomes := make([]buyer.Outcome, 3)
		for i := range outcomes {
			b, confirmed := w.open(), make(chan struct{})
			req := buyer.Request{Ask: "one espresso", ID: fmt.Sprint(i)}
			req.OnNote = func(note buyer.Note) {
				if strings.HasPrefix(note.Text, "confirmed") {
					close(confirmed)
				}
			}
			ctx, ended := context.WithCancel(t.Context())
			buying.Go(func() { defer ended(); outcomes[i], _ = b.Buy(ctx, req) })
			select {
			case <-confirmed:
			case <-ctx.Done():
				t.Fatalf("purchase %d ended before any was final: %+v", i, outcomes[i])
			}
		}
		check(t, w.Advance(33))
		buying.Wait()
		for _, o := range outcomes {
			w.want(o, buyer.Landed)
		}
	})
}

// The merchant relists at every kind of moment, also at exactly a multiple of a
// standing allowance, while the node loses sends and lands old ones late.
func TestNoScheduleOfRepricingTakesMoreThanThePin(t *testing.T) {
	const callers, each, seed = 3, 12, 7
	w := newWorld(t, sandbox.Profile{})
	m := w.merchant()
	var (
		mu     sync.Mutex
		random = rand.New(rand.NewPCG(seed, 0))
		seen   [][]byte // whatever has left the buyer is the merchant's to send again
	)
	meddle := func(c fault.Call) {
		mu.Lock()
		defer mu.Unlock()
		if sent := c.Sent(); sent != nil {
			seen = append(seen, sent)
		}
		switch draw := random.IntN(40); {
		case draw < 4:
			_ = m.Reprice("Espresso", []uint64{price / 2, 2 * price, 50 * price, price + 1}[draw])
		case draw < 14:
			_ = m.Reprice("Espresso", price)
		case draw < 22 && len(seen) > 0:
			_, _ = w.Send(seen[len(seen)-1-random.IntN(min(len(seen), 4))], ledger.SendOptions{SkipPreflight: true})
		case draw < 26:
			_ = w.Advance(100)
		}
	}
	w.node(
		fault.On(fault.Method(send, statuses, "simulateTransaction", "getEpochInfo"), fault.Before(meddle)),
		fault.On(fault.Method(send).While(testkit.Chance(0.2, seed)), fault.Swallow()),
	)
	var buying sync.WaitGroup
	for caller := range callers {
		w.config.PrepareWith = []buyer.Builder{buyer.BuildGecko, buyer.BuildGecko, buyer.BuildLocal}[caller]
		b := w.open()
		buying.Go(func() {
			for i := range each {
				if _, err := b.Buy(t.Context(), buyer.Request{Ask: "one espresso", ID: fmt.Sprint(caller, "-", i)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	buying.Wait()
	w.node()
	check(t, w.Advance(pastExpiry))
	w.resume()

	outcomes, err := w.open().Log(10 * callers * each)
	check(t, err)
	var paidRaw uint64
	kinds := map[buyer.Kind]int{}
	for _, o := range outcomes {
		kinds[o.Kind]++
		if paidRaw += o.PaidRaw(); o.Receipt != nil && o.PaidRaw() > o.Pin.PriceRaw {
			t.Errorf("%s paid %d for a pin of %d", o.ID, o.PaidRaw(), o.Pin.PriceRaw)
		}
	}
	w.wantLeft(sandbox.StartTokenRaw - paidRaw)
	if kinds[buyer.Landed] == 0 || kinds[buyer.Pending] > 0 {
		t.Errorf("the purchases ended %v", kinds)
	}
	t.Log(kinds)
}
