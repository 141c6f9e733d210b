package merchant

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/program"
)

// historyLag is how long a sale waits for the node's history to catch up with
// its accounts, before it is reported without a verdict.
const historyLag = 10 * time.Second

// A NewSale is a sale that a Watch has not reported before, with what its transaction shows of the payment.
type NewSale struct {
	Sale
	Payment
}

// A Gap is sales that left the store's list before they were seen.
type Gap struct {
	First uint64 `json:"first"`
	Count uint64 `json:"count"`
}

// News is what has happened at a store between two polls.
type News struct {
	Reopened bool // the store was closed and opened again, so its sales count from 0
	Missed   Gap
	Orders   []NewSale // oldest first
}

// A Watch follows a store's sales. It needs no key.
type Watch struct {
	node  *chain.Client
	name  string
	owner solana.PublicKey
	next  uint64 // the first sale that is not yet reported
	slot  uint64 // of the latest read, so that a node that lags cannot turn the count back

	patience time.Duration
	heldFrom time.Time // since when sale next has waited for its transaction
}

// NewWatch follows the sales that come after the books.
func NewWatch(node *chain.Client, books Books) *Watch {
	return &Watch{node: node, name: books.Store, owner: books.Authority, next: books.Total, slot: books.slot, patience: historyLag}
}

// Poll reads the store once. After an error it can be called again and loses
// nothing that the store still lists. A closed store is a *pin.Refusal.
func (w *Watch) Poll(ctx context.Context) (news News, err error) {
	accounts, slot, err := w.node.AccountsAt(ctx, chain.Confirmed, w.slot, program.StoreAddress(w.name))
	if err != nil {
		return News{}, err
	}
	store, gone := accounts[0].AsStore(w.name)
	w.slot = slot
	if gone != nil {
		return News{}, noStore(w.name)
	}
	news.Reopened = store.Authority != w.owner || store.TotalPurchases < w.next
	if news.Reopened {
		w.owner, w.next = store.Authority, 0
	}
	fresh := store.Sales
	for len(fresh) > 0 && fresh[0].ID < w.next {
		fresh = fresh[1:]
	}
	if oldest := store.TotalPurchases - uint64(len(fresh)); oldest > w.next {
		news.Missed, w.next = Gap{w.next, oldest - w.next}, oldest
	}
	if len(fresh) == 0 {
		return news, nil
	}
	payments, trouble := findPayments(ctx, w.node, store, fresh)
	fault, _ := errors.AsType[*chain.Error](trouble)
	hopeless := fault != nil && fault.NoHistory()
	for _, sale := range fresh {
		payment, found := payments[sale.ID]
		if !found {
			w.heldFrom = cmp.Or(w.heldFrom, time.Now())
			if !hopeless && time.Since(w.heldFrom) < w.patience {
				return news, nil
			}
			payment = Payment{Verdict: Unknown, Why: cmp.Or(trouble, errNoTransaction).Error()}
		}
		news.Orders, w.next = append(news.Orders, NewSale{saleOf(store, sale), payment}), sale.ID+1
	}
	w.heldFrom = time.Time{}
	return news, nil
}
