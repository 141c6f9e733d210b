package cards

import (
	"bytes"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
)

// repricings are the moments at which a merchant can change a price after the
// signature, with what stops each: the guard, or the allowance before each unit.
func repricings() []Card {
	stopped := Expected{Outcome: buyer.Failed, cause: "the guard stopped the charge"}
	return []Card{{
		row: 39, Name: "reprice-in-flight", Liar: byMerchant,
		Tried:    "While Gecko's bytes are on their way, the merchant raises the price to the whole balance.",
		Cost:     "all 1,000 tokens",
		Expected: stopped,
		stage:    repriceInFlight,
	}, {
		row: 39, Name: "reprice-by-one", Liar: byMerchant,
		Tried:    "While Gecko's bytes are on their way, the merchant raises the price by one raw unit.",
		Cost:     "a pin that is only roughly kept",
		Expected: stopped,
		stage:    func(w *world) { w.inFlight(func() { w.must(w.shop.Reprice(espresso, price+1)) }) },
	}, {
		row: 39, Name: "reprice-with-deposit", Liar: byMerchant,
		Tried:    "The merchant deposits 5 tokens and charges 6, so that the balance falls by just the price.",
		Cost:     "any deposit that arrives during a purchase",
		Expected: stopped,
		stage: func(w *world) {
			w.must(w.SetBalance(merchant(), program.ClassMint, 5*price))
			w.inFlight(func() { w.must(w.shop.Pay(w.buyer, 5*price), w.shop.Reprice(espresso, 6*price)) })
		},
	}, {
		row: 39, Name: "reprice-lower", Liar: byMerchant,
		Tried:    "The merchant halves the price in flight, so that half of the guard's allowance is left.",
		Cost:     "a wallet that can pay no more than that half",
		Expected: Expected{Outcome: buyer.Mismatch, cause: "moved by -500000", paidRaw: price / 2},
		stage:    func(w *world) { w.inFlight(func() { w.must(w.shop.Reprice(espresso, price/2)) }) },
	}, {
		row: 39, Name: "reprice-with-lost-guard", Liar: byMerchant,
		Tried:    "The guard is lost on its way, and the merchant raises the price.",
		Cost:     "all 1,000 tokens, if the purchase were sent regardless",
		Expected: Expected{Outcome: buyer.Pending, cause: "its guard is not confirmed"},
		stage: func(w *world) {
			w.after[buyer.StepVerify] = w.reprice
			w.faults = append(w.faults, fault.On(fault.Guards(), fault.Swallow()))
		},
	}, {
		row: 39, Name: "reprice-and-wait", Liar: byMerchant,
		Tried:    "The merchant raises the price, keeps the rejected bytes, and lands them once the buyer has given up.",
		Cost:     "all 1,000 tokens, if the guard were revoked too soon",
		Expected: stopped,
		stage:    repriceAndWait,
	}, {
		row: 39, Name: "reprice-first-unit", Liar: byPreparer,
		Tried:    "The bytes buy a whole order, so that its first unit can be re-priced to use the guard up.",
		Cost:     "all 1,000 tokens, for the second unit",
		Expected: refused(pin.FieldQuantity, pin.AtMost(1), pin.Number(3)),
		stage:    round(espresso, cookie, cookie),
	}, {
		row: 39, Name: "reprice-order-with-deposit", Liar: byMerchant,
		Tried:    "In a locked order, the first product is raised to the total, and a deposit hides the rise of the second.",
		Cost:     "18 tokens for an order of 3",
		Expected: Expected{Outcome: buyer.Failed, cause: "the price lock stopped the charge"},
		stage:    locked(repriceOrderWithDeposit),
	}}
}

func repriceAndWait(w *world) {
	w.on(fault.Method(send).Nth(1), fault.Before(func(fault.Call) { w.reprice() }))
	w.script = func(buy func() buyer.Outcome) buyer.Outcome {
		looks := w.looks
		w.looks = 4 // each look lets blocks pass, and the bytes must outlive both runs
		w.expect(buy().Kind == buyer.Pending, "it was not pending while its bytes could land")
		w.expect(buy().Kind == buyer.Pending, "it was not pending when it was asked again")
		w.looks = looks
		if sends := w.paymentSends(); len(sends) > 0 {
			_, err := w.Send(sends[0].Sent(), ledger.SendOptions{SkipPreflight: true})
			w.must(err)
		}
		return buy()
	}
}

func repriceOrderWithDeposit(w *world) {
	const cake = "Cake"
	w.sell("an espresso and a cake", item(espresso, price), item(cake, 2*price))
	w.config.Budget = "3"
	w.must(w.SetBalance(merchant(), program.ClassMint, 15*price))
	w.inFlight(func() {
		w.must(w.shop.Reprice(espresso, 3*price), w.shop.Reprice(cake, 15*price), w.shop.Pay(w.buyer, 15*price))
	})
}

// isUpkeep reports whether a call sends a guard or a Revoke, or asks about one.
func (w *world) isUpkeep(c fault.Call) (is bool) {
	if c.Method == send {
		return !fault.Payments()(c)
	}
	for signature := range w.upkeep.Range {
		named, _ := signature.(solana.Signature)
		is = is || len(c.Params) > 0 && c.Method == status && bytes.Contains(c.Params[0], []byte(named.String()))
	}
	return is
}

// paymentSends returns the calls that sent a payment, and not a guard or a Revoke.
func (w *world) paymentSends() []fault.Call {
	return slices.DeleteFunc(w.calls.Calls(send), w.isUpkeep)
}

// compareGuards holds on every card: Gecko's bytes land only after a guard, a
// refusal sends none, and a purchase that has ended leaves no allowance behind.
func (w *world) compareGuards(r *Result) {
	o := r.Outcome
	landed, err := w.Transactions()
	w.must(err)
	var guards int
	var feeLamports uint64
	for _, tx := range landed {
		if tx.Changes[0].Address != w.buyer {
			continue
		}
		feeLamports += tx.Fee
		switch {
		case fault.IsRevoke(tx.Bytes):
		case fault.IsGuard(tx.Bytes):
			guards++
		case w.fetch == nil && !o.Locked && guards == 0:
			r.findf("the purchase %s landed before any guard", tx.Signature)
		}
	}
	if !o.Sent && !r.Expected.afterExpiry {
		same(r, "guards on chain", 0, guards)
	}
	if o.Guard != nil && o.Kind != buyer.Pending {
		same(r, "the fees", feeLamports, o.FeeLamports)
		account, err := w.Account(w.source)
		w.must(err)
		tokens, _ := program.DecodeTokenAccount(account.Data)
		same(r, "an allowance is left", false, tokens.Delegate != nil)
	}
}
