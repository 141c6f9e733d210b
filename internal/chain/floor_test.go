package chain_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/testkit"
)

func TestAnAbsurdSlotIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := inMemory(fault.On(fault.Method("getEpochInfo").Nth(1), fault.Set("absoluteSlot", "99999999999")))
		must(0, horizon(t.Context(), c))
		time.Sleep(100 * time.Second)
		if read(t.Context(), c) == nil {
			t.Error("the floor fell while a blockhash could still be live")
		}
		time.Sleep(21 * time.Second)
		for method, op := range reads {
			if err := op(t.Context(), c); err != nil {
				t.Errorf("%s: %v", method, err)
			}
		}
	})
}

func TestACallersOwnFloorNeverFalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := inMemory()
		for range 2 {
			if _, err := c.Read(t.Context(), espresso, 1001); !strings.Contains(fmt.Sprint(err), "slot 1001 or later") {
				t.Errorf("got %v", err)
			}
			time.Sleep(time.Hour)
		}
	})
}

func TestFactsWithAnAbsurdSlotAreNoFacts(t *testing.T) {
	for _, method := range []string{"getMultipleAccounts", "getLatestBlockhash", "isBlockhashValid"} {
		synctest.Test(t, func(t *testing.T) {
			c := inMemory(testkit.Delay(time.Second), fault.On(fault.Method(method), fault.Set("context.slot", "99999999999")))
			if err := facts(t.Context(), c); !strings.Contains(fmt.Sprint(err), "both slot 1000 and slot 99999999999") {
				t.Errorf("%s: %v", method, err)
			}
		})
	}
}

func TestANodeTenSlotsBehindIsWaitedFor(t *testing.T) {
	for _, behind := range []fault.NodeFault{testkit.NotReached(), testkit.OldSlot(10)} {
		synctest.Test(t, func(t *testing.T) {
			caughtUp := time.Now().Add(10 * 400 * time.Millisecond)
			c := inMemory(fault.On(fault.Method().While(testkit.From(2)).While(func() bool { return time.Now().Before(caughtUp) }), behind))
			for range 2 {
				if err := read(t.Context(), c); err != nil {
					t.Error(err)
				}
			}
		})
	}
}
