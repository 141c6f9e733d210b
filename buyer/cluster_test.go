package buyer_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
)

func TestANodeThatTrailsGeckoIsWaitedFor(t *testing.T) {
	unknown := fault.Set("value.err", `"BlockhashNotFound"`)
	for name, test := range map[string]struct {
		config string
		lag    fault.NodeFault
	}{
		"only the node that simulates": {"", fault.On(fault.Method("simulateTransaction").First(1), unknown)},
		"by several slots":             {"", fault.On(fault.Method("isBlockhashValid").First(5), fault.Set("value", "false"))},
		"by the finality gap":          {`commitment = "finalized"`, fault.On(fault.Method("isBlockhashValid").First(16), fault.Set("value", "false"))},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.configure(test.config)
			w.buy(buyer.Config{Chain: w.node(test.lag)}, one("a"), buyer.Landed)
			w.accounts(espresso, 0)
		})
	}
}

func TestStuckPurchasesDoNotStarveTheRest(t *testing.T) {
	const stuck = 17
	w := newWorld(t)
	w.must(w.SetBalance(program.ClassAuthority, program.ClassMint, 0))
	link := fmt.Sprintf("solana:%s?amount=1&spl-token=%s", program.ClassAuthority, program.ClassMint)
	lost := fault.On(fault.Payments(), fault.Swallow())
	pay := func(id string, faults ...fault.NodeFault) { // links run side by side, as purchases do not
		ctx, giveUp := context.WithCancel(t.Context())
		defer giveUp()
		stop := fault.On(fault.Payments(), fault.After(func(fault.Call) { giveUp() }))
		o, err := w.open(buyer.Config{Budget: "1", Chain: w.node(append([]fault.NodeFault{stop}, faults...)...)}).Pay(ctx, buyer.PayRequest{Link: link, ID: id})
		w.must(err)
		w.expect(o, buyer.Pending)
	}
	for i := range stuck {
		pay(fmt.Sprint(i), lost)
	}
	pay("last")

	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	observer, polls := w.open(buyer.Config{}), new(atomic.Int32)
	node := w.node(lost, fault.On(fault.Method("getSignatureStatuses"), fault.Before(func(fault.Call) {
		if o, _ := observer.Lookup("last"); o.Kind == buyer.Landed || polls.Add(1) > 100*stuck {
			giveUp()
		}
	})))
	outcomes, err := w.open(buyer.Config{Chain: node}).Resume(ctx, nil)
	w.must(err)
	w.expect(outcomes[stuck], buyer.Landed)
	w.accounts(espresso, stuck*espresso)
}

func TestAHeldJournalEndsWithTheCallersTime(t *testing.T) {
	for _, after := range []buyer.StepName{"", buyer.StepMenu, buyer.StepSign} {
		t.Run("after "+string(after), func(t *testing.T) {
			w := newWorld(t)
			ctx, giveUp := context.WithCancel(t.Context())
			defer giveUp()
			lock := flock.New(filepath.Join(w.home, "journal.lock"))
			req := one("a")
			req.OnStep = func(s buyer.Step) {
				if s.Name == after {
					w.must(lock.Lock())
					time.AfterFunc(15*time.Second, func() { _ = lock.Close() }) // for a buyer that never gives up
					giveUp()
				}
			}
			req.OnStep(buyer.Step{})
			o, err := w.open(buyer.Config{}).Buy(ctx, req)
			if !strings.Contains(fmt.Sprint(err), "open the journal") {
				t.Errorf("%s (%s), error %v", o.Kind, o.Detail, err)
			}
			w.must(lock.Close())
			// Had the write that was given up been made, this would find it.
			if o := w.buy(buyer.Config{}, one("a"), buyer.Landed); o.Stored {
				t.Error("bytes were saved after their caller had left")
			}
			w.accounts(espresso, 0)
		})
	}
}
