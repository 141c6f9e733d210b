package buyer_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

func TestDailyTotalHoldsUnderConcurrentCallers(t *testing.T) {
	for name, builders := range map[string][]buyer.Builder{
		"gecko": {buyer.BuildGecko}, "local": {buyer.BuildLocal}, "both": {buyer.BuildGecko, buyer.BuildLocal},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.configure("daily_raw = 5000000")
			var (
				callers sync.WaitGroup
				landed  atomic.Int32
			)
			for i := range 12 {
				b := w.open(buyer.Config{PrepareWith: builders[i%len(builders)]})
				callers.Go(func() {
					switch o, err := b.Buy(t.Context(), one(fmt.Sprint(i))); {
					case o.Kind == buyer.Landed:
						landed.Add(1)
					case o.Refusal == nil || o.Refusal.Field != pin.FieldBudget:
						t.Errorf("%s: %v %s %v", o.Kind, o.Refusal, o.Detail, err)
					}
				})
			}
			callers.Wait()
			if w.accounts(5*espresso, 0); landed.Load() != 5 {
				t.Errorf("%d landed", landed.Load())
			}
		})
	}
}

func TestAReservationHoldsUntilExpiryIsProved(t *testing.T) {
	w := newWorld(t)
	w.configure("daily_raw = 1500000")
	w.strand(buyer.Config{}, one("a"))
	w.must(w.Advance(190))
	w.refuse(buyer.Config{}, one("b"), "budget: asked at most 500000, found 1000000")
	w.refuse(buyer.Config{}, buyer.Request{Ask: "one espresso", DryRun: true}, "budget: asked at most 500000, found 1000000")
	w.resume(buyer.Config{}, buyer.Expired)
	w.buy(buyer.Config{}, one("b"), buyer.Landed)
}

func TestAMismatchCountsWhatMoved(t *testing.T) {
	w := newWorld(t)
	node := w.node(fault.On(fault.Payments(), fault.Before(func(fault.Call) { w.reprice(espresso / 4) })))
	w.buy(buyer.Config{Chain: node}, one("a"), buyer.Mismatch)
	w.buy(buyer.Config{}, one("a"), buyer.Mismatch) // it paid, so it is never tried again
	w.accounts(espresso/4, 0)
}

func TestALockedPurchaseSettlesAnOrphanFirst(t *testing.T) {
	w := newWorld(t)
	w.strand(buyer.Config{}, one("a"))
	o := w.buy(buyer.Config{PrepareWith: buyer.BuildLocal}, buyer.Request{Ask: "two espressos"}, buyer.Landed)
	if made := o.Receipt; made.BuyerDeltaRaw.Int64() != -2*espresso || made.TotalPurchasesBefore != 1 || made.TotalPurchasesAfter != 3 {
		t.Errorf("%+v", made)
	}
	w.accounts(3*espresso, 0)
}

func TestAllowedStores(t *testing.T) {
	w := newWorld(t)
	w.configure("[[allow]]\nstore = 'other'")
	w.refuse(buyer.Config{}, one(""), `store: asked "dev3pack-cafe", found ["other"]`)
	w.configure(fmt.Sprintf("[[allow]]\nstore = 'dev3pack-cafe'\nauthority = '%s'", program.USDC))
	w.refuse(buyer.Config{}, one(""), fmt.Sprintf("destination: asked %s, found %s", program.USDC, program.ClassAuthority))
	w.configure(fmt.Sprintf("[[allow]]\nstore = 'dev3pack-cafe'\nauthority = '%s'", program.ClassAuthority))
	w.buy(buyer.Config{}, one(""), buyer.Landed)
}

func TestARequestOnlyLowersTheCap(t *testing.T) {
	w := newWorld(t)
	w.configure(fmt.Sprintf("[[agent]]\nname = 'ada'\nkeyid = 'solana:devnet:%s'\nbudget_raw = 1200000\ndaily_raw = 1000000", program.ClassAuthority))
	w.refuse(buyer.Config{}, buyer.Request{Ask: "one tip", BudgetRaw: new(uint64(9e6))}, "price_raw: asked at most 2000000, found 3000000")
	w.refuse(buyer.Config{Budget: "9"}, buyer.Request{Ask: "one tip", BudgetRaw: new(uint64(0))}, "price_raw: asked at most 0, found 3000000")
	w.refuse(buyer.Config{Budget: "9"}, buyer.Request{Ask: "beans", Agent: "ada"}, "price_raw: asked at most 1200000, found 1500000")
	w.buy(buyer.Config{Budget: "3"}, buyer.Request{Ask: "one tip"}, buyer.Landed)
	w.buy(buyer.Config{}, buyer.Request{Ask: "one espresso", Agent: "ada"}, buyer.Landed)
	w.refuse(buyer.Config{}, buyer.Request{Ask: "one espresso", Agent: "ada"}, "budget: asked at most 0, found 1000000")
	w.accounts(4*espresso, 0)
}

func TestMainnetCaps(t *testing.T) {
	w := worldOn(t, pin.Mainnet)
	store := program.ClassStore()
	store.Products[0].Price, store.Products[0].Mint, store.Products[3].Mint = 200_000, program.USDC, program.USDC
	w.must(w.SetStore(store))
	w.must(w.SetBalance(w.BuyerKey().PublicKey(), program.USDC, 50*espresso))
	w.configure("budget_raw = 9000000\ndaily_raw = 9000000") // meant for the other networks

	o := w.refuse(buyer.Config{Budget: "100"}, buyer.Request{Ask: "tip up to 100"}, "price_raw: asked at most 300000, found 3000000")
	if !strings.Contains(o.Refusal.Remedy, "under [mainnet]") {
		t.Errorf("the remedy is not the only one that works: %s", o.Refusal.Remedy)
	}
	o = w.buy(buyer.Config{}, one(""), buyer.Landed)
	if o.Pin.Mint != program.USDC || o.Guard.AllowanceRaw != 200_000 {
		t.Errorf("paid in %s under the guard %+v", o.Pin.Mint, o.Guard)
	}
	w.refuse(buyer.Config{}, one(""), "budget: asked at most 100000, found 200000")

	w.configure("[mainnet]\nbudget_raw = 3000000\ndaily_raw = 3200000")
	o = w.buy(buyer.Config{PrepareWith: buyer.BuildLocal}, buyer.Request{Ask: "one tip"}, buyer.Landed)
	if strings.Contains(strings.Join(o.Warnings, "\n"), "no price lock") {
		t.Errorf("a locked purchase warns: %q", o.Warnings)
	}
}
