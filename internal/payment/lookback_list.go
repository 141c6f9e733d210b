package payment

// This file lists what is new on the paying account since the home last looked.

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pinbuy/pinbuy/receipt"
)

const (
	// lookBackTime is how far a home reads an account that it has never read.
	lookBackTime = 30 * 24 * time.Hour
	// lookBackSlots is about as long, at 400 ms a slot.
	lookBackSlots = uint64(lookBackTime / (400 * time.Millisecond))
)

// A lookBack is a listing that is read as far as the one before it.
type lookBack struct {
	Listing
	upTo uint64 // where that one began, or zero if there was none
}

// listed is what an attempt keeps of its look-back. It is zero for a Chain that cannot list.
type listed struct {
	isEmpty bool      // the node has no transaction of the account at all
	newest  time.Time // the block time of the newest one, if the node knows it
}

// listNew saves the tagged transactions that are new on the account.
func listNew(ctx context.Context, log UnrecordedLog, node Node, account PayingAccount, t *Trace) (listed, error) {
	earlier, err := log.Bookmark(ctx, account, node.Host())
	if err != nil {
		return listed{}, err
	}
	list := lookBack{Listing{Address: account.Address, OnLongRead: t.tellListed}, earlier.Slot}
	var horizon receipt.Horizon
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return list.ReadUntil(groupCtx, node, list.hasAllNew) })
	if earlier.Slot == 0 {
		group.Go(func() (err error) {
			horizon, err = node.Horizon(groupCtx)
			return err
		})
	}
	err = group.Wait()
	if errors.Is(err, errors.ErrUnsupported) {
		t.Warn("this Chain cannot list an account's transactions, " +
			"so an id that another home has paid would not be noticed")
		return listed{}, nil
	}
	if err != nil {
		return listed{}, Outage(fmt.Errorf("the wallet's earlier payments could not be listed: %w", err))
	}
	next := Bookmark{Slot: list.nextUpTo(), OnlyFor: earlier.OnlyFor}
	if gap := list.gap(horizon); gap != nil {
		t.Warn("%v", gap)
		next.OnlyFor = node.Host()
	}
	if len(list.Entries) == 0 {
		return listed{isEmpty: true}, nil
	}
	return listed{newest: list.Entries[0].BlockTime}, log.NoteListed(ctx, account, list.tagged(account), next)
}

func (t *Trace) tellListed(read int) {
	t.Note("reading the wallet's earlier transactions: %d so far", read)
}

// follows reports whether the listing carries on from an earlier one. It does not
// if there was none, or if this node is behind the one that gave it.
func (l *lookBack) follows() bool { return l.upTo > 0 && l.Entries[0].Slot >= l.upTo }

// hasAllNew reports whether a listing that ends with oldest has gone back far enough.
func (l *lookBack) hasAllNew(oldest receipt.Mention) bool {
	if l.follows() {
		return oldest.Slot < l.upTo
	}
	return !oldest.BlockTime.IsZero() && l.Entries[0].BlockTime.Sub(oldest.BlockTime) > lookBackTime
}

// gap names the part of the history that the node has dropped and the home has not seen, or returns nil.
func (l *lookBack) gap(horizon receipt.Horizon) error {
	switch {
	case !l.Ended:
		return nil
	case l.upTo == 0 && horizon.FirstSlot > 0 && horizon.FirstSlot+lookBackSlots > horizon.Slot:
		return fmt.Errorf("this home is new to the wallet, and the node's history does not go back 30 days; "+
			"an id that was paid before slot %d would not be noticed", horizon.FirstSlot)
	case l.upTo > 0 && (len(l.Entries) == 0 || l.Entries[len(l.Entries)-1].Slot > l.upTo):
		return fmt.Errorf("the node's history does not go back to slot %d, where this home last looked; "+
			"an id that another home has paid since then might not be noticed", l.upTo)
	default:
		return nil
	}
}

// nextUpTo returns the slot from which the next listing may start, or zero to
// keep the old one. Keeping it while it is near spares a commit for most payments.
func (l *lookBack) nextUpTo() uint64 {
	const near = firstPage / 2
	if len(l.Entries) == 0 {
		return 0
	}
	reached := l.Entries[min(near, len(l.Entries)-1)].Slot <= l.upTo
	if l.follows() && reached {
		return 0
	}
	return l.Entries[0].Slot
}

// tagged returns the new transactions that ran cleanly and have the wallet's tag.
func (l *lookBack) tagged(account PayingAccount) (found []Unrecorded) {
	at := time.Now() // a node may not know a block's time, and then the next newer one stands in
	for _, entry := range l.Entries {
		if !entry.BlockTime.IsZero() {
			at = entry.BlockTime
		}
		memo, ours := MemoIn(entry.Memo, account.Wallet)
		seenBefore := l.follows() && entry.Slot < l.upTo
		if ours && entry.Error == "" && !seenBefore {
			found = append(found, Unrecorded{
				Account: account, Memo: memo, Signature: entry.Signature, Slot: entry.Slot, Time: at,
			})
		}
	}
	return found
}
