package merchant

import (
	"context"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// fieldSale is the field on which the number of a sale is refused.
const fieldSale pin.Field = "sale"

// A Delivery is a sale that is marked as delivered.
type Delivery struct {
	Store     string            `json:"store"`
	Authority solana.PublicKey  `json:"authority"`
	Sale      Sale              `json:"sale"`
	Signature *solana.Signature `json:"signature"` // nil if it was marked already
}

// Deliver marks a sale as delivered. The program lets any key do so, at any store.
func (m Merchant) Deliver(ctx context.Context, name string, id uint64) (Delivery, error) {
	store, err := Read(ctx, m.Node, name)
	if err != nil {
		return Delivery{}, err
	}
	i := slices.IndexFunc(store.Sales, func(s program.Sale) bool { return s.ID == id })
	if i < 0 { // the program would take the fee, succeed and change nothing
		return Delivery{}, unlisted(store, id)
	}
	d := Delivery{Store: name, Authority: store.Authority, Sale: saleOf(store, store.Sales[i])}
	if d.Sale.Marked {
		return d, nil
	}
	if err := m.afford(ctx, program.SignatureFee); err != nil {
		return Delivery{}, err
	}
	mark := program.StoreCall{Op: program.MarkDelivered, Store: name, Number: id}.Manage(m.Owner.Address(), solana.PublicKey{})
	signature, err := Submit(ctx, m.Node, m.Owner, []solana.Instruction{mark})
	d.Sale.Marked, d.Signature = err == nil, &signature
	return d, err
}

func unlisted(store program.Store, id uint64) error {
	r := &pin.Refusal{Field: fieldSale, Asked: pin.Number(id), Found: pin.Text("no sales"), Where: pin.InMenu,
		Note: "There is no such sale yet; `buyer store sales` lists the numbers."}
	if n := len(store.Sales); n > 0 {
		r.Found = pin.Text(fmt.Sprintf("sales %d to %d", store.Sales[0].ID, store.Sales[n-1].ID))
	}
	if id < store.TotalPurchases {
		r.Note = fmt.Sprintf("The program keeps only the latest %d sales, so this one can no longer be marked.", program.MaxSales)
	}
	return r
}
