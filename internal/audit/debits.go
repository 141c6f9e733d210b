package audit

// This file audits in the other direction: what has left the wallet that the journal lacks?

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// An OtherDebit is a payment from the wallet's account that the journal lacks.
type OtherDebit struct {
	Signature solana.Signature `json:"signature"`
	At        receipt.Time     `json:"at"`
	Mint      solana.PublicKey `json:"mint"`
	AmountRaw uint64           `json:"amount_raw"`
	// Tagged means that a buyer made it with this wallet. Any other is spending elsewhere.
	Tagged bool `json:"tagged"`
}

// A debitSearch compares the accounts that the records name with the journal.
type debitSearch struct {
	journal *journal.Journal
	network pin.Network

	began     time.Time                        // of the first record
	firstSlot map[payment.PayingAccount]uint64 // of each account's first signing; the largest number if it has none
	known     map[solana.Signature]bool        // the records' signatures, whose transactions need no reading
}

func newDebitSearch(j *journal.Journal, network pin.Network) *debitSearch {
	return &debitSearch{
		journal: j, network: network, firstSlot: map[payment.PayingAccount]uint64{}, known: map[solana.Signature]bool{},
	}
}

// note takes in one record.
func (d *debitSearch) note(r payment.State) {
	if d.began.IsZero() || r.At.Before(d.began) {
		d.began = r.At
	}
	if r.Asked.Buyer.IsZero() || r.Asked.Network != d.network || r.Source == receipt.Recorded {
		return
	}
	paying := pin.Pin{Network: r.Asked.Network, Buyer: r.Asked.Buyer, Mint: r.Asked.Mint}
	if r.Pin != nil { // only a pin knows the mint's program
		paying = *r.Pin
	}
	account := payment.AccountOf(paying)
	if _, known := d.firstSlot[account]; !known {
		d.firstSlot[account] = math.MaxUint64
	}
	if r.Signed == nil || r.Pin == nil {
		return
	}
	d.firstSlot[account] = min(d.firstSlot[account], r.Signed.Before.Slot)
	d.known[r.Signed.Signature] = true
	if r.End != nil && r.End.Receipt != nil {
		d.known[r.End.Receipt.Signature] = true
	}
	if guard := r.Signed.Guard; guard != nil {
		d.known[guard.Signature] = true
	}
}

func (d *debitSearch) hasAccounts() bool { return len(d.firstSlot) > 0 }

// run adds the debits that the journal lacks to a result. One with our tag is a finding.
// The error is errForgotten if the node may have dropped some of them.
func (d *debitSearch) run(ctx context.Context, node Node, horizon receipt.Horizon, result *Result) (gap error) {
	accounts := slices.SortedFunc(maps.Keys(d.firstSlot), func(a, b payment.PayingAccount) int {
		return cmp.Compare(a.Address.String(), b.Address.String())
	})
	for _, account := range accounts {
		unknown, reached, err := d.listUnknown(ctx, node, account)
		if err != nil {
			return err
		}
		if !reached && d.mayPredate(horizon) {
			gap = errForgotten
		}
		if err := d.read(ctx, node, account, unknown, result); err != nil {
			return err
		}
	}
	return gap
}

// mayPredate reports whether the home may be older than the node's history.
func (d *debitSearch) mayPredate(horizon receipt.Horizon) bool {
	const shortestSlot = 200 * time.Millisecond // half of what a cluster aims for
	keptSlots := horizon.Slot - min(horizon.Slot, horizon.FirstSlot)
	return horizon.FirstSlot > 0 && float64(keptSlots)*shortestSlot.Seconds() < time.Since(d.began).Seconds()
}

// listUnknown returns the account's final transactions that no record names, newest first.
// It also reports whether the listing has reached one from before the home.
func (d *debitSearch) listUnknown(
	ctx context.Context, node Node, account payment.PayingAccount,
) (unknown []receipt.Mention, reached bool, _ error) {
	// A record's time is the machine's, so the slot of a signing has the last word.
	isOlder := func(entry receipt.Mention) bool {
		return entry.Slot <= d.firstSlot[account] && !entry.BlockTime.After(d.began)
	}
	listing := payment.Listing{Address: account.Address, Final: true}
	if err := listing.ReadUntil(ctx, node, isOlder); err != nil {
		return nil, false, err
	}
	reached = slices.ContainsFunc(listing.Entries, isOlder)
	return slices.DeleteFunc(listing.Entries, func(entry receipt.Mention) bool {
		return isOlder(entry) || entry.Error != "" || d.known[entry.Signature]
	}), reached, nil
}

// read adds those of the unknown transactions that took tokens from the account.
func (d *debitSearch) read(
	ctx context.Context, node Node, account payment.PayingAccount, unknown []receipt.Mention, result *Result,
) error {
	guarded := map[solana.Hash]bool{} // a purchase on Gecko's bytes has its tag in a guard with the same blockhash
	for _, entry := range slices.Backward(unknown) {
		tx, err := payment.ReadListed(ctx, node, entry.Signature)
		if err != nil {
			return err
		}
		posting := payment.PostingOf(tx, account)
		recorded, err := d.journal.HasSigned(ctx, posting.OwnSignature)
		if err != nil {
			return err
		}
		_, hasTag := payment.MemoIn(entry.Memo, account.Wallet)
		tagged := !posting.OwnSignature.IsZero() && (hasTag || guarded[posting.Blockhash])
		switch {
		case recorded, d.known[posting.OwnSignature]:
		case posting.DebitRaw > 0:
			at := receipt.Time{Time: entry.BlockTime}
			result.addDebit(OtherDebit{entry.Signature, at, account.Mint, posting.DebitRaw, tagged})
		case tagged:
			guarded[posting.Blockhash] = true
		}
	}
	return nil
}

func (r *Result) addDebit(debit OtherDebit) {
	r.Counts.OtherDebits++
	if len(r.OtherDebits) < MaxListed {
		r.OtherDebits = append(r.OtherDebits, debit)
	}
	if debit.Tagged {
		r.add(finding(problemUnrecorded, "a buyer paid %d raw from this wallet in %s, and this journal has no record of it: "+
			"the home was restored from a backup, or another home uses the key", debit.AmountRaw, debit.Signature)[0])
	}
}
