package merchant

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/receipt"
)

// A Verdict says whether a sale paid the store's owner.
type Verdict string

// The verdicts.
const (
	Paid    Verdict = "paid"
	Unpaid  Verdict = "unpaid"
	Unknown Verdict = "unknown"
)

// A Payment is what a sale's own transaction shows. Neither the sale nor the
// owner's balance can stand in: the program records a sale whoever was paid,
// and a balance also moves for other reasons.
type Payment struct {
	Verdict   Verdict           `json:"payment"`
	Why       string            `json:"why,omitempty"` // unless Paid
	Signature *solana.Signature `json:"signature"`
	Mint      *solana.PublicKey `json:"mint"`
}

var errNoTransaction = errors.New("the node shows no transaction that plainly made this sale")

// findPayments walks the store's history, newest first, until it has the
// payment of each sale. With an error it returns those that it has.
func findPayments(ctx context.Context, node *chain.Client, store program.Store, sales []program.Sale) (map[uint64]Payment, error) {
	const depth = 100 // transactions; deliveries and edits of the menu are among them
	payments := map[uint64]Payment{}
	page := receipt.Page{MinSlot: node.Floor(chain.Confirmed), Limit: depth}
	mentions, err := node.Signatures(ctx, program.StoreAddress(store.Name), page)
	for _, mention := range mentions {
		if len(payments) == len(sales) || !mention.BlockTime.IsZero() &&
			mention.BlockTime.Unix() < sales[0].Timestamp-clockSlack {
			break
		}
		if mention.Error != "" {
			continue
		}
		entry, _, err := node.LookupAt(ctx, chain.Confirmed, mention.Signature)
		if err != nil {
			return payments, err
		}
		for id, payment := range paymentsIn(entry, store, sales) {
			if _, newer := payments[id]; !newer { // a store that was opened again reuses its numbers
				payment.Signature = &mention.Signature
				payments[id] = payment
			}
		}
	}
	return payments, err
}

// clockSlack is the seconds by which a node's block time may trail the program's clock.
const clockSlack = 60

// paymentsIn judges those of the sales that a transaction made. Only its log
// numbers them. A long log is cut short, and then the numbers run on.
func paymentsIn(entry chain.Entry, store program.Store, sales []program.Sale) map[uint64]Payment {
	tx, err := entry.Decode()
	if err != nil || entry.Error != "" {
		return nil
	}
	purchases, logged := tx.Purchases(), tx.Sales
	if len(logged) > len(purchases) { // another program made one, and may have paid anyone
		return nil
	}
	var (
		payments = map[uint64]Payment{}
		owed     = map[solana.PublicKey]uint64{} // by token account, for the sales so far
		id       uint64
		numbered bool
	)
	for i, p := range purchases {
		if p.StoreAddress != program.StoreAddress(store.Name) {
			continue
		}
		id++
		if i < len(logged) {
			id, numbered = logged[i].ID, true
		}
		at := slices.IndexFunc(sales, func(s program.Sale) bool {
			return s.ID == id && s.Buyer == p.Buyer && s.Product == p.Product && s.Table == p.Table
		})
		if numbered && at >= 0 {
			owed[p.Destination] += sales[at].Price
			payments[id] = judge(p, entry, store.Authority, owed[p.Destination])
		}
	}
	return payments
}

func judge(p chain.Purchase, entry chain.Entry, owner solana.PublicKey, owed uint64) Payment {
	payment := Payment{Verdict: Unpaid, Mint: &p.Mint}
	balance, reported := entry.Tokens[p.Destination]
	gain := balance.After - min(balance.Before, balance.After)
	switch {
	case p.Payee == p.Buyer:
		payment.Why = "the buyer paid itself"
	case p.Payee != owner:
		payment.Why = "the money went to " + p.Payee.String()
	case !reported:
		payment.Verdict, payment.Why = Unknown, "the node's record lacks the owner's balance"
	case gain < owed:
		payment.Why = fmt.Sprintf("the owner gained %d raw, not %d", gain, owed)
	default:
		payment.Verdict = Paid
	}
	return payment
}
