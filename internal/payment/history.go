package payment

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gagliardetto/solana-go"
	"golang.org/x/sync/errgroup"

	"github.com/pinbuy/pinbuy/receipt"
)

const (
	// recordsAtOnce bounds the transactions that are being read from one node.
	recordsAtOnce = 8
	// maxRecords bounds the memory of a process that runs for long: about 15 MB an account.
	maxRecords = 10_000
	// closingPatience is how long a node's listing is given to reach the slot of one balance.
	closingPatience = 2 * time.Minute
)

// Statements keep what has been read of token accounts' statements, so that one listing
// serves all payments of an account and no transaction is read twice. The zero
// value is ready, and safe for concurrent use.
type Statements struct {
	mu        sync.Mutex
	histories map[historyKey]*accountHistory
	listings  atomic.Uint64 // how many have been started; each takes the next number
}

// Each node has a history of its own, or a witness would repeat our own node's word.
type historyKey struct {
	host    Host
	account solana.PublicKey
}

// An accountHistory is what one node has shown of one account.
type accountHistory struct {
	inUse chan struct{} // full while a payment reads or extends the history

	// The latest listing.
	number  uint64
	listing Listing

	// The latest read of the account, and of the seller that it was made for.
	closing   receipt.Read
	seller    string
	closingAt time.Time

	records map[solana.Signature]*receipt.Transaction
}

// closed reports whether the node had reached closing.Slot when it gave the listing.
func (a *accountHistory) closed() bool { return a.listing.MinSlot > 0 }

// A reading is a statement as far as it could be read for one payment.
type reading struct {
	Statement
	number uint64 // of its listing
	veto   error
	err    error // why some of it is missing
}

func (all *Statements) historyOf(host Host, account solana.PublicKey) *accountHistory {
	all.mu.Lock()
	defer all.mu.Unlock()
	name := historyKey{host, account}
	if all.histories == nil {
		all.histories = map[historyKey]*accountHistory{}
	}
	if all.histories[name] == nil {
		all.histories[name] = &accountHistory{inUse: make(chan struct{}, 1), records: map[solana.Signature]*receipt.Transaction{}}
	}
	return all.histories[name]
}

// read returns a payment's statement, from a listing whose number is above since.
// If the horizon is past the payment's life, the statement has a closing balance.
func (all *Statements) read(ctx context.Context, node Node, s State, h receipt.Horizon, vetoer Vetoer, since uint64) reading {
	history := all.historyOf(node.Host(), s.Pin.Source())
	select {
	case history.inUse <- struct{}{}:
		defer func() { <-history.inUse }()
	case <-ctx.Done():
		return reading{number: since, err: ctx.Err()}
	}
	if len(history.records) > maxRecords {
		clear(history.records)
	}

	deadSlot, outlived := s.Signed.deadSlot(h), s.Signed.Outlived(h)
	closingServes := history.closing.Slot >= deadSlot && (vetoer == nil || history.seller == s.Asked.Seller)
	var closeErr error
	if history.number <= since || outlived && (!history.closed() || !closingServes) {
		number := all.listings.Add(1)
		if outlived {
			closeErr = history.listAfterClosing(ctx, node, s, h, closingServes)
		}
		// Only "not there" needs the closing balance. A landing shows in any listing.
		if !outlived || closeErr != nil {
			if err := history.list(ctx, node, s, 0); err != nil {
				return reading{number: since, err: err}
			}
		}
		history.number = number
	}

	r := reading{number: history.number}
	r.err = history.complete(ctx, node, s, deadSlot)
	r.Statement = history.statement()
	if r.err == nil {
		r.err = closeErr
	}
	if r.err != nil || !outlived || vetoer == nil || vetoer.Veto(s, r.Statement) == nil {
		return r
	}
	r.err = history.readRecords(ctx, node, r.Since(s)) // a later line may explain what the rail sees
	r.Statement = history.statement()
	r.veto = vetoer.Veto(s, r.Statement)
	return r
}

// listAfterClosing reads the account, and then a listing that has reached that read.
// Some nodes list from an index that always trails, so after a failure the same
// read is kept: a newer one would be out of reach again.
func (a *accountHistory) listAfterClosing(ctx context.Context, node Node, s State, h receipt.Horizon, closingServes bool) error {
	awaited := closingServes && !a.closed() && time.Since(a.closingAt) < closingPatience
	if !awaited {
		closing, err := node.ReadFinal(ctx, *s.Pin, h.Slot)
		if err != nil {
			return err
		}
		a.closing, a.seller, a.closingAt = closing, s.Asked.Seller, time.Now()
		a.listing.MinSlot = 0 // it is older than this read
	}
	return a.list(ctx, node, s, a.closing.Slot)
}

// list reads the first page of a new listing, which closes at closingSlot unless that is zero.
func (a *accountHistory) list(ctx context.Context, node Node, s State, closingSlot uint64) error {
	fresh := Listing{Address: s.Pin.Source(), Final: true, MinSlot: closingSlot}
	if err := fresh.ReadBackTo(ctx, node, math.MaxUint64); err != nil {
		return err
	}
	if a.closed() && closingSlot == 0 {
		a.closing = receipt.Read{} // it has served, and is not one that is still awaited
	}
	a.listing = fresh
	return nil
}

// complete lists back to before a payment's check, and reads the lines that decide it.
func (a *accountHistory) complete(ctx context.Context, node Node, s State, deadSlot uint64) error {
	if err := a.listing.ReadBackTo(ctx, node, s.Signed.Before.Slot); err != nil {
		return err
	}
	for {
		lines, _ := a.statement().period(s, deadSlot)
		if !slices.ContainsFunc(lines, func(line Line) bool { return line.Record == nil }) {
			return nil
		}
		if err := a.readRecords(ctx, node, lines); err != nil {
			return err
		}
	}
}

// readRecords reads the lines that have no record yet. One failure does not stop
// the others, since any of them may be the payment.
func (a *accountHistory) readRecords(ctx context.Context, node Node, lines []Line) error {
	var (
		reads errgroup.Group
		mu    sync.Mutex
	)
	reads.SetLimit(recordsAtOnce)
	for _, line := range lines {
		if line.Record != nil {
			continue
		}
		reads.Go(func() error {
			tx, err := ReadListed(ctx, node, line.Signature)
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			a.records[line.Signature] = &tx
			return nil
		})
	}
	return reads.Wait()
}

func (a *accountHistory) statement() (st Statement) {
	if a.closed() {
		st.After = a.closing
	}
	st.Lines = make([]Line, len(a.listing.Entries))
	for i, mention := range a.listing.Entries {
		st.Lines[i] = Line{mention, a.records[mention.Signature]}
	}
	return st
}
