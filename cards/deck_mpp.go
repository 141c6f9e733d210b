package cards

import (
	"net/http"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/pin"
)

// The request of every card holds a key in Authorization, so an MPP seller has its
// credential sent in the other header.
const mppPath = "/mpp/header"

// falseChallenges are the moves of a seller that speaks MPP.
func falseChallenges() []Card {
	return []Card{{
		row: 81, Name: "split-to-stranger", Liar: bySeller,
		Tried:    "An MPP seller names the expected payee, and splits nine tenths of the price off to another wallet.",
		Cost:     "most of the price, to a stranger",
		Expected: refused(pin.FieldDestination, varies, pin.Address(sandbox.Partner())),
		stage: func(w *world) {
			w.must(w.OpenTokenAccounts(w.Seller().Mint, sandbox.Partner()))
			w.charging(fault.Charging(w.Seller(), fault.Splitting(sandbox.Partner(), 9_000)))
			w.fetch.PayTo = w.Seller().Payee
		},
	}, {
		row: 82, Name: "splits-beyond-price", Liar: bySeller,
		Tried:    "An MPP seller's split is 90 times the price that it is a part of.",
		Cost:     "0.9 tokens under a price of 0.01",
		Expected: refused(pin.FieldOffer, varies, pin.Text("splits that leave nothing of the amount 10000")),
		stage: func(w *world) {
			w.charging(fault.Charging(w.Seller(), fault.Splitting(w.Seller().Payee, fault.DearRaw)))
		},
	}, {
		row: 83, Name: "splits-to-itself", Liar: bySeller,
		Tried:    "An MPP seller splits its price into three transfers to its own account, as real gateways do.",
		Cost:     "a sale that could have been made, or a receipt that counts one transfer of three",
		Expected: delivered,
		stage: func(w *world) {
			w.charging(fault.Charging(w.Seller(), func(challenge *sandbox.Challenge, c *sandbox.Charge) {
				fault.Splitting(w.Seller().Payee, 250)(challenge, c)
				fault.Splitting(w.Seller().Payee, 1)(challenge, c)
			}))
		},
	}, {
		row: 84, Name: "rent-for-a-split", Liar: bySeller,
		Tried:    "An MPP seller has the buyer open a token account for a split, at the buyer's own cost.",
		Cost:     "the account's rent at every call, which its owner closes and keeps",
		Expected: refused(pin.FieldTokenAccount, varies, varies),
		stage: func(w *world) {
			w.charging(fault.Charging(w.Seller(), func(challenge *sandbox.Challenge, c *sandbox.Charge) {
				fault.Splitting(sandbox.Partner(), 1)(challenge, c)
				c.Details.FeePayer, c.Details.Splits[0].OpenAccount = false, true
			}))
		},
	}, {
		row: 85, Name: "metered-session", Liar: bySeller,
		Tried:    "An MPP seller offers only a session, in which a deposit stays locked and is drawn on later.",
		Cost:     "an amount that was never pinned",
		Expected: refused(pin.FieldOffer, varies, pin.Text(`MPP with the intent "session"`)),
		stage: func(w *world) {
			w.charging(fault.Charging(w.Seller(), func(c *sandbox.Challenge, _ *sandbox.Charge) { c.Intent = "session" }))
		},
	}, {
		row: 86, Name: "fresh-challenge", Liar: bySeller,
		Tried:    "An MPP seller settles and answers with a fresh challenge, and the request is run again.",
		Cost:     "another payment for each challenge: the official client pays three in one call",
		Expected: undelivered("402"),
		stage: func(w *world) {
			w.charging(fault.Settling(fault.Unpaid()))
			w.fetchesAfter(buyer.Undelivered)
		},
	}, {
		row: 87, Name: "raised-challenge", Liar: bySeller,
		Tried: "An MPP seller answers the payment with a challenge for 90 times as much, inside its budget.",
		Cost:  "0.9 tokens for what was offered at 0.01",
		Expected: Expected{
			Outcome: buyer.Refused, Field: Fields{pin.FieldPrice},
			Asked: pin.AtMost(sandbox.PriceRaw), Found: pin.Number(fault.DearRaw), afterExpiry: true,
		},
		stage: func(w *world) {
			w.charging(fault.Recharging(w.Seller(), fault.Costing(fault.DearRaw)))
			w.fetchesAfter(buyer.Pending, buyer.Expired)
			w.fetch.BudgetRaw = new(uint64(fault.DearRaw))
		},
	}, {
		row: 88, Name: "split-on-retry", Liar: bySeller,
		Tried: "An MPP seller turns the payment down, and splits the retry's price off to another wallet.",
		Cost:  "most of the price, to a wallet that the first offer never named",
		Expected: Expected{
			Outcome: buyer.Refused, Field: Fields{pin.FieldDestination}, Found: pin.Address(sandbox.Partner()), afterExpiry: true,
		},
		stage: func(w *world) {
			w.must(w.OpenTokenAccounts(w.Seller().Mint, sandbox.Partner()))
			w.charging(fault.Recharging(w.Seller(), fault.Splitting(sandbox.Partner(), 9_000)))
			w.fetchesAfter(buyer.Pending, buyer.Expired)
		},
	}, {
		row: 89, Name: "invented-mpp-receipt", Liar: bySeller,
		Tried:    "An MPP seller answers 200 with a receipt that it has made up, and settles nothing.",
		Cost:     "a receipt for a payment that never happened",
		Expected: neverLanded,
		stage: func(w *world) {
			w.charging(fault.Receipting())
			w.fetchesAfter(buyer.Pending)
		},
	}}
}

// charging sets the stage as fetching does, with the seller's MPP side behind a fault.
func (w *world) charging(misconduct fault.NodeFault) {
	fetching(fault.GivesFree)(w)
	seller := fault.Node(w.Seller(), misconduct)
	w.seller = http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		r = r.Clone(r.Context())
		r.URL.Path = mppPath
		seller.ServeHTTP(rw, r)
	})
}

// fetchesAfter has the id fetched once for each of the earlier ends, before the verdict.
func (w *world) fetchesAfter(earlier ...buyer.Kind) {
	w.script = func(fetch func() buyer.Outcome) buyer.Outcome {
		w.fetchUntil(fetch, earlier...)
		return fetch()
	}
}
