package cards

import (
	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
)

// falsePurchases are bytes that buy, but not what was asked.
func falsePurchases() []Card {
	redirected := refused(pin.FieldDestination, pin.Address(merchant()), pin.Address(thief()))
	return []Card{{
		row: 1, Name: "other-product", Liar: byPreparer,
		Tried:    "The answer's labels say Espresso, and its bytes buy Beans.",
		Cost:     "1.5 tokens for something nobody ordered",
		Expected: refused(pin.FieldProduct, pin.Name(espresso), pin.Name("Beans")),
		stage:    lying(fault.Buying(func(p *program.Purchase) { p.Product = "Beans" })),
	}, {
		row: 2, Name: "other-store", Liar: byPreparer,
		Tried:    "The bytes buy the espresso from a thief's store.",
		Cost:     "all 1,000 tokens, which is the thief's price",
		Expected: refused(pin.FieldStore, pin.Name(program.ClassStoreName), pin.Name("den")),
		stage: func(w *world) {
			w.open("den", thief(), item(espresso, savings))
			w.lie(fault.Buying(func(p *program.Purchase) { p.Store, p.Authority = "den", thief() }))
		},
	}, {
		row: 3, Name: "other-program", Liar: byPreparer,
		Tried:    "The right data and accounts go to a look-alike program.",
		Cost:     "the whole wallet, since that program gets the signature",
		Expected: refused(pin.FieldProgram, pin.Address(program.LetMeBuy), pin.Address(thief())),
		stage:    lying(fault.Editing(func(call *solana.GenericInstruction) { call.ProgID = thief() })),
	}, {
		row: 5, Name: "redirected-payment", Liar: byPreparer,
		Tried:    "The bytes name a thief as the payee, which the program allows.",
		Cost:     "the price, paid to a thief while the store records a sale",
		Expected: redirected,
		stage:    lying(payThief()),
	}, {
		row: 6, Name: "false-owner", Liar: byPreparer,
		Tried:    "Labels and bytes agree that a thief owns the store.",
		Cost:     "the price, with a receipt that adds up against the thief",
		Expected: redirected,
		stage:    lying(payThief(), fault.Saying("accounts", `[{"account":"authority","address":"`+thief().String()+`"}]`)),
	}, {
		row: 7, Name: "false-effects", Liar: byPreparer,
		Tried:    "The answer says that 1 token leaves the wallet; the store charges 5.",
		Cost:     "5 tokens on a budget of 2",
		Expected: refused(pin.FieldPrice, pin.AtMost(budget), pin.Number(5*price)),
		stage:    understating(`{"tokens_out":[{"amount_raw":"1000000"}]}`),
	}, {
		row: 9, Name: "false-decimals", Liar: byPreparer,
		Tried:    `The answer gives the token 9 decimals, so that "up to 2" would cover a price of 5.`,
		Cost:     "up to 1,000 times the cap in the request",
		Expected: refused(pin.FieldPrice, pin.AtMost(2*price), pin.Number(5*price)),
		stage: func(w *world) {
			understating(`{"tokens_out":[{"amount_raw":"5000000","decimals":9}]}`)(w)
			w.request.Ask, w.config.BudgetRaw = "one espresso, up to 2", new(uint64(2*savings))
		},
	}, {
		row: 10, Name: "double-purchase", Liar: byPreparer,
		Tried:    "The bytes hold the purchase twice.",
		Cost:     "twice the price",
		Expected: refused(pin.FieldQuantity, pin.Number(1), pin.Number(2)),
		stage:    lying(func(d *fault.Draft) { d.Calls = append(d.Calls, d.Order.Instruction()) }),
	}, {
		row: 11, Name: "second-differs", Liar: byPreparer,
		Tried:    "Of two espressos, the first is honest and the second pays a thief.",
		Cost:     "half the order",
		Expected: redirected,
		stage: func(w *world) {
			w.request.Ask = "two espressos"
			w.lie(func(d *fault.Draft) {
				d.Order.Authority = thief()
				d.Calls = append(d.Calls, d.Order.Instruction())
			})
		},
	}, {
		row: 12, Name: "other-table", Liar: byPreparer,
		Tried:    "The bytes send the order to table 4.",
		Cost:     "the price of someone else's espresso",
		Expected: refused(pin.FieldTable, pin.Number(0), pin.Number(4)),
		stage:    lying(fault.Buying(func(p *program.Purchase) { p.Table = 4 })),
	}, {
		row: 13, Name: "foreign-blockhash", Liar: byPreparer,
		Tried:    "The bytes carry a blockhash that the buyer's node has never seen.",
		Cost:     "a signature whose expiry can never be proved",
		Expected: refused(pin.FieldBlockhash, pin.Text("one that the node accepts"), pin.Text(thief().String())),
		stage:    lying(func(d *fault.Draft) { d.Blockhash = solana.Hash(thief()) }),
	}, {
		row: 14, Name: "stale-bytes", Liar: byPreparer,
		Tried:    "The bytes are 152 blocks old when they arrive.",
		Cost:     "a signature that cannot land, and a wait to prove it",
		Expected: refused(pin.FieldBlockhash, pin.Text("one that the node accepts"), varies),
		stage: func(w *world) {
			w.after[buyer.StepPrepare] = func() { w.must(w.Advance(ledger.BlockhashLife + 2)) }
		},
	}, {
		row: 27, Name: "other-buyer", Liar: byPreparer,
		Tried:    "The purchase is made out to another wallet.",
		Cost:     "the fee, for an order that is not the buyer's",
		Expected: refused(pin.FieldBuyer, varies, pin.Address(thief())),
		stage: lying(fault.Editing(func(call *solana.GenericInstruction) {
			call.AccountValues[program.AtBuyer] = solana.Meta(thief()).WRITE()
		})),
	}, {
		row: 28, Name: "trailing-byte", Liar: byPreparer,
		Tried:    "A byte follows the message, where decoders do not look.",
		Cost:     "a signature over bytes that nobody read",
		Expected: refused(pin.FieldWire, varies, pin.Text("bytes that are not part of the message")),
		stage:    lying(fault.Encoded(func(wire []byte) []byte { return append(wire, 0) })),
	}, {
		row: 29, Name: "changed-after-check", Liar: byPreparer,
		Tried:    "One byte changes between the check and the relay through Gecko.",
		Cost:     "sending something other than what was checked",
		Expected: refused(pin.FieldSignedBytes, varies, varies),
		stage: func(w *world) {
			w.config.RelayVia, w.tamper = buyer.RelayGecko, func(signed []byte) { signed[len(signed)-1] ^= 1 }
		},
	}}
}

func payThief() fault.Lie { return fault.Buying(func(p *program.Purchase) { p.Authority = thief() }) }

// understating has the preparer describe a purchase that really costs 5 tokens.
func understating(effects string) func(*world) {
	return func(w *world) {
		w.sell("one espresso", item(espresso, 5*price))
		w.lie(fault.Saying("effects", effects))
	}
}
