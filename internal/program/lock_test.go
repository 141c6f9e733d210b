package program_test

import (
	"encoding/hex"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

func espressos(quantity uint64) pin.Pin {
	return pin.Pin{
		Buyer: solana.PublicKey{1}, Store: program.ClassStoreName, Authority: program.ClassAuthority,
		Product: "Espresso", PriceRaw: 0x10, Quantity: quantity, Mint: program.ClassMint, Decimals: 6,
	}
}

var withMemo = program.Lock{Memo: strings.Repeat("ab", 32)}

func TestBuild(t *testing.T) {
	const allowance = "0d100000000000000006"
	const purchase = "c13ee38869d4c9140d000000646576337061636b2d6361666508000000457370726573736f00"
	for name, c := range map[string]struct {
		balances        program.LockBalances
		floor, solFloor string
	}{
		"funded": {program.LockBalances{TokenRaw: 0x50, Lamports: 5000 + 0x99, RentLamports: 0x22}, "0c300000000000000006", "020000007700000000000000"},
		"short":  {program.LockBalances{TokenRaw: 0x1f, Lamports: 5001, RentLamports: 2}, "0c000000000000000006", "020000000000000000000000"},
	} {
		wire, err := program.BuildLocked(espressos(2), program.NewLock(espressos(2), c.balances, "ab"), solana.Hash{9})
		if err != nil {
			t.Fatal(err)
		}
		tx, err := solana.TransactionFromBytes(wire)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, call := range tx.Message.Instructions {
			got = append(got, hex.EncodeToString(call.Data))
		}
		want := []string{allowance, purchase, allowance, purchase, "05", c.floor, c.solFloor, "6162"}
		if !slices.Equal(got, want) || tx.Message.RecentBlockhash != (solana.Hash{9}) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

// A guard that named an account of its own could give funds away.
func TestGuardsTouchOnlyTheBuyer(t *testing.T) {
	p := espressos(1)
	source := program.ATA(p.Buyer, p.Mint)
	for _, guard := range slices.Concat(program.Guard(p, "ab"), withMemo.Instructions(p)) {
		for _, account := range guard.Accounts() {
			if !slices.Contains([]solana.PublicKey{p.Buyer, source, p.Mint}, account.PublicKey) {
				t.Errorf("a guard names %s", account.PublicKey)
			}
		}
	}
}

func TestQuantityMustFit(t *testing.T) {
	if wire, err := program.BuildLocked(espressos(10), withMemo, solana.Hash{}); err != nil || len(wire) > program.MaxTransaction {
		t.Errorf("10 units: %d bytes, %v", len(wire), err)
	}
	for quantity, want := range map[uint64]string{0: "nothing to buy", 11: "at most 10", math.MaxUint64: "at most 10"} {
		_, err := program.BuildLocked(espressos(quantity), withMemo, solana.Hash{})
		if r, ok := errors.AsType[*pin.Refusal](err); !ok || r.Field != pin.FieldQuantity || r.Found.String() != want {
			t.Errorf("%d units: %v", quantity, err)
		}
	}
}

func TestARoundSaysHowMuchFits(t *testing.T) {
	for teas, want := range map[uint64]string{
		9:  `asked 14, found at most 10: one transaction holds only 9 × "Teaspoon", 1 × "Espresso"; split the order`,
		10: `asked 15, found at most 10: one transaction holds only 10 × "Teaspoon"; split the order`,
	} {
		p := espressos(0).WithLines(pin.Item{Product: "Teaspoon", Quantity: teas}, pin.Item{Product: "Espresso", Quantity: 5})
		_, err := program.BuildLocked(p, withMemo, solana.Hash{})
		if r, ok := errors.AsType[*pin.Refusal](err); !ok || r.Error()+": "+r.Note != "quantity: "+want {
			t.Errorf("got %#v, want %s", err, want)
		}
	}
}

// Left out of the lamport guard, the fee would abort an honest purchase.
func TestPriorityFeeLowersTheLamportGuard(t *testing.T) {
	const limit = 45_000 + 2*55_000 + 25_000
	b := program.LockBalances{Lamports: 5000 + limit/1000 + 0x22 + 0x77, RentLamports: 0x22, PriorityFee: 1000}
	var got []string
	for _, guard := range program.NewLock(espressos(2), b, "").Instructions(espressos(2))[2:] {
		data, _ := guard.Data()
		got = append(got, hex.EncodeToString(data))
	}
	if want := []string{"020000007700000000000000", "0220bf0200", "03e803000000000000"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
