package payment

import (
	"bytes"
	"context"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/receipt"
)

// firstPage is short, since little is new between two payments.
const firstPage = 20

// A Listing is an account's transactions from the newest back, as far as they have been read.
type Listing struct {
	Address solana.PublicKey
	Final   bool   // list finalized transactions only
	MinSlot uint64 // a node that has not reached this slot must fail, not answer
	// OnLongRead, if set, is told how many have been read before each page of the largest size.
	OnLongRead func(read int)

	Entries []receipt.Mention
	Ended   bool // the node has no older ones
}

// ReadUntil reads pages until enough accepts the oldest entry, or there are no more.
// The pages grow, since a busy wallet most often needs only a little more than the first.
func (l *Listing) ReadUntil(ctx context.Context, node Node, enough func(oldest receipt.Mention) bool) error {
	for !l.Ended {
		page := receipt.Page{Final: l.Final, MinSlot: l.MinSlot, Limit: firstPage}
		if read := len(l.Entries); read > 0 {
			oldest := l.Entries[read-1]
			if enough(oldest) {
				return nil
			}
			// A node that has not seen the oldest entry would answer that nothing is older.
			page.Before, page.MinSlot = oldest.Signature, oldest.Slot
			page.Limit = min(2*read, receipt.MaxPage)
		}
		if page.Limit == receipt.MaxPage && l.OnLongRead != nil {
			l.OnLongRead(len(l.Entries))
		}
		entries, err := node.Signatures(ctx, l.Address, page)
		if err != nil {
			return err
		}
		l.Entries = append(l.Entries, entries...)
		l.Ended = len(entries) < page.Limit
	}
	return nil
}

// ReadBackTo reads until the listing has an entry in the slot or before it.
func (l *Listing) ReadBackTo(ctx context.Context, node Node, slot uint64) error {
	return l.ReadUntil(ctx, node, func(oldest receipt.Mention) bool { return oldest.Slot <= slot })
}

// ReadListed reads a transaction of a listing, and fails if the node returns another.
func ReadListed(ctx context.Context, node Node, signature solana.Signature) (receipt.Transaction, error) {
	tx, err := node.Transaction(ctx, signature)
	if err != nil {
		return receipt.Transaction{}, err
	}
	if !bytes.Contains(tx.Bytes, signature[:]) {
		return receipt.Transaction{}, fmt.Errorf("the node returned another transaction than %s", signature)
	}
	return tx, nil
}
