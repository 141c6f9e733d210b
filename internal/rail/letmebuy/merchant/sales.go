package merchant

import (
	"context"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/solana/chain"
	"github.com/pinbuy/pinbuy/internal/solana/spl"
)

// Books are a store's recent sales beside what its owner really holds. The
// program records a sale whoever was paid, so only the holdings prove payment.
type Books struct {
	Store     string           `json:"store"`
	Authority solana.PublicKey `json:"authority"`
	Total     uint64           `json:"total_purchases"`
	Sales     []Sale           `json:"sales"` // the latest 20, oldest first
	Holdings  []Holding        `json:"holdings"`
}

// A Sale is one entry of the store's own list.
type Sale struct {
	ID       uint64           `json:"id"`
	At       string           `json:"at"`
	Product  string           `json:"product"`
	PriceRaw uint64           `json:"price_raw"`
	Table    uint8            `json:"table"`
	Buyer    solana.PublicKey `json:"buyer"`
}

// A Holding is a wallet's balance of one token.
type Holding struct {
	Mint   solana.PublicKey `json:"mint"`
	Raw    uint64           `json:"balance_raw"`
	Frozen bool             `json:"frozen,omitempty"`
}

// Sales reads any store's books. It needs no key.
func Sales(ctx context.Context, node *chain.Client, name string) (Books, error) {
	store, _, err := read(ctx, node, name)
	if err != nil {
		return Books{}, err
	}
	if store == nil {
		return Books{}, noStore(name)
	}
	books := Books{Store: name, Authority: store.Authority, Total: store.TotalPurchases, Sales: []Sale{}}
	for _, s := range store.Sales {
		books.Sales = append(books.Sales, Sale{s.ID, time.Unix(s.Timestamp, 0).UTC().Format(time.RFC3339), s.Product, s.Price, s.Table, s.Buyer})
	}
	var mints []solana.PublicKey
	for _, p := range store.Products {
		mints = append(mints, p.Mint)
	}
	_, books.Holdings, err = Balances(ctx, node, store.Authority, mints...)
	return books, err
}

// Balances returns a wallet's lamports and its holding of each distinct mint.
func Balances(ctx context.Context, node *chain.Client, owner solana.PublicKey, mints ...solana.PublicKey) (uint64, []Holding, error) {
	addresses, holdings := []solana.PublicKey{owner}, []Holding{}
	for i, mint := range mints {
		if !mint.IsZero() && !slices.Contains(mints[:i], mint) {
			addresses, holdings = append(addresses, spl.ATA(owner, mint)), append(holdings, Holding{Mint: mint})
		}
	}
	accounts, err := node.Accounts(ctx, addresses...)
	if err != nil {
		return 0, nil, err
	}
	for i, a := range accounts[1:] {
		// A token account can be handed to someone else and keep its address.
		if token, ok := spl.DecodeTokenAccount(a.Data); ok && a.Owner == solana.TokenProgramID && token.Owner == owner {
			holdings[i].Raw, holdings[i].Frozen = token.Amount, token.Frozen
		}
	}
	return accounts[0].Lamports, holdings, nil
}
