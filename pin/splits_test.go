package pin_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/pin"
)

func TestLegsAddUpToThePrice(t *testing.T) {
	p, partner := sample, solana.PublicKey{9}
	p.PriceRaw, p.Splits = 1000, pin.Splits{{Payee: p.Authority, AmountRaw: 250, Memo: "fee"}, {Payee: partner, AmountRaw: 1}}
	if legs := p.Legs(); len(legs) != 3 || legs[0] != (pin.Split{Payee: p.Authority, AmountRaw: 749}) || legs[1] != p.Splits[0] {
		t.Errorf("legs %v", legs)
	}
	if p.ShareRaw(p.Authority) != 999 || p.ShareRaw(partner) != 1 || !slices.Equal(p.Payees(), []solana.PublicKey{p.Authority, partner}) {
		t.Errorf("shares of %v", p.Payees())
	}
	if back, encoded := roundTrip(t, p); back != p || !strings.Contains(encoded, `"splits":[{"payee":"`) {
		t.Error(encoded)
	}
	p.Splits[1].AmountRaw = math.MaxUint64
	if left := p.Legs()[0].AmountRaw; left != 0 {
		t.Errorf("splits beyond the price leave %d", left)
	}
	if json.Unmarshal([]byte("["+strings.Repeat("{},", pin.MaxSplits)+"{}]"), new(pin.Splits)) == nil {
		t.Error("a ninth split was dropped in silence")
	}
}
