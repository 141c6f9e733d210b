package buyer_test

import (
	"context"
	"testing"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/pin"
)

func TestATwinInGeckosSimulationIsWaitedOut(t *testing.T) {
	w := newWorld(t)
	declined := false
	w.buy(buyer.Config{Preparer: preparerFunc(func(ctx context.Context, p pin.Pin) ([]byte, error) {
		if declined {
			return w.honest(ctx, p)
		}
		declined = true
		return nil, &pin.Refusal{Field: "gecko:receipt-failed", Note: "This transaction has already been processed"}
	})}, one("a"), buyer.Landed)
	w.accounts(espresso, 0)
}
