package payment

// This file reads what an unrecorded transaction paid.

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/receipt"
)

// guardLife is how many slots after its guard a purchase could still land. A
// blockhash lasts 150 blocks, and this allows for every second slot to be skipped.
const guardLife = 300

var errMayStillPay = errors.New("it guards a purchase that can land for up to two minutes after it")

// A Posting is what a transaction did to an account, and who signed it.
type Posting struct {
	OwnSignature solana.Signature // zero unless the account's wallet signed it
	Blockhash    solana.Hash
	DebitRaw     uint64
	// Pays is true of a payment, even at a price of zero. A guard names no other token account.
	Pays bool
}

// PostingOf reads a transaction's effect on an account.
func PostingOf(tx receipt.Transaction, account PayingAccount) (p Posting) {
	change := tx.Tokens[account.Address]
	if change.Before > change.After {
		p.DebitRaw = change.Before - change.After
	}
	p.Pays = p.DebitRaw > 0 || len(tx.Tokens) > 1
	parsed, err := solana.TransactionFromBytes(tx.Bytes)
	if err != nil {
		return p // the buyer signs nothing that it cannot read
	}
	p.Blockhash = parsed.Message.RecentBlockhash
	i := slices.Index(parsed.Message.AccountKeys, account.Wallet)
	if i >= 0 && i < len(parsed.Signatures) {
		p.OwnSignature = parsed.Signatures[i]
	}
	return p
}

// A debitReader asks a node what tagged transactions paid.
type debitReader struct {
	node  Node
	trace *Trace
	poll  time.Duration

	later  *Listing // shared by all guards; it starts no earlier than a finalized slot
	waited bool     // for a purchase that could still land
}

// debitOf returns the payment behind a tagged transaction, or nil if there is none.
// With wait, it outlasts a guard whose purchase may still land.
func (r *debitReader) debitOf(ctx context.Context, u Unrecorded, wait bool) (*Debit, error) {
	tagged, err := r.posting(ctx, u.Account, u.Signature)
	switch {
	case err != nil || tagged.OwnSignature.IsZero():
		return nil, err
	case tagged.Pays:
		return &Debit{u.Signature, tagged.OwnSignature, tagged.DebitRaw}, nil
	}
	waiter := Waiter{Poll: r.poll}
	for {
		debit, err := r.purchaseAfter(ctx, u, tagged.Blockhash)
		if err != nil && r.waited && ctx.Err() != nil { // the error says only that the time is up
			return nil, errMayStillPay
		}
		if !wait || !errors.Is(err, errMayStillPay) {
			return debit, err
		}
		r.trace.Note("waiting until another home's purchase from this wallet lands, or can no longer land")
		r.later, r.waited = nil, true
		if !waiter.Pause(ctx) {
			return nil, err
		}
	}
}

// purchaseAfter finds the purchase that a guard protected. The purchase has no
// memo, but it shares the guard's blockhash.
func (r *debitReader) purchaseAfter(ctx context.Context, guard Unrecorded, blockhash solana.Hash) (*Debit, error) {
	if r.later == nil || r.later.Address != guard.Account.Address {
		horizon, err := r.node.Horizon(ctx)
		if err != nil {
			return nil, err
		}
		r.later = &Listing{Address: guard.Account.Address, MinSlot: horizon.Slot, OnLongRead: r.trace.tellListed}
	}
	if err := r.later.ReadBackTo(ctx, r.node, guard.Slot-1); err != nil {
		return nil, err
	}
	at := slices.IndexFunc(r.later.Entries, func(m receipt.Mention) bool { return m.Signature == guard.Signature })
	if at < 0 {
		return nil, errors.New("the node no longer lists it")
	}
	for _, entry := range slices.Backward(r.later.Entries[:at]) {
		if entry.Slot > guard.Slot+guardLife {
			return nil, nil
		}
		if entry.Error != "" {
			continue
		}
		posting, err := r.posting(ctx, guard.Account, entry.Signature)
		_, tagged := MemoIn(entry.Memo, guard.Account.Wallet)
		switch {
		case err != nil:
			return nil, err
		case posting.OwnSignature.IsZero(), tagged:
		case posting.Blockhash == blockhash && posting.Pays:
			return &Debit{entry.Signature, posting.OwnSignature, posting.DebitRaw}, nil
		}
	}
	if r.later.MinSlot <= guard.Slot+guardLife {
		return nil, errMayStillPay
	}
	return nil, nil
}

// posting waits until a listed transaction is final, and reads it.
func (r *debitReader) posting(ctx context.Context, account PayingAccount, signature solana.Signature) (Posting, error) {
	for waiter := (Waiter{Poll: r.poll}); ; {
		tx, unread := ReadListed(ctx, r.node, signature)
		if unread == nil {
			return PostingOf(tx, account), nil
		}
		status, err := r.node.Status(ctx, signature)
		if err != nil || !status.Seen || !waiter.Pause(ctx) {
			return Posting{}, unread
		}
	}
}
