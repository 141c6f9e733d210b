package merchant

import (
	"context"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// Books are a store's recent sales beside what its owner really holds. The
// program records a sale whoever was paid, so only the holdings prove payment.
type Books struct {
	Store     string           `json:"store"`
	Authority solana.PublicKey `json:"authority"`
	Total     uint64           `json:"total_purchases"`
	Sales     []Sale           `json:"sales"` // the latest 20, oldest first
	Holdings  []Holding        `json:"holdings"`

	Decimals map[solana.PublicKey]uint8 `json:"-"` // by mint
	slot     uint64                     // of the read of the store
}

// A Sale is one entry of the store's own list.
type Sale struct {
	ID       uint64           `json:"id"`
	At       string           `json:"at"`
	Product  string           `json:"product"`
	PriceRaw uint64           `json:"price_raw"`
	Table    uint8            `json:"table"`
	Buyer    solana.PublicKey `json:"buyer"`
	// Marked is the program's "delivered" flag. Any signer can set it, so it proves nothing.
	Marked bool `json:"marked_delivered"`

	Decimals *uint8 `json:"-"` // of the product's mint, if the menu still lists it
}

func saleOf(store program.Store, s program.Sale) Sale {
	sale := Sale{
		ID: s.ID, At: time.Unix(s.Timestamp, 0).UTC().Format(time.RFC3339),
		Product: s.Product, PriceRaw: s.Price, Table: s.Table, Buyer: s.Buyer, Marked: s.Delivered,
	}
	if product, listed := store.Product(s.Product); listed {
		sale.Decimals = &product.Decimals
	}
	return sale
}

// A Holding is a wallet's balance of one token.
type Holding struct {
	Mint   solana.PublicKey `json:"mint"`
	Raw    uint64           `json:"balance_raw"`
	Frozen bool             `json:"frozen,omitempty"`
}

// Sales reads any store's books. It needs no key.
func Sales(ctx context.Context, node *chain.Client, name string) (Books, error) {
	store, account, err := read(ctx, node, name)
	if err != nil {
		return Books{}, err
	}
	if store == nil {
		return Books{}, noStore(name)
	}
	books := Books{slot: account.Slot, Store: name, Authority: store.Authority, Total: store.TotalPurchases, Sales: []Sale{}, Decimals: map[solana.PublicKey]uint8{}}
	for _, s := range store.Sales {
		books.Sales = append(books.Sales, saleOf(*store, s))
	}
	var mints []solana.PublicKey
	for _, p := range store.Products {
		mints, books.Decimals[p.Mint] = append(mints, p.Mint), p.Decimals
	}
	_, books.Holdings, err = Balances(ctx, node, store.Authority, mints...)
	return books, err
}

// Balances returns a wallet's lamports and its holding of each distinct mint.
func Balances(ctx context.Context, node *chain.Client, owner solana.PublicKey, mints ...solana.PublicKey) (uint64, []Holding, error) {
	addresses, holdings := []solana.PublicKey{owner}, []Holding{}
	for i, mint := range mints {
		if !mint.IsZero() && !slices.Contains(mints[:i], mint) {
			// A mint belongs to one token program, so at most one of its two accounts exists.
			in2022 := pin.Pin{Mint: mint, TokenProgram: solana.Token2022ProgramID}.TokenAccount(owner)
			addresses = append(addresses, program.ATA(owner, mint), in2022)
			holdings = append(holdings, Holding{Mint: mint})
		}
	}
	accounts, err := node.Accounts(ctx, addresses...)
	if err != nil {
		return 0, nil, err
	}
	for i, a := range accounts[1:] {
		// A token account can be handed to someone else and keep its address.
		token, _, ok := program.DecodeAnyTokenAccount(a.Owner, a.Data)
		if ok && token.Owner == owner {
			holdings[i/2].Raw, holdings[i/2].Frozen = token.Amount, token.Frozen
		}
	}
	return accounts[0].Lamports, holdings, nil
}
