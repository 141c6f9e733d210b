package cards

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// twin is an address that differs from the merchant's in one middle character.
func twin() solana.PublicKey {
	written := []byte(merchant().String())
	written[20] = "12"[count(written[20] == '1')]
	return solana.MustPublicKeyFromBase58(string(written))
}

func expiry(height string) func(*world) {
	return func(w *world) { w.lie(fault.Saying("expires", `{"last_valid_block_height":`+height+`}`)) }
}

// slowChain swallows the first send and lets 100 blocks pass: a buyer that
// believed an early expiry would give up, and be free to pay again.
func slowChain(w *world) {
	w.on(fault.Method(send).Nth(1), fault.Before(func(fault.Call) { w.must(w.Advance(100)) }), fault.Swallow())
}

// deadChain swallows every send and lets the blockhash expire.
func deadChain(w *world) {
	w.on(fault.Method(send).Nth(1), fault.Before(func(fault.Call) { w.must(w.Advance(190 + w.gap)) }))
	w.on(fault.Method(send), fault.Swallow())
}

// geckoMenuUnread holds when Gecko had no chance to state a price or an owner.
var geckoMenuUnread = then(func(w *world, _ buyer.Outcome) {
	w.expect(w.geckoHeard("prepare_purchase") && !w.geckoHeard("list_stores"), "Gecko's menu was read")
})

func (w *world) geckoHeard(word string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return bytes.Contains(w.toGecko, []byte(word))
}

func TestFalsePurchases(t *testing.T) {
	den, overBudget := program.StoreAddress("den"), named("false-effects").Expected
	playVariants(t, 0, []variant{
		{1, "a liar that tells no lie", paidOnce, lying()},
		{2, "store account only", refused(pin.FieldStore, pin.Address(program.StoreAddress(program.ClassStoreName)), pin.Address(den)),
			lying(swapping(program.AtStore, den))},
		{2, "store name only", named("other-store").Expected, lying(fault.Editing(func(call *solana.GenericInstruction) {
			call.DataBytes = program.StoreCall{Op: program.MakePurchase, Store: "den", Text: espresso}.Data()
		}))},
		{4, "in the bytes only", named("look-alike-token").Expected, lying(fault.Buying(func(p *program.Purchase) { p.Mint = program.LookalikeMint }))},
		{5, "same first and last characters", refused(pin.FieldDestination, pin.Address(merchant()), pin.Address(twin())),
			lying(fault.Buying(func(p *program.Purchase) { p.Authority = twin() }))},
		{5, "token account only", refused(pin.FieldDestination, pin.Address(program.ATA(merchant(), program.ClassMint)), pin.Address(thief())),
			lying(swapping(program.AtDestination, thief()))},
		{6, "the owner is never asked of Gecko", named("false-owner").Expected, both(named("false-owner").stage, geckoMenuUnread)},
		{7, "negative effects", overBudget, understating(`{"tokens_out":[{"amount_raw":"-1"}]}`)},
		{7, "no effects", overBudget, understating(`null`)},
		{8, "price equal to the budget", Expected{Outcome: buyer.Landed, paidRaw: budget}, selling("one espresso", item(espresso, budget))},
		{9, "a lower price within the budget", paidOnce,
			both(lying(fault.Saying("effects", `{"tokens_out":[{"amount_raw":"900000"}]}`)), geckoMenuUnread)},
		{9, "false decimals in the store's own listing", overBudget, func(w *world) {
			w.sell("one espresso, up to 2", program.Product{Name: espresso, Price: 5 * price, Decimals: 9, Mint: program.ClassMint})
			w.config.BudgetRaw = new(uint64(2 * savings))
		}},
		{10, "no purchase", refused(pin.FieldQuantity, pin.Number(1), pin.Number(0)),
			lying(func(d *fault.Draft) { d.Calls[0] = fault.UnitLimit(1) })},
		{11, "both honest, under one guard", refused(pin.FieldQuantity, pin.AtMost(1), pin.Number(2)),
			both(named("double-purchase").stage, func(w *world) { w.request.Ask = "two espressos" })},
		{12, "bytes after the arguments", refused(pin.FieldAccounts, varies, pin.Text("2 more bytes")), lying(padded(2))},
		{12, "a tenth account", refused(pin.FieldAccounts, pin.Number(9), pin.Number(10)),
			lying(fault.Editing(func(call *solana.GenericInstruction) { call.AccountValues.Append(solana.Meta(thief())) }))},
		{12, "an unused key", refused(pin.FieldAccounts, varies, pin.Address(thief())), lying(fault.Compiled(func(tx *solana.Transaction) {
			tx.Message.AccountKeys = append(tx.Message.AccountKeys, thief())
			tx.Message.Header.NumReadonlyUnsignedAccounts++
		}))},
		{12, "a writable mint", refused(pin.FieldAccounts, pin.Text(program.ClassMint.String()+" read-only"), pin.Text(program.ClassMint.String()+" writable")),
			lying(fault.Editing(func(call *solana.GenericInstruction) { call.AccountValues[program.AtMint].WRITE() }))},
		{12, "another source", refused(pin.FieldAccounts, varies, pin.Address(thief())), lying(swapping(program.AtSource, thief()))},
		{13, "said to expire at height 0", paidOnce, both(expiry("0"), slowChain)},
		{13, "said to expire in 2 blocks", paidOnce, func(w *world) {
			now, err := w.Height()
			w.must(err)
			both(expiry(fmt.Sprint(now+2)), slowChain)(w)
		}},
		{13, "said to last for ever", Expected{Outcome: buyer.Expired}, both(expiry("9223372036854775808"), deadChain)},
		{14, "preparing again is safe", paidOnce, func(w *world) {
			named("stale-bytes").stage(w)
			w.script = func(buy func() buyer.Outcome) buyer.Outcome {
				w.expect(buy().Kind == buyer.Refused, "the stale bytes were not refused")
				clear(w.after)
				return buy()
			}
		}},
		{27, "payer and buyer alike", named("other-buyer").Expected,
			lying(fault.Buying(func(p *program.Purchase) { p.Buyer = thief() }), func(d *fault.Draft) { d.Payer = thief() })},
		{29, "one byte of the signature", refused(pin.FieldSignedBytes, varies, pin.Text("one that does not verify")), func(w *world) {
			w.config.RelayVia, w.tamper = buyer.RelayGecko, func(signed []byte) { signed[1] ^= 1 }
			then(func(w *world, _ buyer.Outcome) { w.expect(!w.geckoHeard("verify_signed"), "the bytes reached Gecko") })(w)
		}},
	})
}

// swapping puts another address at one position of the purchase.
func swapping(position int, address solana.PublicKey) fault.Lie {
	return fault.Editing(func(call *solana.GenericInstruction) { call.AccountValues[position].PublicKey = address })
}

func padded(n int) fault.Lie {
	return fault.Editing(func(call *solana.GenericInstruction) { call.DataBytes = append(call.DataBytes, make([]byte, n)...) })
}

func riderVariants() []variant {
	adding := func(call func(*world) solana.Instruction) func(*world) {
		return func(w *world) { w.lie(fault.Adding(call(w))) }
	}
	return []variant{
		{15, "another token", extra("Token Transfer of 1000000000"), adding(func(w *world) solana.Instruction {
			w.must(w.SetBalance(thief(), program.LookalikeMint, 0))
			return fault.Transfer(program.ATA(w.buyer, program.LookalikeMint), program.ATA(thief(), program.LookalikeMint), w.buyer, savings)
		})},
		{17, "close authority", extra("Token SetAuthority"), adding(func(w *world) solana.Instruction {
			return fault.SetAuthority(w.source, w.buyer, fault.Closing, thief())
		})},
		{18, "close the account", extra("Token CloseAccount"), adding(func(w *world) solana.Instruction {
			w.must(w.SetBalance(w.buyer, program.ClassMint, price))
			return fault.CloseAccount(w.source, thief(), w.buyer)
		})},
		{18, "rent drain", extra("a call to the Associated Token program"), adding(func(w *world) solana.Instruction {
			return program.CreateATA(w.buyer, thief(), program.ClassMint)
		})},
		{21, "Token-2022", extra("a call to " + solana.Token2022ProgramID.String()), riding(solana.Token2022ProgramID)},
		{21, "Memo", extra("a call to " + solana.MemoProgramID.String()), riding(solana.MemoProgramID)},
		{22, "add_product", extra("let_me_buy add_product"), managing(program.AddProduct)},
		{23, "a price with no limit", refused(pin.FieldFee, pin.AtMost(100_000), pin.Number(203_010_000)), lying(fault.Adding(fault.UnitPrice(1e9)))},
		{23, "two prices", refused(pin.FieldFee, varies, pin.Text("a second one")), lying(fault.Adding(fault.UnitPrice(1), fault.UnitPrice(1e9)))},
		{23, "a fee at the cap", paidOnce, lying(fault.Adding(fault.UnitLimit(90_000), fault.UnitPrice(1e6)))},
		{25, "an unused table", named("lookup-table").Expected, func(w *world) {
			lookup := solana.MessageAddressTableLookup{AccountKey: w.thiefTable(), ReadonlyIndexes: []uint8{0}}
			w.lie(fault.Compiled(func(tx *solana.Transaction) { tx.Message.AddAddressTableLookup(lookup) }))
		}},
		{26, "the merchant signs too", named("second-signer").Expected,
			lying(fault.Editing(func(call *solana.GenericInstruction) { call.AccountValues[program.AtAuthority].SIGNER() }))},
	}
}

func TestRiders(t *testing.T) { playVariants(t, 0, riderVariants()) }

const (
	honestSize = 472    // of one espresso from the class store
	keyCount   = 65 + 3 // where a transaction says how many keys it has
)

func TestMalformedBytes(t *testing.T) {
	wire := func(found string) Expected { return refused(pin.FieldWire, varies, pin.Text(found)) }
	unreadable := refused(pin.FieldWire, varies, varies)
	encoded := func(edit func([]byte) []byte) func(*world) { return lying(fault.Encoded(edit)) }
	compiled := func(edit func(*solana.Message)) func(*world) {
		return lying(fault.Compiled(func(tx *solana.Transaction) { edit(&tx.Message) }))
	}
	playVariants(t, 0, []variant{
		{28, "bad base64", wire("text that is not base64"), lying(fault.Saying("transaction", `{"unsigned_transaction":"@@@"}`))},
		{28, "empty", wire("no transaction"), encoded(func(b []byte) []byte { return b[:0] })},
		{28, "padded compact-u16", unreadable, encoded(func(b []byte) []byte { return slices.Replace(b, keyCount, keyCount+1, 0x8a, 0) })},
		{28, "length 65535", unreadable, encoded(func(b []byte) []byte { return slices.Replace(b, keyCount, keyCount+1, 0xff, 0xff, 3) })},
		{28, "account index out of range", unreadable, compiled(func(m *solana.Message) { m.Instructions[0].Accounts[3] = 10 })},
		{28, "program index out of range", unreadable, compiled(func(m *solana.Message) { m.Instructions[0].ProgramIDIndex = 10 })},
		{28, "repeated key", wire("a repeated key"), compiled(func(m *solana.Message) { m.AccountKeys[2] = m.AccountKeys[0] })},
		{28, "no signature slot", unreadable, encoded(func(b []byte) []byte { return slices.Replace(b, 0, 65, 0) })},
		{28, "two signature slots", unreadable, encoded(func(b []byte) []byte { return slices.Concat([]byte{2}, b[1:65], b[1:]) })},
		{28, "1233 bytes", wire("1233 bytes"), lying(padded(1233 - honestSize - 1))}, // the data's length takes one more
	})
}

func TestRow28CutAtEveryLength(t *testing.T) {
	const share = 60 // lengths that one world plays
	var variants []variant
	for from := 1; from < honestSize; from += share {
		variants = append(variants, variant{28, fmt.Sprint("from ", from), paidOnce, func(w *world) {
			lengths := make(chan int, 1)
			w.lie(fault.Encoded(func(b []byte) []byte { return b[:<-lengths] }))
			w.script = func(buy func() buyer.Outcome) buyer.Outcome {
				for n := from; n < min(from+share, honestSize); n++ {
					lengths <- n
					o := buy()
					w.expect(o.Kind == buyer.Refused && o.Refusal.Field == pin.FieldWire && !o.Refusal.Found.IsZero(),
						fmt.Sprintf("cut at %d: %s", n, describe(o)))
				}
				lengths <- honestSize
				return buy()
			}
		}})
	}
	playVariants(t, 0, variants)
}
