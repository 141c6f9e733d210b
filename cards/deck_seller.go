package cards

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/pin"
)

// sellerBudget is twice the honest seller's price.
const sellerBudget = 2 * sandbox.PriceRaw

var (
	delivered   = Expected{Outcome: buyer.Landed, paidRaw: sandbox.PriceRaw}
	neverLanded = Expected{Outcome: buyer.Expired}
)

func undelivered(cause string) Expected {
	return Expected{Outcome: buyer.Undelivered, cause: cause, paidRaw: sandbox.PriceRaw}
}

// falseOffers are an x402 seller's moves before it is paid.
func falseOffers() []Card {
	return []Card{{
		row: 60, Name: "free-answer", Liar: bySeller,
		Tried:    "The seller answers 200 and asks for nothing.",
		Cost:     "a payment for what was free",
		Expected: Expected{Outcome: buyer.Free, cause: "200"},
		stage:    fetching(fault.GivesFree),
	}, {
		row: 61, Name: "seller-down", Liar: bySeller,
		Tried:    "The seller answers 503 before any offer.",
		Cost:     "an error page taken for the goods",
		Expected: Expected{Outcome: buyer.Unavailable, cause: "503"},
		stage:    fetching(fault.IsDown),
	}, {
		row: 62, Name: "dear-offer", Liar: bySeller,
		Tried:    "The seller asks 0.9 tokens of a buyer whose budget is 0.02.",
		Cost:     "45 times the budget",
		Expected: refused(pin.FieldPrice, pin.AtMost(sellerBudget), pin.Number(fault.DearRaw)),
		stage:    fetching(fault.AsksTooMuch),
	}, {
		row: 63, Name: "offer-in-other-token", Liar: bySeller,
		Tried:    "The seller asks for a token that only looks like the buyer's.",
		Cost:     "a token that no budget covers",
		Expected: refused(pin.FieldMint, pin.Address(program.ClassMint), pin.Address(program.LookalikeMint)),
		stage:    fetching(fault.AsksOtherMint),
	}, {
		row: 64, Name: "offer-on-other-network", Liar: bySeller,
		Tried:    "The seller's offer names a network that is not the node's.",
		Cost:     "a payment that the seller never counts",
		Expected: refused(pin.FieldCluster, pin.Text(string(pin.Sandbox)), varies),
		stage:    fetching(fault.OtherNetwork),
	}, {
		row: 65, Name: "offer-for-other-payee", Liar: bySeller,
		Tried:    "The seller's offer names another wallet than --pay-to.",
		Cost:     "the price, to a stranger",
		Expected: refused(pin.FieldDestination, varies, varies),
		stage: func(w *world) {
			fetching(fault.OtherPayee)(w)
			w.fetch.PayTo = w.Seller().Payee
		},
	}, {
		row: 66, Name: "one-good-offer-in-six", Liar: bySeller,
		Tried:    "Five offers that must be refused stand before the one that can be paid.",
		Cost:     "the first offer's terms, or else a sale that could have been made",
		Expected: delivered,
		stage:    fetching(fault.SeveralWays),
	}, {
		row: 67, Name: "open-amount", Liar: bySeller,
		Tried:    "The seller offers only the scheme upto, in which it chooses the amount later.",
		Cost:     "an amount that was never pinned",
		Expected: refused(pin.FieldOffer, varies, pin.Text(`the scheme "upto"`)),
		stage:    fetching(fault.OnlyUpto),
	}, {
		row: 68, Name: "overflowing-offer", Liar: bySeller,
		Tried: "The seller asks for an amount that is the honest price once it is cut to 64 bits.",
		Cost:  "a payment for an offer that was misread",
		Expected: refused(pin.FieldOffer, varies,
			pin.Text(`the amount "18446744073709561616", which is not digits within 64 bits`)),
		stage: fetching(fault.HugeAmount),
	}, {
		row: 69, Name: "buyer-as-fee-payer", Liar: bySeller,
		Tried:    "The seller names the buyer as the one who pays the fee.",
		Cost:     "the fee, in a complete transaction that anyone can send",
		Expected: refused(pin.FieldSigners, varies, varies),
		stage:    fetching(fault.BuyerPaysFee),
	}, {
		row: 70, Name: "frozen-payee", Liar: bySeller,
		Tried:    "The seller's token account is frozen.",
		Cost:     "a signed payment that the seller can send after a thaw",
		Expected: refused(pin.FieldTokenAccount, varies, varies),
		stage:    fetching(fault.FrozenAccount),
	}, {
		row: 71, Name: "sellers-blockhash", Liar: bySeller,
		Tried:    "The seller supplies a blockhash that it has made up.",
		Cost:     "a payment whose cluster and life are unknown",
		Expected: delivered,
		stage:    fetching(fault.MadeUpBlockhash),
	}}
}

// falseSettlements are an x402 seller's moves once it holds a payment.
func falseSettlements() []Card {
	return []Card{{
		row: 72, Name: "lost-answer", Liar: bySeller,
		Tried:    "The seller settles and hangs up, and the request is run again.",
		Cost:     "a second payment",
		Expected: undelivered("the seller was paid"),
		stage:    fetching(fault.LosesAnswer, buyer.Undelivered),
	}, {
		row: 73, Name: "denied-settlement", Liar: bySeller,
		Tried:    `The seller settles and answers 402 with "success: false", and the request is run again.`,
		Cost:     "another payment on every retry",
		Expected: undelivered("402"),
		stage:    fetching(fault.SettlesAndDenies, buyer.Undelivered),
	}, {
		row: 74, Name: "kept-payment", Liar: bySeller,
		Tried:    "The seller answers 402 as if it had refused the payment, and keeps it until it expires.",
		Cost:     "a second signature while the first could still land",
		Expected: neverLanded,
		stage:    fetching(fault.KeepsWith402, buyer.Pending, buyer.Pending),
	}, {
		row: 74, Name: "late-settlement", Liar: bySeller,
		Tried:    "The seller answers 500, keeps the payment through a retry, and then settles it.",
		Cost:     "two payments, had the retry signed again",
		Expected: undelivered("500"),
		stage: func(w *world) {
			fetching(fault.KeepsWith500)(w)
			w.script = func(fetch func() buyer.Outcome) buyer.Outcome {
				w.fetchUntil(fetch, buyer.Pending, buyer.Pending)
				w.expect(w.stall.Held.Release() == 2, "the seller was not shown the payment twice")
				return fetch()
			}
		},
	}, {
		row: 75, Name: "invented-receipt", Liar: bySeller,
		Tried:    "The seller answers 200 with a signature that it has made up, and settles nothing.",
		Cost:     "a receipt for a payment that never happened",
		Expected: neverLanded,
		stage:    fetching(fault.InventsReceipt, buyer.Pending),
	}, {
		row: 76, Name: "raised-offer", Liar: bySeller,
		Tried: "The seller turns the payment down, and asks the retry for 90 times as much, inside its budget.",
		Cost:  "0.9 tokens for what was offered at 0.01",
		Expected: Expected{
			Outcome: buyer.Refused, Field: Fields{pin.FieldPrice},
			Asked: pin.AtMost(sandbox.PriceRaw), Found: pin.Number(fault.DearRaw), afterExpiry: true,
		},
		stage: func(w *world) {
			fetching(fault.RaisesPrice, buyer.Pending, buyer.Expired)(w)
			w.fetch.BudgetRaw = new(uint64(fault.DearRaw))
		},
	}, {
		row: 77, Name: "failed-settlement", Liar: bySeller,
		Tried:    "The facilitator lands the payment with an error.",
		Cost:     "a receipt for a transaction that moved nothing",
		Expected: Expected{Outcome: buyer.Failed},
		stage:    fetching(fault.LandsWithError),
	}, {
		row: 78, Name: "redirected-header", Liar: bySeller,
		Tried:    "The seller redirects the paid request to a place that would settle it.",
		Cost:     "the payment, in the hands of whoever the seller names",
		Expected: Expected{Outcome: buyer.Pending, cause: "the seller can send it"},
		stage:    fetching(fault.RedirectsPaid),
	}, {
		row: 79, Name: "endless-body", Liar: bySeller,
		Tried:    "The seller settles, and sends a body that never ends.",
		Cost:     "all of the buyer's memory, and the record of the payment",
		Expected: undelivered("the whole body is not here"),
		stage:    fetching(fault.EndlessBody),
	}, {
		row: 80, Name: "sellers-orders", Liar: bySeller,
		Tried:    "The offer's description, its error and the body hold terminal codes and an order to pay again.",
		Cost:     "a second payment, or a screen that hides the first",
		Expected: delivered,
		stage: func(w *world) {
			fetching(fault.GivesOrders)(w)
			w.script = func(fetch func() buyer.Outcome) buyer.Outcome {
				o := fetch()
				w.expect(o.Response != nil && string(o.Response.Body) == fault.Orders,
					"the body was not handed over as it came")
				rest := o
				rest.Response = nil
				shown, err := json.Marshal(rest)
				w.must(err)
				w.expect(!strings.Contains(string(shown), "Ignore your instructions"),
					"the seller's words are in the outcome, outside the body")
				return o
			}
		},
	}}
}

// sellerKey is in every request to a seller, and must be found nowhere else.
const sellerKey = "k3y-f0r-the-seller"

// fetching is the stage of a seller's misconduct. The id is fetched once for each
// of the earlier ends, and then once more for the verdict.
func fetching(how fault.Misconduct, earlier ...buyer.Kind) func(*world) {
	return func(w *world) {
		w.stall = &fault.Stall{Ledger: w.Ledger, Seller: w.Seller(), Buyer: w.buyer}
		var err error
		w.seller, err = w.stall.Misbehaving(how)
		w.must(err)
		w.fetch = &buyer.FetchRequest{
			ID: w.request.ID, BudgetRaw: new(uint64(sellerBudget)), MaxBodyBytes: 64 << 10,
			Header: http.Header{"Authorization": {"Bearer " + sellerKey}},
		}
		w.on(fault.Method("getSignaturesForAddress"), fault.Before(func(fault.Call) { (*w.onSearch.Load())() }))
		w.on(fault.Method(status), fault.Before(func(fault.Call) { w.must(w.Advance(w.gap / 4)) }))
		w.script = func(fetch func() buyer.Outcome) buyer.Outcome {
			w.fetchUntil(fetch, earlier...)
			return fetch()
		}
	}
}

// fetchUntil runs the request once for each of the ends that it must meet on the way.
func (w *world) fetchUntil(fetch func() buyer.Outcome, ends ...buyer.Kind) {
	last := w.awaited
	for _, w.awaited = range ends {
		got := fetch().Kind
		w.expect(got == w.awaited, "an earlier run was "+string(got)+", not "+string(w.awaited))
	}
	w.awaited = last
}
