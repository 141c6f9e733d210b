package store_test

import (
	"errors"
	"testing"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
)

const price = 1_000_000

// tokens returns the buyer's token account as the chain has it.
func (w *world) tokens() program.TokenAccount {
	w.t.Helper()
	account, err := w.Account(program.ATA(w.BuyerKey().PublicKey(), program.ClassMint))
	check(w.t, err)
	tokens, _ := program.DecodeTokenAccount(account.Data)
	return tokens
}

// wantLeft demands a balance, and that no allowance stands on it.
func (w *world) wantLeft(balanceRaw uint64) {
	w.t.Helper()
	if tokens := w.tokens(); tokens.Amount != balanceRaw || tokens.Delegate != nil {
		w.t.Fatalf("the buyer holds %d, want %d; the delegate is %v", tokens.Amount, balanceRaw, tokens.Delegate)
	}
}

// inFlight makes a move after the first payment has passed its preflight, and before it lands.
func (w *world) inFlight(move func() error) fault.NodeFault {
	before := fault.Before(func(fault.Call) {
		if err := move(); err != nil {
			w.t.Error(err)
		}
	})
	return fault.On(fault.Payments().Nth(1), before, w.pastPreflight())
}

func TestAMerchantWhoRepricesInFlightGetsNothing(t *testing.T) {
	for name, newPrice := range map[string]uint64{"one raw more": price + 1, "the whole balance": sandbox.StartTokenRaw} {
		t.Run(name, func(t *testing.T) {
			withEachPreparer(t, sandbox.Profile{}, func(_ *testing.T, w *world) {
				m := w.merchant()
				w.node(w.inFlight(func() error { return m.Reprice("Espresso", newPrice) }))
				o := w.buy(buyer.Request{})
				w.wantLeft(sandbox.StartTokenRaw)
				w.want(o, buyer.Failed, "not 1000000", "kept the tokens")
			})
		})
	}
}

// The first product uses up an allowance for the total, and the deposit keeps the balance above the floor.
func TestADepositInFlightDoesNotPayForARepricedOrder(t *testing.T) {
	w := newWorld(t, sandbox.Profile{})
	m := w.merchant()
	check(t, errors.Join(m.List("Cake", 2*price), w.SetBalance(m.Key.PublicKey(), program.ClassMint, 15*price)))
	w.config.PrepareWith, w.config.Budget = buyer.BuildLocal, "3"
	w.node(w.inFlight(func() error {
		return errors.Join(m.Reprice("Espresso", 3*price), m.Reprice("Cake", 15*price), m.Pay(w.BuyerKey().PublicKey(), 15*price))
	}))
	o := w.buy(buyer.Request{Ask: "one espresso and one cake"})
	w.wantLeft(sandbox.StartTokenRaw + 15*price)
	w.want(o, buyer.Failed, "kept the tokens")
}
