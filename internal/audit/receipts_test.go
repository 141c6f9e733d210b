package audit

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/pin"
)

func TestEachEditIsNamedWithBothValues(t *testing.T) {
	s := newReceiptScene(t)
	honest := s.buy(s.pin(espresso))
	s.expect(templated(honest), Genuine)
	s.expect(bareOf(honest), Genuine)
	if r := s.expect(honest, Genuine); !slices.Equal(r.Unproven, unprovable) {
		t.Errorf("unproven: %v", r.Unproven)
	}
	for field, value := range map[string]any{
		"store": "dev3-other", "product": "espresso", "quantity": 2, "price_raw": 5, "mint": program.LookalikeMint, "decimals": 9,
		"buyer": program.ClassAuthority, "destination": program.ClassAuthority, "table": 4, "buyer_delta_raw": -5, "store_delta_raw": 5,
		"slot": 7, "fee_lamports": 0, "rent_lamports": 1, "network": "mainnet", "source": "mainnet",
	} {
		r := s.expect(edited(honest, field, value), Contradicted, field)
		want := fmt.Sprintf(`[{"field":%q,"asked":%s,"found":%s,"note":""}]`, field, must(json.Marshal(value)), honest.Says[field])
		if got := string(must(json.Marshal(r.Mismatches))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	s.expect(edited(honest, "explorer", "https://explorer.solana.com/tx/"+program.RecordedSignature.String()), Contradicted, "explorer")
	s.expect(edited(honest, "ask", "two teas", "total_purchases_after", 99, "price_raw", "1000000"), Genuine)
}

func TestOrders(t *testing.T) {
	s := newReceiptScene(t)
	two, order := s.buy(s.pin(beans)), s.buy(s.pin(espresso, beans))
	for range 2 { // with the log, and as a node that leaves it out
		s.expect(two, Genuine)
		s.expect(order, Genuine)
		s.expect(bareOf(order), Genuine)
		s.expect(edited(two, "price_raw", 3_000_000, "quantity", 1), Contradicted, "quantity", "price_raw")
		s.expect(edited(templated(two), "store_delta_raw", 1_500_000), Contradicted, "store_delta_raw", "quantity")
		s.expect(edited(order, "items.1.quantity", 3), Contradicted, "items.1.quantity")
		s.expect(edited(order, "items.1", nil, "items.1.product", nil), Contradicted, "items.1.product")
		s.faults = []fault.NodeFault{fault.On(fault.Method("getTransaction"), fault.Set("meta.logMessages", "null"))}
	}
	shifted := edited(order, "items.0.price_raw", 2_000_000, "items.1.price_raw", 1_000_000)
	if r := s.expect(shifted, Genuine); !slices.Contains(r.Unproven, "items.0.price_raw") {
		t.Errorf("with no log, unproven: %v", r.Unproven)
	}
	s.faults = nil
	s.expect(shifted, Contradicted, "items.0.price_raw", "items.1.price_raw")
}

func TestASaleIsNoPayment(t *testing.T) {
	s := newReceiptScene(t)
	for _, payee := range []solana.PublicKey{s.wallet().PublicKey(), s.buyer.PublicKey()} {
		p := s.pin(espresso)
		p.Authority, p.Destination = payee, program.ATA(payee, p.Mint)
		diverted := s.buy(p)
		s.expect(bareOf(diverted), Contradicted, "destination")
		note := s.expect(templated(diverted), Contradicted, "destination").Mismatches[0].Note
		if !strings.Contains(note, payee.String()) || !strings.Contains(note, program.ClassAuthority.String()+" got 0") {
			t.Errorf("note: %s", note)
		}
	}

	// The owner hands the price back in the same transaction.
	owner, p := s.open("dev3-kiosk")
	refund := program.TransferChecked(p.Destination, p.Mint, program.ATA(p.Buyer, p.Mint), p.Authority, p.PriceRaw, p.Decimals)
	refunded := must(s.box.Submit([]solana.PrivateKey{s.buyer, owner}, append(purchases(p), refund)...))
	s.expect(Submission{Signature: refunded.Signature}, Contradicted, "store_delta_raw")
	s.expect(s.buy(s.pin(espresso), purchases(p)...), Contradicted, "quantity", "instructions")

	honest := s.buy(s.pin(espresso))
	honest.Signature, honest.Says["explorer"] = s.submit(s.buyer, program.SendLamports(p.Buyer, p.Authority, 1)), ""
	s.expect(honest, Contradicted, "program")
	s.expect(bareOf(honest), Contradicted, "program")

	p.Product = "Nothing"
	failed := must(ledger.Sign(must(s.box.LatestBlockhash()), []solana.PrivateKey{s.buyer}, purchases(p)...))
	honest.Signature = must(s.box.Send(failed, ledger.SendOptions{SkipPreflight: true})).Signature
	s.expect(honest, Contradicted, "outcome")
}

// open publishes a store that sells espresso, and pins one there.
func (s *receiptScene) open(name string) (solana.PrivateKey, pin.Pin) {
	owner, p := s.wallet(), s.pin(espresso)
	p.Store, p.Authority, p.Destination = name, owner.PublicKey(), program.ATA(owner.PublicKey(), p.Mint)
	s.submit(owner, program.StoreCall{Op: program.Initialize, Store: name}.Manage(p.Authority, p.Mint),
		program.StoreCall{Op: program.AddProduct, Store: name, Text: p.Product, Number: p.PriceRaw}.Manage(p.Authority, p.Mint))
	return owner, p
}

func TestAStoreThatHasChangedHands(t *testing.T) {
	s := newReceiptScene(t)
	owner, p := s.open("dev3-kiosk")
	honest := s.buy(p)
	p.Authority = s.wallet().PublicKey()
	p.Destination = program.ATA(p.Authority, p.Mint)
	diverted := s.buy(p)
	s.submit(owner, program.StoreCall{Op: program.DeleteStore, Store: p.Store}.Manage(owner.PublicKey(), p.Mint))
	for range 2 { // closed, then another's
		s.faults = nil
		s.expect(honest, Genuine)
		s.expect(diverted, Contradicted, "destination")
		s.faults = []fault.NodeFault{fault.On(fault.Method("getSignaturesForAddress"), fault.Result("[]"))}
		s.expect(honest, Unknown)
		if !must(s.box.Account(program.StoreAddress(p.Store))).Exists() {
			s.open(p.Store)
		}
	}
}

func TestAReceiptThatAdmitsAMismatch(t *testing.T) {
	s := newReceiptScene(t)
	cheaper := espresso
	cheaper.PriceRaw = 5
	repriced := s.buy(s.pin(cheaper))
	if r := s.expect(repriced, Genuine); slices.Contains(r.Unproven, "price_raw") || len(r.Notes) != 1 {
		t.Errorf("the chain has the price, which a note gives: unproven %v, notes %q", r.Unproven, r.Notes)
	}
	s.expect(edited(repriced, "reconciled", true), Contradicted, "price_raw")
	s.expect(edited(repriced, "store_delta_raw", 5), Contradicted, "store_delta_raw")

	// A classmate's sale fell between the template's two reads.
	spoilt := edited(templated(s.buy(s.pin(espresso))), "store_delta_raw", 2_000_000, "reconciled", false, "findings.0", "store delta")
	s.expect(spoilt, Genuine)
	s.expect(edited(spoilt, "price_raw", 2_000_000), Contradicted, "price_raw")
}

func TestAnEditedCopyPointsToTheTrueOne(t *testing.T) {
	s := newReceiptScene(t)
	honest := s.buy(s.pin(espresso))
	first, second := edited(honest, "price_raw", 5), edited(honest, "price_raw", 6)
	first.Path, second.Path, honest.Path = "first", "second", "honest"
	want := []string{"its signature is also handed in as honest"}
	if got := s.check(first.in("a"), second.in("b"), honest.in("c"))[0].Notes; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTransfers(t *testing.T) {
	s := newReceiptScene(t)
	seller, facilitator := s.wallet().PublicKey(), s.wallet()
	must(0, s.box.SetBalance(seller, program.ClassMint, 0))
	for rail, fixed := range map[pin.Rail]program.Invoice{
		pin.RailTransfer: {Memo: "order 7", References: []solana.PublicKey{program.LookalikeMint}},
		pin.RailX402:     {FeePayer: facilitator.PublicKey(), Request: "abc"},
	} {
		p := s.pin(pin.Item{Product: "transfer", Quantity: 1, PriceRaw: 10_000})
		p.Rail, p.Invoice, p.Store, p.Authority, p.Destination = rail, fixed.String(), seller.String(), seller, program.ATA(seller, p.Mint)
		if rail == pin.RailX402 {
			p.Store = "https://seller.example"
		}
		tx := must(solana.TransactionFromBytes(must(program.BuildTransfer(p, must(s.box.LatestBlockhash()), "0123", 0))))
		tx.Signatures = nil
		must(tx.Sign(func(key solana.PublicKey) *solana.PrivateKey {
			return map[bool]*solana.PrivateKey{true: &s.buyer, false: &facilitator}[key == p.Buyer]
		}))
		honest := s.land(p, must(tx.MarshalBinary()))

		if r := s.expect(honest, Genuine); !slices.Contains(r.Unproven, "product") {
			t.Errorf("%s: unproven: %v", rail, r.Unproven)
		}
		if found := s.expect(bareOf(honest), Genuine).Payment; found.Rail != rail || found.Buyer != p.Buyer || found.Payee != seller || found.PriceRaw != 10_000 {
			t.Errorf("%s: decoded %+v", rail, found)
		}
		fixed.Memo = "order 8"
		s.expect(edited(honest, "terms", fixed.String()), Contradicted, "terms")
		s.expect(edited(honest, "payee", program.ClassAuthority, "price_raw", 1), Contradicted, "price_raw", "payee")
		s.expect(edited(honest, "store", program.ClassStoreName), Contradicted, "store")
		s.expect(edited(honest, "rail", nil), Contradicted, "program")
	}
}

func TestSilenceIsNoForgery(t *testing.T) {
	s := newReceiptScene(t)
	honest := s.buy(s.pin(espresso))
	invented := honest
	invented.Signature = solana.Signature{7}
	s.expect(invented, NotFound)
	s.expect(edited(invented, "slot", 512_000_321), NotFound)
	s.expect(edited(invented, "slot", must(s.box.Slot())+100), Unknown) // the node may lag
	s.expect(bareOf(invented), NotFound)
	s.faults = []fault.NodeFault{fault.On(fault.Method("getFirstAvailableBlock"), fault.Result("1000"))}
	s.expect(edited(invented, "slot", 5), Unknown)
	s.expect(bareOf(invented), Unknown) // this node's history is short

	record, status := fault.Method("getTransaction"), fault.Method("getSignatureStatuses")
	forgotten := []fault.NodeFault{fault.On(record, testkit.NullResult()), fault.On(status, fault.NullStatus())}
	other := must(s.box.Transaction(s.buy(s.pin(beans)).Signature)).Bytes
	for _, s.faults = range [][]fault.NodeFault{
		{fault.Unavailable()},
		{fault.On(record, fault.RPCError(-32011, "Transaction history is not available from this node"))},
		{fault.On(record, testkit.NullResult())},
		{fault.On(record, testkit.NullResult()), fault.On(status, fault.Unavailable())},
		append(forgotten, fault.On(fault.Method("getFirstAvailableBlock"), fault.Result(fmt.Sprint(must(s.box.Slot()))))),
		{fault.On(record, fault.Set("transaction", fmt.Sprintf(`[%q,"base64"]`, base64.StdEncoding.EncodeToString(other))))},
		{fault.On(record, fault.Set("meta.preTokenBalances", "[]"), fault.Set("meta.postTokenBalances", "[]"))},
		{fault.On(fault.Method("getMultipleAccounts"), fault.Unavailable())},
	} {
		s.expect(honest, Unknown)
	}

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if r := (ReceiptChecker{Network: pin.Devnet, Dial: s.dial}).Check(ended, []Submission{honest})[0]; r.Reason != errInterrupted.Error() {
		t.Errorf("interrupted: %+v", r)
	}
}

func TestARehearsalIsNeverGenuine(t *testing.T) {
	s := newReceiptScene(t)
	honest := s.buy(s.pin(espresso))
	s.expect(edited(honest, "source", "recorded"), Contradicted, "source")
	s.expect(edited(honest, "source", "sandbox"), Contradicted, "source")
	s.expect(edited(honest, "source", "mainnet", "network", "mainnet"), Unknown)
	honest.Signature = program.RecordedSignature
	s.expect(honest, Contradicted, "source")
}

func TestTheRecordedDevnetPurchaseDecodes(t *testing.T) {
	recorded := testkit.SharedJSON[struct {
		Signed string `json:"signed_transaction"`
	}](t, "recorded/cases/1-espresso.json")
	keys := must(solana.TransactionFromBase64(recorded.Signed)).Message.AccountKeys
	buyer, till := keys[0], program.ATA(program.ClassAuthority, program.ClassMint)
	balances := func(buyerRaw, storeRaw int) string {
		return fmt.Sprintf(`[{"accountIndex":%d,"uiTokenAmount":{"amount":"%d"}},{"accountIndex":%d,"uiTokenAmount":{"amount":"%d"}}]`,
			slices.Index(keys, program.ATA(buyer, program.ClassMint)), buyerRaw, slices.Index(keys, till), storeRaw)
	}
	s := newReceiptScene(t) // the bytes are real; the recording has no getTransaction answer around them
	s.faults = []fault.NodeFault{fault.On(fault.Method("getTransaction"), fault.Result(fmt.Sprintf(
		`{"slot":505358840,"transaction":[%q,"base64"],"meta":{"err":null,"fee":5000,"preBalances":[9000],"postBalances":[4000],"preTokenBalances":%s,"postTokenBalances":%s}}`,
		recorded.Signed, balances(3_000_000, 0), balances(2_000_000, 1_000_000))))}
	r := s.expect(Submission{Signature: program.RecordedSignature}, Genuine)
	if p := r.Payment; p.Summary() != `1 × "Espresso" from "dev3pack-cafe"` || p.Buyer != buyer || p.Destination != till || len(r.Notes) != 1 {
		t.Errorf("decoded %+v, notes %q", p, r.Notes)
	}
}

func TestDuplicatesAndCalls(t *testing.T) {
	s := newReceiptScene(t)
	var calls fault.Recorder
	s.faults = []fault.NodeFault{calls.Record()}
	copied, own := s.buy(s.pin(espresso)), s.buy(s.pin(beans))
	var got []Verdict
	for _, r := range s.check(copied.in("ana"), copied.in("bo"), own.in("cy"), own.in("cy"), bareOf(own), edited(own, "price_raw", 1).in("di")) {
		got = append(got, r.Verdict)
	}
	if want := []Verdict{Duplicate, Duplicate, Genuine, Genuine, Genuine, Contradicted}; !slices.Equal(got, want) || calls.Count() != 3 {
		t.Errorf("got %v in %d calls, want %v in 3", got, calls.Count(), want)
	}

	// Absent signatures share their status calls, and a node that is down is soon left alone.
	many := make([]Submission, 300)
	for i := range many {
		many[i] = own
		many[i].Signature = solana.Signature{1, byte(i), byte(i >> 8)}
	}
	if n := VerdictCount(s.check(many...), NotFound); n != 300 || calls.Count("getSignatureStatuses") != 2 {
		t.Errorf("%d not found, in %d status calls", n, calls.Count("getSignatureStatuses"))
	}
	before := calls.Count()
	s.faults = append(s.faults, fault.Unavailable())
	if n := VerdictCount(s.check(many...), Unknown); n != 300 || calls.Count()-before > 50 {
		t.Errorf("%d unknown, in %d calls", n, calls.Count()-before)
	}
}
