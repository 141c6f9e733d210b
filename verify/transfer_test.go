package verify_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

var (
	facilitator = solana.PublicKey(bytes.Repeat([]byte{3}, 32))
	references  = []solana.PublicKey{{4}, {5}}
	nonce       = strings.Repeat("5a", 16)
)

// transferScene is an honest payment of 10,000, with the calls that the builder makes.
func transferScene(t *testing.T, rail pin.Rail, fixed program.Invoice) *scene {
	s := newScene()
	s.pin.Rail, s.pin.Invoice, s.pin.PriceRaw, s.pin.Store, s.pin.StoreAddress = rail, fixed.String(), 10_000, "https://seller.example", solana.PublicKey{}
	s.facts.Menu = pin.Menu{PayMint: program.ClassMint, PayDecimals: 6}
	return s.built(t)
}

// built replaces the scene's calls with those that the builder makes for its pin.
func (s *scene) built(t *testing.T) *scene {
	wire, err := program.BuildTransfer(s.pin, blockhash, nonce, 0)
	if err != nil {
		t.Fatal(err)
	}
	tx, _ := solana.TransactionFromBytes(wire)
	s.payer, s.calls = tx.Message.AccountKeys[0], nil
	for _, compiled := range tx.Message.Instructions {
		accounts, _ := compiled.ResolveInstructionAccounts(&tx.Message)
		s.add(call(tx.Message.AccountKeys[compiled.ProgramIDIndex], compiled.Data, accounts...))
	}
	return s
}

func (s *scene) transfer() *solana.GenericInstruction {
	return s.calls[slices.IndexFunc(s.calls, func(c solana.Instruction) bool { return c.ProgramID() == solana.TokenProgramID })].(*solana.GenericInstruction)
}

func runTransfers(t *testing.T, rail pin.Rail, fixed program.Invoice, rows []row) {
	for _, row := range rows {
		t.Run(string(rail)+" "+row.name, func(t *testing.T) {
			s := transferScene(t, rail, fixed)
			row.edit(s)
			checked, report := verify.Check(s.pin, s.bytes(t), s.facts, s.terms)
			expect(t, report.Mismatches, row.want, row.says)
			if _, err := checked.Message(); (err == nil) != (row.want == "") || len(report.Unchecked) > 0 && row.want == "" {
				t.Errorf("signable: %v; unchecked: %v", err, report.Unchecked)
			}
		})
	}
}

func TestTransfers(t *testing.T) {
	both := []row{
		{"honest", func(*scene) {}, "", ""},
		{"another amount", func(s *scene) { s.transfer().DataBytes[1]++ }, "price_raw", "asked 10000, found 10001"},
		{"over the budget", func(s *scene) { s.pin.BudgetRaw = 9_999 }, "price_raw", "asked at most 9999, found 10000"},
		{"nothing to pay", func(s *scene) { s.pin.PriceRaw = 0 }, "price_raw", "at least 1"},
		{"another source", func(s *scene) { s.transfer().AccountValues[0].PublicKey = stranger }, "accounts", "spend from"},
		{"another mint", func(s *scene) { s.transfer().AccountValues[1].PublicKey = stranger }, "mint", ""},
		{"another destination", func(s *scene) { s.transfer().AccountValues[2].PublicKey = stranger }, "destination", ""},
		{"a pin with a false destination", func(s *scene) { s.pin.Authority, s.facts.Destination.Owner = stranger, stranger }, "destination", "not its payee's"},
		{"another program", func(s *scene) { s.transfer().ProgID = solana.Token2022ProgramID }, "program", ""},
		{"a writable mint", func(s *scene) { s.transfer().AccountValues[1].IsWritable = true }, "accounts", "writable"},
		{"paid twice", func(s *scene) { s.add(s.transfer()) }, "instructions", "transfer"},
		{"an allowance too", func(s *scene) { s.add(program.ApproveChecked(source, program.ClassMint, stranger, buyer, 1, 6)) }, "instructions", "ApproveChecked"},
		{"in another order", func(s *scene) { slices.Reverse(s.calls) }, "instructions", ""},
		{"no mint", func(s *scene) { s.facts.Menu = pin.Menu{} }, "mint", "no mint"},
		{"a mint that has changed programs", func(s *scene) { s.facts.TokenProgram = solana.Token2022ProgramID }, "mint", "another program"},
		{"a mint with a fee", func(s *scene) { s.facts.MintObjection = "a transfer fee" }, "mint", "a transfer fee"},
		{"a payee for confidential transfers", func(s *scene) { s.facts.Destination.ConfidentialOnly = true }, "token_account", "confidential"},
		{"an unknown extension at the payee", func(s *scene) { s.facts.Destination.Objection = "extension 99" }, "token_account", "extension 99"},
		{"an unknown extension at the buyer", func(s *scene) { s.facts.Source.Objection = "extension 99" }, "token_account", "extension 99"},
		{"other decimals", func(s *scene) { s.facts.Menu.PayDecimals = 9 }, "mint", "9 decimals"},
		{"no payee account", func(s *scene) { s.facts.Destination = verify.TokenAccount{} }, "token_account", "no account"},
		{"a frozen payee", func(s *scene) { s.facts.Destination.Frozen = true }, "token_account", "frozen"},
		{"too few tokens", func(s *scene) { s.facts.Source.AmountRaw = 9_999 }, "funds", ""},
		{"an unknown blockhash", func(s *scene) { s.facts.BlockhashValid = false }, "blockhash", ""},
		{"a failing simulation", func(s *scene) { s.facts.SimulationError = "AccountNotFound" }, "simulation", ""},
		{"two units", func(s *scene) { s.pin.Quantity = 2 }, "quantity", ""},
	}
	runTransfers(t, pin.RailX402, program.Invoice{FeePayer: facilitator}, append(both, []row{
		{"a buyer with no SOL", func(s *scene) { s.facts.Lamports = 1 }, "", ""},
		{"a payee that demands a memo first", func(s *scene) { s.facts.Destination.NeedsMemo = true }, "token_account", "demands a memo"},
		{"splits", func(s *scene) { s.pin.Splits[0].AmountRaw = 1 }, "program price_raw token_account", ""},
		{"another fee payer", func(s *scene) { s.payer = stranger }, "fee", "another fee payer"},
		{"a memo that is no nonce", func(s *scene) { s.calls[3] = call(solana.MemoProgramID, []byte("my key")) }, "instructions", "a random nonce"},
		{"unread terms", func(s *scene) { s.pin.Invoice += "&tip=1" }, "program fee", ""},
	}...))
	runTransfers(t, pin.RailX402, program.Invoice{FeePayer: buyer}, []row{{"the buyer as fee payer", func(*scene) {}, "signers accounts", "anyone could send the bytes"}})
	runTransfers(t, pin.RailTransfer, program.Invoice{Memo: "order 7", References: references}, append(both, []row{
		{"another memo", func(s *scene) { s.calls[0] = call(solana.MemoProgramID, []byte("order 8")) }, "instructions", `asked "order 7"`},
		{"no memo", func(s *scene) { s.calls = s.calls[2:] }, "instructions", "asked memo, transfer, found transfer"},
		{"a payee that demands the memo", func(s *scene) { s.facts.Destination.NeedsMemo = true }, "", ""},
		{"references swapped", func(s *scene) { slices.Reverse(s.transfer().AccountValues[4:]) }, "accounts", "reference"},
		{"a reference dropped", func(s *scene) { s.transfer().AccountValues = s.transfer().AccountValues[:5] }, "accounts", "asked 6, found 5"},
		{"a priority fee", func(s *scene) { s.calls = slices.Insert(s.calls, 0, unitLimit(20_000), unitPrice(1e6)) }, "", ""},
		{"a ruinous fee", func(s *scene) { s.calls = slices.Insert(s.calls, 0, unitLimit(20_000), unitPrice(1e9)) }, "fee", "found 20005000"},
		{"no SOL for the fee", func(s *scene) { s.facts.Lamports = 1 }, "funds", "SOL"},
	}...))
	runTransfers(t, pin.RailTransfer, program.Invoice{References: []solana.PublicKey{buyer}}, []row{{"the buyer as a reference", func(*scene) {}, "accounts", "read-only reference"}})
}

func TestTheBuyerSignsSecond(t *testing.T) {
	s := transferScene(t, pin.RailX402, program.Invoice{FeePayer: facilitator})
	checked, _ := verify.Check(s.pin, s.bytes(t), s.facts, s.terms)
	message, _ := checked.Message()
	signature, _ := buyerKey.Sign(message)
	signed := checked.Transaction(signature)
	if got, err := verify.Signed(checked, signed); err != nil || got != signature || !bytes.Equal(signed[:65], append([]byte{2}, make([]byte, 64)...)) {
		t.Fatalf("%s, %v", got, err)
	}
	refusesSigned(t, checked, slices.Concat([]byte{2}, signature[:], signature[:], message))
	refusesSigned(t, checked, slices.Concat([]byte{2}, signature[:], make([]byte, 64), message))
}

// Only a blockhash, a nonce and what the seller's own fee payer spends are free.
func TestNoOtherByteOfATransferCanChange(t *testing.T) {
	for rail, fixed := range map[pin.Rail]program.Invoice{pin.RailX402: {FeePayer: facilitator, Memo: "invoice"}, pin.RailTransfer: {Memo: "m", References: references}} {
		s := transferScene(t, rail, fixed)
		wire := s.bytes(t)
		for i := len(wire) - len(program.Message(wire)); i < len(wire); i++ {
			for _, bit := range []byte{1, 2, 0x80} {
				changed := slices.Clone(wire)
				changed[i] ^= bit
				if _, report := verify.Check(s.pin, changed, s.facts, s.terms); len(report.Mismatches) > 0 {
					continue
				}
				tx, _ := solana.TransactionFromBytes(changed)
				tx.Message.RecentBlockhash = blockhash
				if rail == pin.RailX402 {
					copy(tx.Message.Instructions[0].Data[1:], s.calls[0].(*solana.GenericInstruction).DataBytes[1:])
					copy(tx.Message.Instructions[1].Data[1:], s.calls[1].(*solana.GenericInstruction).DataBytes[1:])
				}
				if rail == pin.RailTransfer {
					copy(tx.Message.Instructions[0].Data, nonce)
				}
				if restored, _ := tx.MarshalBinary(); !bytes.Equal(restored, wire) {
					t.Errorf("%s: byte %d ^ %#x passed", rail, i, bit)
				}
			}
		}
	}
}
