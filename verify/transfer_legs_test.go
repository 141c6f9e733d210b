package verify_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

// splitScene pays 10,000 by MPP in Token-2022: 8,750 and then 250 to the payee, and 1,000
// to a partner. Its calls are limit, price, transfer, memo, transfer, memo, transfer.
func splitScene(t *testing.T, fixed program.Invoice) *scene {
	s, partner := transferScene(t, pin.RailMPP, fixed), solana.PublicKey{7}
	s.pin.TokenProgram, s.facts.TokenProgram = solana.Token2022ProgramID, solana.Token2022ProgramID
	s.pin.Destination = s.pin.TokenAccount(s.pin.Authority)
	s.pin.Splits = pin.Splits{{Payee: s.pin.Authority, AmountRaw: 250, Memo: "operator"}, {Payee: partner, AmountRaw: 1000, Memo: "partner"}}
	for _, account := range []*verify.TokenAccount{&s.facts.Source, &s.facts.Destination} {
		account.Classic, account.Token2022 = false, true
	}
	s.facts.Splits = []verify.TokenAccount{s.facts.Destination, s.facts.Destination}
	s.facts.Splits[1].Owner = partner
	return s.built(t)
}

func (s *scene) at(i int) *solana.GenericInstruction { return s.calls[i].(*solana.GenericInstruction) }

func TestEachLegIsChecked(t *testing.T) {
	rows := []row{
		{"honest", func(*scene) {}, "", ""},
		{"a unit moved between legs", func(s *scene) { s.at(2).DataBytes[1]--; s.at(6).DataBytes[1]++ }, "price_raw", "asked 8750, found 8749"},
		{"a split of another amount", func(s *scene) { s.at(6).DataBytes[1]++ }, "price_raw", "asked 1000, found 1001"},
		{"a split to another account", func(s *scene) { s.at(6).AccountValues[2].PublicKey = stranger }, "destination", ""},
		{"a split by the other program", func(s *scene) { s.at(4).ProgID = solana.TokenProgramID }, "program", ""},
		{"a split left out", func(s *scene) { s.calls = s.calls[:5] }, "instructions", ""},
		{"a split paid twice", func(s *scene) { s.add(s.at(6)) }, "instructions", ""},
		{"memos swapped", func(s *scene) { s.calls[3], s.calls[5] = s.calls[5], s.calls[3] }, "instructions", `asked "operator"`},
		{"a nonce", func(s *scene) { s.add(call(solana.MemoProgramID, []byte(nonce))) }, "instructions", "another memo"},
		{"splits that take all", func(s *scene) { s.pin.Splits[1].AmountRaw = 9_750; s.built(t) }, "price_raw", "at least 1"},
		{"splits that overflow", func(s *scene) { s.pin.Splits[1].AmountRaw = math.MaxUint64; s.built(t) }, "price_raw", "at least 1"},
		{"a total over the budget", func(s *scene) { s.pin.BudgetRaw = 9_999 }, "price_raw", "found 10000"},
		{"tokens for the first leg only", func(s *scene) { s.facts.Source.AmountRaw = 9_999 }, "funds", ""},
		{"a split to the buyer", func(s *scene) { s.pin.Splits[1].Payee, s.facts.Splits[1].Owner = buyer, buyer; s.built(t) }, "destination", "other than the buyer"},
		{"a frozen partner", func(s *scene) { s.facts.Splits[1].Frozen = true }, "token_account", "frozen"},
		{"a partner's account given away", func(s *scene) { s.facts.Splits[1].Owner = stranger }, "token_account", "another owner"},
		{"a node that read no splits", func(s *scene) { s.facts.Splits = nil }, "token_account", "no account"},
		{"a classic account", func(s *scene) { s.facts.Splits[1].Classic, s.facts.Splits[1].Token2022 = true, false }, "token_account", "Token-2022"},
		{"a partner that demands its memo", func(s *scene) { s.facts.Splits[1].NeedsMemo = true }, "", ""},
		{"a payee that demands a memo it lacks", func(s *scene) { s.facts.Destination.NeedsMemo = true }, "token_account", "demands a memo"},
	}
	for name, fixed := range map[string]program.Invoice{"sponsored": {FeePayer: facilitator}, "own fee": {}} {
		noSOL := row{"no SOL", func(s *scene) { s.facts.Lamports = 1 }, map[string]string{"own fee": "funds"}[name], ""}
		for _, row := range append(slices.Clip(rows), noSOL) {
			t.Run(name+", "+row.name, func(t *testing.T) {
				s := splitScene(t, fixed)
				row.edit(s)
				_, report := verify.Check(s.pin, s.bytes(t), s.facts, s.terms)
				expect(t, report.Mismatches, row.want, row.says)
			})
		}
	}
}

func TestAPinCannotNameAnyProgram(t *testing.T) {
	s := splitScene(t, program.Invoice{})
	s.pin.TokenProgram = stranger
	s.pin.Destination = s.pin.TokenAccount(s.pin.Authority)
	expect(t, verify.Inspect(s.pin, s.built(t).bytes(t), nil).Mismatches, "program", "Token or Token-2022")
}

// MPP allows no nonce memo, so the compute limit tells two payments apart.
func TestEachNonceDrawsALimitThatServersAccept(t *testing.T) {
	p := splitScene(t, program.Invoice{FeePayer: facilitator}).pin
	for _, splits := range []int{0, 2, pin.MaxSplits} {
		p.Splits = pin.Splits{}
		for i := range splits {
			p.Splits[i] = pin.Split{Payee: p.Authority, AmountRaw: 1, Memo: "a memo of more than thirty-two bytes"}
		}
		limits := map[uint32]bool{}
		for i := range 100 {
			wire, _ := program.BuildTransfer(p, blockhash, fmt.Sprint(i), 0)
			tx, _ := solana.TransactionFromBytes(wire)
			limit := binary.LittleEndian.Uint32(tx.Message.Instructions[0].Data[1:])
			if limits[limit] = true; limit > 200_000 || limit < 15_000*uint32(1+splits) {
				t.Fatalf("%d splits: a limit of %d", splits, limit)
			}
		}
		if len(limits) < 98 {
			t.Errorf("%d splits: 100 nonces drew %d limits", splits, len(limits))
		}
	}
}

func TestBesideASellersMemoEachNonceDrawsAComputePrice(t *testing.T) {
	p := transferScene(t, pin.RailX402, program.Invoice{FeePayer: facilitator, Memo: "invoice 7"}).pin
	prices := map[uint64]bool{}
	for i := range 100 {
		wire, _ := program.BuildTransfer(p, blockhash, fmt.Sprint(i), 0)
		tx, _ := solana.TransactionFromBytes(wire)
		price := binary.LittleEndian.Uint64(tx.Message.Instructions[1].Data[1:])
		if prices[price] = true; price < 1 || price > 1024 {
			t.Fatalf("a price of %d", price)
		}
	}
	if len(prices) < 90 {
		t.Errorf("100 nonces drew %d prices", len(prices))
	}
}
