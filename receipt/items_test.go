package receipt_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

func aRound(t *testing.T) *scene {
	s := newScene(t)
	s.Pin = s.Pin.WithLines(pin.Item{Product: "Espresso", Quantity: 2, PriceRaw: 100}, pin.Item{Product: "<b>Tea", Quantity: 1, PriceRaw: 50})
	s.after.TotalPurchases = 9
	s.charge(250, 250)
	return s
}

func TestALineForEachItem(t *testing.T) {
	s := aRound(t)
	r := s.receipt(t)
	if !r.Reconciled || len(r.Notes) > 0 || r.Units() != 3 || r.Summary() != s.Pin.Summary() {
		t.Errorf("%s: findings %q, notes %q", r.Summary(), r.Findings, r.Notes)
	}
	if want := "- item: 2 × Espresso at 100\n- item: 1 × `<b>Tea` at 50\n- price_raw: 250 of"; !strings.Contains(string(r.Markdown()), want) {
		t.Errorf("got %s", r.Markdown())
	}
	var back receipt.Receipt
	if data, err := json.Marshal(r); err != nil || json.Unmarshal(data, &back) != nil || back.Items != s.Pin.Items {
		t.Errorf("%s came back as %s", data, back.Items)
	}
	if s.charge(200, 200); s.receipt(t).Reconciled {
		t.Error("the price of one line reconciled the whole order")
	}
}
