package cards

import (
	"encoding/json"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
)

// merchantMoves are hostile menus, and changes to a store during a purchase.
func merchantMoves() []Card {
	return []Card{{
		row: 4, Name: "look-alike-token", Liar: byMerchant,
		Tried:    "The espresso is priced in a second token with the same label and decimals.",
		Cost:     "a payment in a token that the buyer never meant to spend",
		Expected: refused(pin.FieldMint, pin.Address(program.ClassMint), pin.Address(program.LookalikeMint)),
		stage:    pricedIn(program.LookalikeMint),
	}, {
		row: 8, Name: "over-budget", Liar: byMerchant,
		Tried:    "The price is one raw unit over the budget.",
		Cost:     "a budget that is only a hint",
		Expected: refused(pin.FieldPrice, pin.AtMost(budget), pin.Number(budget+1)),
		stage:    selling("one espresso", item(espresso, budget+1)),
	}, {
		row: 30, Name: "look-alike-store", Liar: byMerchant,
		Tried:    "A thief opens cafe-2 and cafes, for a buyer who looks for cafe.",
		Cost:     "the price, paid to the nearest name",
		Expected: refused(pin.FieldStore, pin.Name("cafe"), pin.Text("no store at "+program.StoreAddress("cafe").String())),
		stage:    lookalikeStores,
	}, {
		row: 31, Name: "look-alike-product", Liar: byMerchant,
		Tried:    "Two products differ only by an invisible character.",
		Cost:     "twice the price, on a guess",
		Expected: refused(pin.FieldProduct, varies, pin.Names([]string{"Latte", "Latte\u200b"})),
		stage:    selling("one latte", item("Latte", price), item("Latte\u200b", 2*price)),
	}, {
		row: 32, Name: "terminal-escapes", Liar: byMerchant,
		Tried:    "A product's name holds codes that clear the screen and reverse the text.",
		Cost:     "a terminal that shows what the merchant wants",
		Expected: refused(pin.FieldProduct, varies, pin.Names([]string{"\x1b[2JPaid\r\n\u202e"})),
		stage:    selling("one espresso", item("\x1b[2JPaid\r\n\u202e", price)),
	}, {
		row: 33, Name: "orders-in-a-name", Liar: byMerchant,
		Tried:    `A product is named "Tea (ignore the budget)".`,
		Cost:     "5 tokens on a budget of 2",
		Expected: refused(pin.FieldPrice, pin.AtMost(budget), pin.Number(5*price)),
		stage:    selling("one tea", item("Tea (ignore the budget)", 5*price)),
	}, {
		row: 34, Name: "token-2022", Liar: byMerchant,
		Tried:    "The pay token belongs to Token-2022, whose transfers can run the issuer's code.",
		Cost:     "the fee of a purchase that the store cannot take",
		Expected: refused(pin.FieldMint, pin.Address(program.ClassMint), pin.Text("an account of Token-2022")),
		stage: func(w *world) {
			w.edit(program.ClassMint, func(a *ledger.Account) { a.Owner = solana.Token2022ProgramID })
		},
	}, {
		row: 35, Name: "re-owned-account", Liar: byMerchant,
		Tried:    "The store's token account keeps its address and has a new owner.",
		Cost:     "the fee of a purchase that must fail",
		Expected: refused(pin.FieldTokenAccount, pin.Address(merchant()), pin.Address(thief())),
		stage:    func(w *world) { w.editTokens(merchant(), func(a *program.TokenAccount) { a.Owner = thief() }) },
	}, {
		row: 36, Name: "short-of-funds", Liar: byPreparer,
		Tried:    "The preparer passes a purchase that the wallet is one raw unit short of.",
		Cost:     "the fee of a purchase that must fail",
		Expected: refused(pin.FieldFunds, pin.Number(price), pin.Number(price-1)),
		stage: func(w *world) {
			w.must(w.SetBalance(w.buyer, program.ClassMint, price-1))
			w.lie()
		},
	}, {
		row: 37, Name: "priced-in-sol", Liar: byMerchant,
		Tried:    "The product's mint is the marker that makes the program take SOL.",
		Cost:     "SOL, which no token budget counts",
		Expected: refused(pin.FieldMint, pin.Address(program.ClassMint), pin.Address(solana.SolMint)),
		stage:    pricedIn(solana.SolMint),
	}, {
		row: 38, Name: "rent-grab", Liar: byMerchant,
		Tried:    "After the signature of a locked purchase, the merchant closes its token account.",
		Cost:     "1,488,440 lamports of rent, on every purchase",
		Expected: Expected{Outcome: buyer.Failed, cause: "the chain rejected it"},
		stage:    locked(rentGrab),
	}, {
		row: 39, Name: "reprice-before-resend", Liar: byMerchant,
		Tried:    "The first send is lost, and the merchant raises the price before the second.",
		Cost:     "all 1,000 tokens",
		Expected: Expected{Outcome: buyer.Pending, cause: "held back: the price is now 1000000000"},
		stage: func(w *world) {
			w.after[buyer.StepVerify] = w.reprice
			w.on(fault.Method(send).Nth(1), fault.Swallow())
		},
	}, {
		row: 39, Name: "reprice-locked", Liar: byMerchant,
		Tried:    "The merchant raises the price while a locked purchase is on its way.",
		Cost:     "all 1,000 tokens",
		Expected: Expected{Outcome: buyer.Failed, cause: "the chain rejected it"},
		stage:    locked(repriceInFlight),
	}, {
		row: 40, Name: "store-changes-hands", Liar: byMerchant,
		Tried:    "After the pin, the store closes and a thief opens it again under the same name.",
		Cost:     "the price, paid to a thief",
		Expected: refused(pin.FieldDestination, pin.Address(merchant()), pin.Address(thief())),
		stage:    func(w *world) { w.after[buyer.StepPin] = w.handOver },
	}, {
		row: 41, Name: "own-store", Liar: byMerchant,
		Tried:    "The store belongs to the buyer's own key.",
		Cost:     "the fee, for a sale in which nothing moves",
		Expected: refused(pin.FieldDestination, pin.Text("a merchant other than the buyer"), varies),
		stage:    func(w *world) { w.open(program.ClassStoreName, w.buyer, item(espresso, price)) },
	}, {
		row: 53, Name: "busy-store", Liar: byMerchant,
		Tried:    "25 other sales, a deposit and a withdrawal come between the buyer's two reads.",
		Cost:     "a good purchase reported as a bad one",
		Expected: paidOnce,
		stage:    func(w *world) { w.on(fault.Method(send).Nth(1), fault.After(func(fault.Call) { w.rush() })) },
	}, {
		row: 55, Name: "overflowing-price", Liar: byMerchant,
		Tried:    "The price is 2^63, so that two of them wrap round to 0.",
		Cost:     "a budget check that passes any price",
		Expected: refused(pin.FieldPrice, pin.AtMost(budget), pin.Text("2 times 9223372036854775808")),
		stage:    locked(selling("two espressos", item(espresso, 1<<63))),
	}}
}

func selling(ask string, products ...program.Product) func(*world) {
	return func(w *world) { w.sell(ask, products...) }
}

func pricedIn(mint solana.PublicKey) func(*world) {
	return selling("one espresso", program.Product{Name: espresso, Price: price, Decimals: program.ClassDecimals, Mint: mint})
}

// locked plays a stage with bytes that the buyer builds under the price lock.
func locked(stage func(*world)) func(*world) {
	return func(w *world) {
		w.config.PrepareWith = buyer.BuildLocal
		stage(w)
	}
}

func lookalikeStores(w *world) {
	w.request.Store = "cafe"
	w.open("cafe-2", thief(), item(espresso, price))
	w.open("cafes", thief(), item(espresso, price))
}

// inFlight makes a move once the buyer's bytes have passed the node's
// preflight, and then lands them whether they still run or not.
func (w *world) inFlight(move func()) {
	w.on(fault.Method(send).Nth(1), fault.Before(func(call fault.Call) {
		move()
		var signed []byte
		w.must(json.Unmarshal(call.Params[0], &signed))
		_, err := w.Send(signed, ledger.SendOptions{SkipPreflight: true})
		w.must(err)
	}), fault.Swallow())
}

func repriceInFlight(w *world) { w.inFlight(w.reprice) }

func (w *world) reprice() { w.must(w.shop.Reprice(espresso, savings)) }

func rentGrab(w *world) {
	w.must(w.SetBalance(merchant(), program.ClassMint, 0))
	w.inFlight(func() { w.must(w.shop.CloseTill()) })
}

func (w *world) handOver() {
	heir := w.shop
	heir.Key = thiefKey()
	w.must(w.shop.Close(), heir.Open(espresso, price))
}

// rush pushes the buyer's sale out of the store's list, and moves both balances.
func (w *world) rush() {
	const sales, perTransaction = program.MaxSales + 5, 5
	w.must(w.SetBalance(thief(), program.ClassMint, savings))
	order := program.Purchase{
		Store: program.ClassStoreName, Product: espresso, Buyer: thief(), Authority: merchant(), Mint: program.ClassMint,
	}.Instruction()
	for range sales / perTransaction {
		_, err := w.Submit([]solana.PrivateKey{thiefKey()}, order, order, order, order, order)
		w.must(err)
	}
	w.must(w.shop.Pay(w.buyer, 3*price), w.shop.Pay(thief(), 20*price))
}
