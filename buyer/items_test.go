package buyer_test

import (
	"testing"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/pin"
)

func TestARoundPaysOnceForItsID(t *testing.T) {
	const total = 2*espresso + 1_500_000
	w := newWorld(t)
	local := buyer.Config{PrepareWith: buyer.BuildLocal, Budget: "5"}
	espressos, beans := pin.Item{Product: "Espresso", Quantity: 2}, pin.Item{Product: "Beans", Quantity: 1}
	round := func(items ...pin.Item) buyer.Request { return buyer.Request{ID: "round", Items: pin.ItemsOf(items...)} }

	w.refuse(buyer.Config{Budget: "5"}, buyer.Request{Ask: "two espressos and a bag of beans"}, "quantity: asked 3, found 1")
	first := w.buy(local, round(espressos, beans), buyer.Landed)
	if made := first.Receipt; made.PaidRaw() != total || made.Summary() != `2 × "Espresso", 1 × "Beans"` || made.TotalPurchasesAfter-made.TotalPurchasesBefore != 3 {
		t.Errorf("got %+v", made)
	}
	if again := w.buy(local, round(beans, espressos), buyer.Landed); !again.Stored {
		t.Error("the same items in another order were paid for again")
	}
	for _, other := range []buyer.Request{
		round(espressos), round(espressos, pin.Item{Product: "BEANS", Quantity: 1}), {ID: "round", Ask: first.Ask},
	} {
		if o := w.buy(local, other, buyer.Refused); o.Refusal.Field != pin.FieldRequest {
			t.Errorf("%s%s under the same id: %v", other.Ask, other.Items, o.Refusal)
		}
	}
	if _, err := w.open(local).Buy(t.Context(), buyer.Request{Ask: "one tip", Items: pin.ItemsOf(beans)}); err == nil {
		t.Error("words and items together were accepted")
	}
	w.accounts(total, 0)
}
