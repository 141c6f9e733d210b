package ledger_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

func manage(by solana.PrivateKey, op program.StoreOp, text string, number uint64) solana.Instruction {
	return program.StoreCall{Op: op, Store: program.ClassStoreName, Text: text, Number: number}.Manage(by.PublicKey(), program.ClassMint)
}

func initialize(by solana.PrivateKey, name string) solana.Instruction {
	return program.StoreCall{Op: program.Initialize, Store: name}.Manage(by.PublicKey(), program.ClassMint)
}

func TestPurchase(t *testing.T) {
	w := manual(t)
	first := w.do(buyer, espresso(func(p *program.Purchase) { p.Table = 7 }))
	equal(t, "cost with the store's rent", startSOL-w.lamports(buyer), 5_000+1_488_440)
	w.do(buyer, espresso(), espresso())
	equal(t, "cost of both", startSOL-w.lamports(buyer), 10_000+1_488_440)
	equal(t, "buyer", w.tokens(buyer), startTokens-3*price)
	equal(t, "merchant", w.tokens(merchant), 3*price)
	equal(t, "counter", w.store().TotalPurchases, 3)
	sale := w.store().Sales[0]
	equal(t, "sale", sale, program.Sale{Buyer: buyer.PublicKey(), Price: price, Table: 7, Product: "Espresso", Timestamp: sale.Timestamp})

	event := must(base64.StdEncoding.DecodeString(strings.TrimPrefix(first.Logs[len(first.Logs)-2], "Program data: ")))
	equal(t, "event", hex.EncodeToString(event[:8]), "49256316c9e43815")
	equal(t, "event's store", solana.PublicKey(event[len(event)-32:]), program.StoreAddress(program.ClassStoreName))

	till := first.Changes[slices.IndexFunc(first.Changes, func(c ledger.Change) bool { return c.Address == program.ATA(merchant.PublicKey(), program.ClassMint) })]
	equal(t, "new account before", till.Before, ledger.Holding{})
	equal(t, "new account after", *till.After.Token, ledger.Tokens{Mint: program.ClassMint, Owner: merchant.PublicKey(), Amount: price, Decimals: 6})
}

func TestPurchaseErrors(t *testing.T) {
	w := manual(t)
	swapped := func(at int, address solana.PublicKey) solana.Instruction {
		in := espresso()
		in.AccountValues[at].PublicKey = address
		return in
	}
	w.do(stranger, initialize(stranger, "other"))
	w.fails(6002, buyer, espresso(func(p *program.Purchase) { p.Product = "espresso" }))
	w.fails(6003, buyer, espresso(func(p *program.Purchase) { p.Mint = program.LookalikeMint }))
	w.fails(3012, buyer, espresso(func(p *program.Purchase) { p.Store = "nowhere" }))
	w.fails(3012, stranger, espresso(func(p *program.Purchase) { p.Buyer = stranger.PublicKey() }))
	w.fails(3011, buyer, espresso(func(p *program.Purchase) { p.Authority = program.LookalikeMint }))
	w.fails(3010, stranger, func() solana.Instruction {
		in := espresso()
		in.AccountValues[program.AtBuyer].IsSigner = false
		return in
	}())
	w.fails(2006, buyer, swapped(program.AtStore, program.StoreAddress("other")))
	w.fails(3008, buyer, swapped(program.AtTokenProgram, solana.Token2022ProgramID))
	w.fails(3014, buyer, swapped(program.AtDestination, program.ATA(stranger.PublicKey(), program.ClassMint)))
	w.fails(3005, buyer, solana.NewInstruction(program.LetMeBuy, espresso().AccountValues[:8], espresso().DataBytes))
	w.fails(102, buyer, solana.NewInstruction(program.LetMeBuy, espresso().AccountValues, espresso().DataBytes[:20]))
	w.fails(101, buyer, solana.NewInstruction(program.LetMeBuy, nil, []byte("no such call")))
	ok(w.SetBalance(stranger.PublicKey(), program.ClassMint, price))
	w.fails(4, buyer, swapped(program.AtSource, program.ATA(stranger.PublicKey(), program.ClassMint)))
	ok(w.SetBalance(buyer.PublicKey(), program.ClassMint, price-1))
	w.fails(1, buyer, espresso())
	equal(t, "sales", w.store().TotalPurchases, 0)
}

func TestGaps(t *testing.T) {
	t.Run("anyone can be paid", func(t *testing.T) {
		w := manual(t)
		w.do(buyer, espresso(func(p *program.Purchase) { p.Authority = stranger.PublicKey() }))
		w.do(buyer, espresso(func(p *program.Purchase) { p.Authority = buyer.PublicKey() }))
		equal(t, "stranger", w.tokens(stranger), price)
		equal(t, "buyer", w.tokens(buyer), startTokens-price)
		equal(t, "sales", w.store().TotalPurchases, 2)
	})
	t.Run("the price is the one at landing", func(t *testing.T) {
		w := manual(t)
		signed := w.sign(buyer, espresso())
		w.do(merchant, manage(merchant, program.DeleteProduct, "Espresso", 0), manage(merchant, program.AddProduct, "Espresso", startTokens))
		must(w.Send(signed, ledger.SendOptions{}))
		equal(t, "buyer", w.tokens(buyer), 0)
	})
	t.Run("anyone can mark a delivery", func(t *testing.T) {
		w := manual(t)
		w.do(buyer, espresso())
		w.do(stranger, manage(stranger, program.MarkDelivered, "", 99))
		equal(t, "after an unknown id", w.store().Sales[0].Delivered, false)
		w.do(stranger, manage(stranger, program.MarkDelivered, "", 0))
		equal(t, "delivered", w.store().Sales[0].Delivered, true)
	})
	t.Run("a deleted name is anyone's", func(t *testing.T) {
		w := manual(t)
		w.do(buyer, espresso())
		w.do(merchant, manage(merchant, program.DeleteStore, "", 0))
		equal(t, "refund", w.lamports(merchant), startSOL-5_000+19_349_720)
		_, err := w.Store(program.ClassStoreName)
		equal(t, "gone", errors.Is(err, ledger.ErrNoStore), true)
		w.do(stranger, initialize(stranger, program.ClassStoreName))
		equal(t, "authority", w.store().Authority, stranger.PublicKey())
		equal(t, "counter", w.store().TotalPurchases, 0)
	})
	t.Run("old sales are dropped", func(t *testing.T) {
		w := manual(t)
		for range 22 {
			w.do(buyer, espresso())
		}
		equal(t, "listed", len(w.store().Sales), 20)
		equal(t, "oldest", w.store().Sales[0].ID, 2)
	})
	t.Run("stale bytes stay", func(t *testing.T) {
		w := manual(t)
		w.do(merchant, manage(merchant, program.DeleteProduct, "Espresso", 0))
		tail := must(w.Account(program.StoreAddress(program.ClassStoreName))).Data[len(w.store().Encode()):]
		equal(t, "stale", bytes.Contains(tail, []byte("your budget")), true)
	})
	t.Run("a product priced in SOL", func(t *testing.T) {
		w := manual(t)
		ok(errors.Join(w.SetMint(solana.SolMint, program.Mint{Decimals: 9}), w.SetBalance(buyer.PublicKey(), solana.SolMint, 0)))
		w.do(merchant, program.StoreCall{Op: program.AddProduct, Store: program.ClassStoreName, Text: "Tea", Number: 70_000}.Manage(merchant.PublicKey(), solana.SolMint))
		w.do(buyer, espresso(func(p *program.Purchase) { p.Product, p.Mint = "Tea", solana.SolMint }))
		equal(t, "merchant", w.lamports(merchant), startSOL-5_000+70_000)
	})
}

func TestManagement(t *testing.T) {
	w := manual(t)
	w.fails(0, stranger, initialize(stranger, program.ClassStoreName))
	w.fails(6009, stranger, initialize(stranger, "Cafe"))
	for _, op := range []program.StoreOp{program.AddProduct, program.DeleteProduct, program.UpdateChannel, program.UpdateDetails, program.DeleteStore} {
		w.fails(6004, stranger, manage(stranger, op, "Espresso", 1))
	}
	w.fails(6001, merchant, manage(merchant, program.AddProduct, "Espresso", 1))
	w.fails(6006, merchant, manage(merchant, program.AddProduct, "  ", 1))
	w.fails(6002, merchant, manage(merchant, program.DeleteProduct, "Tea", 0))
	for op, limit := range map[program.StoreOp]int{program.AddProduct: 32, program.UpdateChannel: 32, program.UpdateDetails: 128} {
		w.fails(6007, merchant, manage(merchant, op, strings.Repeat("x", limit+1), 0))
		w.do(merchant, manage(merchant, op, strings.Repeat("x", limit), 5))
	}
	store := w.store()
	equal(t, "product", store.Products[6], program.Product{Name: store.Channel, Price: 5, Decimals: 6, Mint: program.ClassMint})
	equal(t, "details", len(store.Details), 128)
	for i := len(store.Products); i < 20; i++ {
		w.do(merchant, manage(merchant, program.AddProduct, fmt.Sprint(i), 0))
	}
	w.fails(6008, merchant, manage(merchant, program.AddProduct, "one more", 0))

	w.do(stranger, initialize(stranger, "a-bar"))
	equal(t, "rent", startSOL-w.lamports(stranger), 5_000+19_349_720)
	stores := must(w.Stores())
	equal(t, "stores", stores[0].Name+" "+stores[1].Name, "a-bar "+program.ClassStoreName)
}
