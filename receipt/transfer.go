package receipt

import "github.com/pinbuy/pinbuy/pin"

// describeTransfer completes the receipt of a payment that no store program
// records. What a seller's facilitator spent is no cost of the buyer's.
func (r *Receipt) describeTransfer(p pin.Pin) {
	r.Rail, r.Payee, r.Terms = p.Rail, p.Authority, p.Terms
	if p.Rail == pin.RailX402 {
		r.FeeLamports, r.RentLamports = 0, 0
	}
}
