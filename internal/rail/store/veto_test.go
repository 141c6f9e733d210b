package store

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/receipt"
)

// In these tests the purchase was checked at slot 100, after 50 sales, and the chain is read at slot 200.
func checkedRound() payment.State {
	before := receipt.Read{Slot: 100, TotalPurchases: 50}
	return payment.State{Pin: &round, Signed: &payment.Signed{Baseline: payment.Baseline{Before: before}}}
}

func lineAt(slot uint64, record *receipt.Transaction) payment.Line {
	return payment.Line{Mention: receipt.Mention{Signature: solana.Signature{byte(slot)}, Slot: slot}, Record: record}
}

func TestASaleLikeOursVetoesAnExpiryUnlessALineMadeIt(t *testing.T) {
	own := func(id uint64) receipt.Sale {
		return receipt.Sale{ID: id, Buyer: round.Buyer, Product: "Cake", Table: round.Table}
	}
	bought := func(slot uint64, store, product string, table uint8) payment.Line {
		purchase := program.Purchase{Store: store, Product: product, Table: table, Buyer: round.Buyer}
		wire, err := program.Unsigned(round.Buyer, solana.Hash{}, purchase.Instruction())
		if err != nil {
			t.Fatal(err)
		}
		return lineAt(slot, &receipt.Transaction{Bytes: wire})
	}
	cake := func(slot uint64) payment.Line { return bought(slot, "cafe", "Cake", round.Table) }
	failed := cake(150)
	failed.Record.Error = "no funds"
	one := []receipt.Sale{own(50)}
	for name, test := range map[string]struct {
		sales  []receipt.Sale
		line   payment.Line
		vetoed bool
	}{
		"others' sales":          {[]receipt.Sale{{ID: 50, Product: "Cake"}}, payment.Line{}, false},
		"ours from before":       {[]receipt.Sale{own(49)}, payment.Line{}, false},
		"one like ours":          {one, payment.Line{}, true},
		"explained":              {one, cake(150), false},
		"explained at the read":  {one, cake(200), false},
		"two, and one explained": {[]receipt.Sale{own(50), own(51)}, cake(150), true},
		"by one from before":     {one, cake(100), true},
		"by one after the read":  {one, cake(201), true},
		"by one that failed":     {one, failed, true},
		"by one that is unread":  {one, lineAt(150, nil), true},
		"by another store's":     {one, bought(150, "bar", "Cake", round.Table), true},
		"by another table's":     {one, bought(150, "cafe", "Cake", 0), true},
		"by another product":     {one, bought(150, "cafe", "Tea", round.Table), true},
	} {
		st := payment.Statement{Lines: []payment.Line{test.line}, After: receipt.Read{Slot: 200, Sales: test.sales}}
		if veto := new(Courier).Veto(checkedRound(), st); strings.Contains(fmt.Sprint(veto), "a sale") != test.vetoed {
			t.Errorf("%s: %v", name, veto)
		}
	}
}

func TestASpentGuardVetoesAnExpiryUnlessALineCouldHaveSpentIt(t *testing.T) {
	moved := func(slot, after uint64, failure string) payment.Line {
		tokens := map[solana.PublicKey]receipt.Change{round.Source(): {Before: 100, After: after}}
		return lineAt(slot, &receipt.Transaction{Tokens: tokens, Error: failure})
	}
	guard, none := moved(110, 100, ""), new(uint64)
	for name, test := range map[string]struct {
		guardSlot uint64
		left      *uint64
		line      payment.Line
		vetoed    bool
	}{
		"it stands":                {110, new(uint64(30)), payment.Line{}, false},
		"it was never confirmed":   {0, none, payment.Line{}, false},
		"the node does not tell":   {110, nil, payment.Line{}, false},
		"it is gone":               {110, none, payment.Line{}, true},
		"it is partly gone":        {110, new(uint64(29)), payment.Line{}, true},
		"after a Revoke":           {110, none, moved(150, 100, ""), false},
		"after a debit":            {110, none, moved(150, 70, ""), false},
		"after a deposit":          {110, none, moved(150, 130, ""), true},
		"after a failure":          {110, none, moved(150, 100, "error"), true},
		"after an unread line":     {110, none, lineAt(150, nil), true},
		"a debit before the guard": {110, none, moved(109, 70, ""), true},
	} {
		s := checkedRound()
		s.Signed.Guard, s.GuardSlot = &payment.Guard{Signature: guard.Signature, AllowanceRaw: 30}, test.guardSlot
		st := payment.Statement{Lines: []payment.Line{test.line, guard}, After: receipt.Read{Slot: 200, AllowanceRaw: test.left}}
		if veto := new(Courier).Veto(s, st); strings.Contains(fmt.Sprint(veto), "allowance") != test.vetoed {
			t.Errorf("%s: %v", name, veto)
		}
	}
}
