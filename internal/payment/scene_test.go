package payment_test

import (
	"crypto/ed25519"
	"math/big"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

const price, funds = 10, 100

var (
	key    = payment.Key{ID: "a"}
	secret = solana.PrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	order  = payment.Order{Asked: payment.Asked{Ask: "one tea", Network: tea.Network, Buyer: tea.Buyer, Mint: tea.Mint}}
	tea    = pin.Pin{
		Network: pin.Devnet, Buyer: secret.PublicKey(), Mint: solana.PublicKey{2},
		Product: "Tea", PriceRaw: price, Quantity: 1, BudgetRaw: price,
		Store: "cafe", StoreAddress: program.StoreAddress("cafe"),
		Authority: solana.PublicKey{3}, Destination: program.ATA(solana.PublicKey{3}, solana.PublicKey{2}),
	}
	noon = time.Unix(1_800_000_000, 0)
)

// signedAt returns an attempt's bytes, checked at a slot with a balance. Heights equal slots.
func signedAt(attempt payment.Attempt, slot, balance uint64) payment.Signed {
	signature := solana.Signature{byte(attempt)}
	return payment.Signed{
		Bytes: append(append([]byte{1}, signature[:]...), "message"...), Signature: signature,
		Baseline: payment.Baseline{Slot: slot, LastValidHeight: slot + 150, Before: receipt.Read{Slot: slot, BuyerRaw: balance}},
	}
}

// after returns the state that events lead to, which must all be allowed.
func after(s payment.State, events ...payment.Event) payment.State {
	for _, event := range events {
		var err error
		if s, err = payment.Next(s, event); err != nil {
			panic(err)
		}
	}
	return s
}

func released() payment.State {
	return after(payment.State{}, payment.Opened{1, key, order}, payment.Pinned{1, tea}, payment.Reserved{Attempt: 1}, payment.Released{Attempt: 1, Signed: signedAt(1, 1000, funds)})
}

func paid(slot uint64, raw int64) receipt.Receipt {
	return receipt.Receipt{Slot: slot, BuyerDeltaRaw: big.NewInt(-raw), Reconciled: true, FeeLamports: 5000}
}

var source = tea.Source()

// lineOf returns a line of the paying account's statement, with its record.
func lineOf(signature solana.Signature, slot, before, after uint64) payment.Line {
	return payment.Line{Mention: receipt.Mention{Signature: signature, Slot: slot}, Record: &receipt.Transaction{
		Bytes: append([]byte{1}, signature[:]...), Slot: slot, BlockTime: noon,
		Tokens: map[solana.PublicKey]receipt.Change{source: {Before: before, After: after}},
	}}
}

func funding() payment.Line { return lineOf(solana.Signature{99, 99}, 1, 0, funds) }

// silent is a node that has come to a slot, and knows of nothing since the account was funded.
func silent(host payment.Host, slot uint64) payment.NodeReport {
	return payment.NodeReport{
		Host: host, Genesis: pin.Devnet.Genesis(), Horizon: receipt.Horizon{Height: slot, Slot: slot},
		Lookup:    &payment.Lookup{Status: receipt.Status{NodeSlot: slot}},
		Statement: &payment.Statement{Lines: []payment.Line{funding()}, After: receipt.Read{Slot: slot, BuyerRaw: funds}},
	}
}

// saw is a node that has the payment in a final block; failure may be empty.
func saw(host payment.Host, signed payment.Signed, failure string) payment.NodeReport {
	t := payment.NodeReport{
		Host: host, Genesis: pin.Devnet.Genesis(),
		Lookup:      &payment.Lookup{Status: receipt.Status{Seen: true, Final: true, Error: failure}, Signature: signed.Signature},
		Transaction: &receipt.Transaction{Bytes: signed.Bytes, Error: failure, FeeLamports: 5000, BlockTime: noon},
	}
	if failure == "" {
		t.Receipt = new(paid(signed.Slot+1, price))
	}
	return t
}

// lost is complete evidence that a payment has expired.
func lost(s payment.State) payment.Evidence {
	return payment.Evidence{Payment: s, Node: silent("node", 2000)}
}
