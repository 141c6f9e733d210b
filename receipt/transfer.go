package receipt

import (
	"fmt"
	"math/big"

	"github.com/pinbuy/pinbuy/pin"
)

// describeTransfer completes the receipt of a payment that no store program
// records. What a seller spent on the fee is no cost of the buyer's.
func (r *Receipt) describeTransfer(p pin.Pin, tx Transaction, sponsored bool) {
	r.Rail, r.Payee, r.Terms, r.TokenProgram, r.Splits = p.Rail, p.Authority, p.Terms, p.TokenProgram, p.Splits
	if sponsored {
		r.FeeLamports, r.RentLamports = 0, 0
	}
	// The chain records balances, so legs to one wallet are compared as their sum.
	for _, payee := range p.Payees()[1:] {
		pinned, moved := new(big.Int).SetUint64(p.ShareRaw(payee)), tx.Tokens[p.TokenAccount(payee)].delta()
		if moved.Cmp(pinned) != 0 {
			r.Findings = append(r.Findings,
				fmt.Sprintf("the balance of %s moved by %+d, not the pinned %+d", payee, moved, pinned))
		}
	}
}

// Legs returns each transfer that paid for a URL or a link, as pin.Pin.Legs does.
func (r Receipt) Legs() []pin.Split {
	return pin.Pin{Authority: r.Payee, PriceRaw: r.PriceRaw, Splits: r.Splits}.Legs()
}
