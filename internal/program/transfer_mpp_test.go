package program

import (
	"fmt"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/pin"
)

// With the compute limit alone, some 30 of these would repeat an earlier one.
func TestSponsoredChargesAtOnePriceDiffer(t *testing.T) {
	p := pin.Pin{Rail: pin.RailMPP, Buyer: solana.PublicKey{1}, Authority: solana.PublicKey{2}, Mint: USDC, PriceRaw: 1000}
	drawn := map[[2]uint64]bool{}
	for i := range 2000 {
		calls := chargeCalls(p, Invoice{FeePayer: solana.PublicKey{3}}, fmt.Sprint(i), 0, 0)
		limitCall, _ := calls[0].Data()
		priceCall, _ := calls[1].Data()
		limit, price := uint64(le.Uint32(limitCall[1:])), le.Uint64(priceCall[1:])
		if limit < 20_000 || limit > 200_000 || price == 0 || price > 10_000 || drawn[[2]uint64{limit, price}] {
			t.Fatalf("charge %d has %d units at %d", i, limit, price)
		}
		drawn[[2]uint64{limit, price}] = true
	}
}
