package payment_test

import (
	"math/big"
	"time"

	"github.com/gagliardetto/solana-go"

	. "github.com/pinbuy/pinbuy/internal/payment" //nolint:revive // The tests read as the rules do.
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

const price, funds = 10, 100

var (
	key   = Key{ID: "a"}
	order = Order{Asked: Asked{Ask: "one tea", Network: pin.Devnet, Buyer: solana.PublicKey{1}, Mint: solana.PublicKey{2}}}
	tea   = pin.Pin{Network: pin.Devnet, Buyer: solana.PublicKey{1}, Mint: solana.PublicKey{2}, Product: "Tea", PriceRaw: price, Quantity: 1, BudgetRaw: price}
	noon  = time.Unix(1_800_000_000, 0)
)

// signedAt returns an attempt's bytes, checked at a slot with a balance. Heights equal slots.
func signedAt(attempt Attempt, slot, balance uint64) Signed {
	signature := solana.Signature{byte(attempt)}
	return Signed{
		Bytes: append(append([]byte{1}, signature[:]...), "message"...), Signature: signature,
		Baseline: Baseline{Slot: slot, LastValidHeight: slot + 150, Before: receipt.Read{Slot: slot, BuyerRaw: balance}},
	}
}

// after returns the state that events lead to, which must all be allowed.
func after(s State, events ...Event) State {
	for _, event := range events {
		var err error
		if s, err = Next(s, event); err != nil {
			panic(err)
		}
	}
	return s
}

func released() State {
	return after(State{}, Opened{1, key, order}, Pinned{1, tea}, Reserved{Attempt: 1}, Released{Attempt: 1, Signed: signedAt(1, 1000, funds)})
}

func paid(slot uint64, raw int64) receipt.Receipt {
	return receipt.Receipt{Slot: slot, BuyerDeltaRaw: big.NewInt(-raw), Reconciled: true, FeeLamports: 5000}
}

// silent is a node that has come to a slot and does not know the payment.
func silent(host Host, slot uint64) Testimony {
	return Testimony{
		Host: host, Genesis: pin.Devnet.Genesis(), Horizon: receipt.Horizon{Height: slot, Slot: slot},
		Sighting: &Sighting{Status: receipt.Status{NodeSlot: slot}},
	}
}

// saw is a node that has the payment in a final block; failure may be empty.
func saw(host Host, signed Signed, failure string) Testimony {
	t := Testimony{
		Host: host, Genesis: pin.Devnet.Genesis(),
		Sighting:    &Sighting{Status: receipt.Status{Seen: true, Final: true, Error: failure}, Signature: signed.Signature},
		Transaction: &receipt.Transaction{Bytes: signed.Bytes, Error: failure, FeeLamports: 5000, BlockTime: noon},
	}
	if failure == "" {
		t.Receipt = new(paid(signed.Slot+1, price))
	}
	return t
}

// lost is complete evidence that a payment has expired, by its balance alone.
func lost(s State) Evidence {
	return Evidence{Payment: s, Node: silent("node", 2000), Account: &Account{Slot: 2000, BalanceRaw: funds}}
}
