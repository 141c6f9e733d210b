package fault

import (
	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

// A Merchant runs a store that sells in one token. Each move is a signed
// transaction, so it can do only what the program lets any merchant do.
type Merchant struct {
	Ledger *ledger.Ledger
	Key    solana.PrivateKey // must hold SOL for the fees
	Store  string
	Mint   solana.PublicKey
}

// Open opens the store with one product. Anyone can take a name that is free.
func (m Merchant) Open(product string, priceRaw uint64) error {
	return m.submit(m.call(program.Initialize, "", 0), m.call(program.AddProduct, product, priceRaw))
}

// List adds a product to the menu.
func (m Merchant) List(product string, priceRaw uint64) error {
	return m.submit(m.call(program.AddProduct, product, priceRaw))
}

// Reprice lists a product again at another price, in one transaction.
func (m Merchant) Reprice(product string, priceRaw uint64) error {
	return m.submit(m.call(program.DeleteProduct, product, 0), m.call(program.AddProduct, product, priceRaw))
}

// Close deletes the store, which frees its name.
func (m Merchant) Close() error {
	store, err := m.Ledger.Store(m.Store)
	if err != nil {
		return err
	}
	var calls []solana.Instruction
	for _, product := range store.Products {
		calls = append(calls, m.call(program.DeleteProduct, product.Name, 0))
	}
	return m.submit(append(calls, m.call(program.DeleteStore, "", 0))...)
}

// CloseTill closes the merchant's empty token account and keeps its rent. The
// next buyer pays that rent again.
func (m Merchant) CloseTill() error {
	owner := m.Key.PublicKey()
	return m.submit(CloseAccount(program.ATA(owner, m.Mint), owner, owner))
}

// Pay sends tokens from the merchant to a wallet that has an account for them.
func (m Merchant) Pay(wallet solana.PublicKey, raw uint64) error {
	owner := m.Key.PublicKey()
	return m.submit(Transfer(program.ATA(owner, m.Mint), program.ATA(wallet, m.Mint), owner, raw))
}

func (m Merchant) call(op program.StoreOp, product string, priceRaw uint64) solana.Instruction {
	return program.StoreCall{Op: op, Store: m.Store, Text: product, Number: priceRaw}.Manage(m.Key.PublicKey(), m.Mint)
}

func (m Merchant) submit(calls ...solana.Instruction) error {
	_, err := m.Ledger.Submit([]solana.PrivateKey{m.Key}, calls...)
	return err
}
