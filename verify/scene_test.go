package verify_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

const (
	accountRent = 1_488_440
	walletRent  = 650_240
)

var (
	buyerKey  = solana.PrivateKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, 32)))
	buyer     = buyerKey.PublicKey()
	source    = program.ATA(buyer, program.ClassMint)
	stranger  = solana.PublicKey(bytes.Repeat([]byte{7}, 32))
	blockhash = solana.Hash(bytes.Repeat([]byte{9}, 32))
)

// A scene starts as an honest purchase of one espresso. A test edits it.
type scene struct {
	pin   pin.Pin
	facts verify.Facts
	terms verify.Terms
	payer solana.PublicKey
	calls []solana.Instruction
	tx    func(*solana.Transaction) // edits the compiled transaction
	wire  func([]byte) []byte       // edits its encoding
}

func newScene() *scene {
	s := &scene{payer: buyer, pin: pin.Pin{
		Ask: "one espresso", Network: pin.Sandbox, Buyer: buyer,
		Store: program.ClassStoreName, StoreAddress: program.StoreAddress(program.ClassStoreName), Authority: program.ClassAuthority,
		Product: "Espresso", PriceRaw: 1_000_000, Quantity: 1, Mint: program.ClassMint, Decimals: 6, BudgetRaw: 2_000_000,
		Destination: program.ATA(program.ClassAuthority, program.ClassMint),
	}}
	s.facts = factsFor(s.pin)
	s.calls = []solana.Instruction{s.purchase(nil)}
	return s
}

// factsFor is the class store and a buyer who can pay.
func factsFor(p pin.Pin) verify.Facts {
	menu := pin.Menu{Store: p.Store, Address: p.StoreAddress, Authority: p.Authority, PayMint: p.Mint, PayDecimals: 6}
	for _, product := range program.ClassStore().Products {
		menu.Products = append(menu.Products, pin.Product{Name: product.Name, PriceRaw: product.Price, Decimals: 6, Mint: product.Mint})
	}
	return verify.Facts{
		Menu: menu, Lamports: 1_000_000_000, AccountRent: accountRent, WalletRent: walletRent, BlockhashValid: true,
		Source:      verify.TokenAccount{Exists: true, Classic: true, Mint: p.Mint, Owner: p.Buyer, AmountRaw: 100_000_000},
		Destination: verify.TokenAccount{Exists: true, Classic: true, Mint: p.Mint, Owner: p.Authority},
	}
}

func (s *scene) purchase(edit func(*program.Purchase)) *solana.GenericInstruction {
	p := program.Purchase{Store: s.pin.Store, Product: s.pin.Product, Table: s.pin.Table, Buyer: s.pin.Buyer, Authority: s.pin.Authority, Mint: s.pin.Mint}
	if edit != nil {
		edit(&p)
	}
	return p.Instruction()
}

func (s *scene) first() *solana.GenericInstruction { return s.calls[0].(*solana.GenericInstruction) }
func (s *scene) add(calls ...solana.Instruction)   { s.calls = append(s.calls, calls...) }

// repin changes the pin, and has the store and the bytes agree with it.
func (s *scene) repin(edit func(*pin.Pin)) {
	edit(&s.pin)
	s.pin.Destination = program.ATA(s.pin.Authority, s.pin.Mint)
	s.facts = factsFor(s.pin)
	s.facts.Menu.Products = []pin.Product{{Name: s.pin.Product, PriceRaw: s.pin.PriceRaw, Decimals: 6, Mint: s.pin.Mint}}
	s.calls = slices.Repeat([]solana.Instruction{s.purchase(nil)}, int(s.pin.Quantity))
}

// lock puts the calls under a price lock built from the facts as they stand.
func (s *scene) lock() {
	b := program.LockBalances{TokenRaw: s.facts.Source.AmountRaw, Lamports: s.facts.Lamports}
	if !s.facts.Destination.Exists {
		b.RentLamports = accountRent
	}
	var calls []solana.Instruction
	for _, purchase := range s.calls {
		data, _ := purchase.Data()
		args, _ := program.DecodeStoreCall(data)
		line := slices.IndexFunc(s.pin.Lines(), func(item pin.Item) bool { return item.Product == args.Text })
		calls = append(calls, program.Allowance(s.pin, s.pin.Lines()[line].PriceRaw), purchase)
	}
	s.calls = slices.Concat(calls, program.NewLock(s.pin, b, s.terms.Memo).Instructions(s.pin))
	s.terms.Locked = true
}

func (s *scene) bytes(tb testing.TB) []byte {
	tb.Helper()
	tx, err := solana.NewTransaction(s.calls, blockhash, solana.TransactionPayer(s.payer))
	if err != nil {
		tb.Fatal(err)
	}
	if s.tx != nil {
		s.tx(tx)
	}
	wire, err := tx.MarshalBinary()
	if err != nil {
		tb.Fatal(err)
	}
	if s.wire != nil {
		return s.wire(wire)
	}
	return wire
}

func call(program solana.PublicKey, data []byte, accounts ...*solana.AccountMeta) solana.Instruction {
	return solana.NewInstruction(program, accounts, data)
}

func unitLimit(units uint32) solana.Instruction {
	return call(solana.ComputeBudget, binary.LittleEndian.AppendUint32([]byte{2}, units))
}

func unitPrice(microLamports uint64) solana.Instruction {
	return call(solana.ComputeBudget, binary.LittleEndian.AppendUint64([]byte{3}, microLamports))
}

func fields(refusals []pin.Refusal) string {
	var names []string
	for _, r := range refusals {
		names = append(names, string(r.Field))
	}
	return strings.Join(names, " ")
}

var allFields = strings.Fields("wire program instructions signers buyer store product price_raw mint quantity " +
	"destination table accounts fee token_account funds blockhash simulation")

// check runs Check and holds its answer to what every answer promises.
func check(tb testing.TB, p pin.Pin, wire []byte, facts verify.Facts, terms verify.Terms) (verify.Checked, verify.Report) {
	tb.Helper()
	checked, report := verify.Check(p, wire, facts, terms)
	message, err := checked.Message()
	if len(report.Mismatches) > 0 {
		if checked != (verify.Checked{}) {
			tb.Fatalf("refused on %s, yet there is something to sign", fields(report.Mismatches))
		}
	} else if err != nil || !bytes.Equal(message, wire[65:]) || checked.Digest() != p.Digest() || len(report.Unchecked) > 0 {
		tb.Fatalf("passed with message error %v, digest %s, unchecked %v", err, checked.Digest(), report.Unchecked)
	}

	var listed, failed []string
	for _, line := range report.Lines {
		listed = append(listed, string(line.Field))
		if !line.OK {
			failed = append(failed, string(line.Field))
		}
		if line.Asked.IsZero() || line.Found.IsZero() {
			tb.Fatalf("a line lacks a value: %s", line)
		}
	}
	want := slices.DeleteFunc(slices.Clone(allFields), func(f string) bool { return slices.Contains(report.Unchecked, pin.Field(f)) })
	if !slices.Equal(listed, want) || strings.Join(failed, " ") != fields(report.Mismatches) {
		tb.Fatalf("lines %v, unchecked %v, mismatches %s", report.Lines, report.Unchecked, fields(report.Mismatches))
	}
	for _, r := range report.Mismatches {
		if r.Asked.IsZero() || r.Found.IsZero() || r.Where == "" || r.Note == "" {
			tb.Fatalf("incomplete refusal: %+v", r)
		}
	}
	return checked, report
}

// A row edits an honest scene. It wants exactly these fields refused, and the
// first refusal or its note to say this.
type row struct {
	name       string
	edit       func(*scene)
	want, says string
}

func run(t *testing.T, rows []row) {
	for _, row := range rows {
		t.Run(row.name, func(t *testing.T) {
			s := newScene()
			row.edit(s)
			_, report := check(t, s.pin, s.bytes(t), s.facts, s.terms)
			expect(t, report.Mismatches, row.want, row.says)
		})
	}
}

func expect(t *testing.T, refusals []pin.Refusal, want, says string) {
	t.Helper()
	if got := fields(refusals); got != want {
		t.Fatalf("refused on %q, want %q", got, want)
	}
	if says == "" {
		return
	}
	if got := refusals[0].Error() + " | " + refusals[0].Note; !strings.Contains(got, says) {
		t.Errorf("got %s\nwant it to say %s", got, says)
	}
}
