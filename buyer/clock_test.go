package buyer_test

import (
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/pin"
)

// The machine's clock stands still in this test, and so is days or a year wrong.
func TestTheDailyTotalRunsOnTheChainsTime(t *testing.T) {
	for name, skew := range map[string]time.Duration{"right": 0, "two days behind": 48 * time.Hour, "a year behind": 365 * 24 * time.Hour} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.configure("daily_raw = 2000000")
			w.must(w.AdvanceTime(skew))
			w.buy(buyer.Config{}, one("a"), buyer.Landed)
			w.must(w.AdvanceTime(23 * time.Hour))
			w.buy(buyer.Config{}, one("b"), buyer.Landed)
			w.refuse(buyer.Config{}, one("c"), "budget: asked at most 0, found 1000000")
			w.must(w.AdvanceTime(2 * time.Hour))
			w.must(w.Advance(1))
			if spending, err := w.open(buyer.Config{}).Spending(); err != nil || *spending[0].LeftRaw != espresso {
				t.Errorf("%+v, %v", spending, err)
			}
			w.buy(buyer.Config{}, one("c"), buyer.Landed)
			w.refuse(buyer.Config{}, one("d"), "budget: asked at most 0, found 1000000")
		})
	}
}

func TestASignerThatOutlastsTheBlockhashReleasesNothing(t *testing.T) {
	w := newWorld(t)
	slow := w.beforeSigning(func() { time.Sleep(1100 * time.Millisecond); w.must(w.Advance(200)) })
	if o := w.buy(buyer.Config{Signer: slow}, one("a"), buyer.Refused); o.Refusal.Field != pin.FieldBlockhash || !o.Signed || o.Sent {
		t.Errorf("%v, signed %v, sent %v", o.Refusal, o.Signed, o.Sent)
	}
	w.accounts(0, 0)
	w.buy(buyer.Config{}, one("a"), buyer.Landed)
}
