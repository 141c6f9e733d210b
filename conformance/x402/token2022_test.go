//go:build conformance

package x402

import (
	"testing"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/testkit/official"
)

func TestTheFacilitatorTakesToken2022(t *testing.T) {
	m := official.Open(t, ".")
	m.UsePYUSD(t)
	if earned := m.Earns(t, func() { m.Expect(t, m.Buyer(t), m.URL+"/plain", buyer.Landed) }); earned != price {
		t.Errorf("the payee got %d", earned)
	}
}
