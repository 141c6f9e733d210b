package journal

// This file keeps the wallet's tagged transactions that no attempt here made.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"
	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
)

func accountName(a payment.PayingAccount) []byte {
	return fmt.Appendf(nil, "%s %s ", a.Network, a.Address)
}

func bookmarkKey(a payment.PayingAccount, onlyFor payment.Host) []byte {
	return fmt.Appendf(nil, "listed %s%s", accountName(a), onlyFor)
}

func tagPrefix(network pin.Network, tag payment.Tag) []byte {
	return fmt.Appendf(nil, "%s %s ", network, tag)
}

func unrecordedKey(u payment.Unrecorded) []byte {
	return append(tagPrefix(u.Account.Network, u.Memo.Tag()), u.Signature[:]...)
}

func unreadKey(u payment.Unrecorded) []byte {
	return slices.Concat(accountName(u.Account), timeKey(u.Time), u.Signature[:])
}

// lookUp reads a bucket that an older journal lacks until its first write.
func lookUp(tx *bolt.Tx, b bucket, key []byte) []byte {
	if b.in(tx) == nil {
		return nil
	}
	return b.in(tx).Get(key)
}

// valuesFrom returns the values of the keys from start on that begin with prefix.
func valuesFrom(tx *bolt.Tx, b bucket, prefix, start []byte) (values [][]byte) {
	if b.in(tx) == nil {
		return nil
	}
	cursor := b.in(tx).Cursor()
	for key, value := cursor.Seek(start); bytes.HasPrefix(key, prefix); key, value = cursor.Next() {
		values = append(values, value)
	}
	return values
}

// Bookmark returns an account's furthest one that a node may use.
func (j *Journal) Bookmark(
	ctx context.Context, account payment.PayingAccount, node payment.Host,
) (furthest payment.Bookmark, err error) {
	err = j.view(ctx, func(tx *bolt.Tx) error {
		for _, onlyFor := range []payment.Host{"", node} {
			slot := toNumber(meta.in(tx).Get(bookmarkKey(account, onlyFor)))
			if slot > furthest.Slot {
				furthest = payment.Bookmark{Slot: slot, OnlyFor: onlyFor}
			}
		}
		return nil
	})
	return furthest, err
}

// NoteListed keeps those of tagged whose memo no attempt has. It saves the
// bookmark in the same commit, unless its slot is zero.
func (j *Journal) NoteListed(
	ctx context.Context, account payment.PayingAccount, tagged []payment.Unrecorded, next payment.Bookmark,
) error {
	lacking := func(tx *bolt.Tx) []payment.Unrecorded {
		return slices.DeleteFunc(slices.Clone(tagged), func(u payment.Unrecorded) bool {
			return lookUp(tx, memos, []byte(u.Memo)) != nil || lookUp(tx, unrecorded, unrecordedKey(u)) != nil
		})
	}
	if next.Slot == 0 { // most often there is nothing to write
		news := tagged
		err := j.view(ctx, func(tx *bolt.Tx) error {
			news = lacking(tx)
			return nil
		})
		if err != nil || len(news) == 0 {
			return err
		}
	}
	return j.update(ctx, func(tx *bolt.Tx) error {
		for _, u := range lacking(tx) {
			if err := put(unrecorded.in(tx), unrecordedKey(u), u); err != nil {
				return err
			}
			if err := unread.in(tx).Put(unreadKey(u), unrecordedKey(u)); err != nil {
				return err
			}
		}
		if next.Slot == 0 {
			return nil
		}
		return meta.in(tx).Put(bookmarkKey(account, next.OnlyFor), number(next.Slot))
	})
}

// Unrecorded returns those that have a tag, and the account's unread ones of the
// day before chainTime. A zero chainTime is estimated.
func (j *Journal) Unrecorded(
	ctx context.Context, account payment.PayingAccount, tag payment.Tag, chainTime time.Time,
) (found []payment.Unrecorded, err error) {
	err = j.view(ctx, func(tx *bolt.Tx) error {
		since := j.orEstimate(tx, account.Network, chainTime).Add(-payment.Window)
		own := tagPrefix(account.Network, tag)
		records := valuesFrom(tx, unrecorded, own, own)
		dayStart := append(accountName(account), timeKey(since)...)
		for _, key := range valuesFrom(tx, unread, accountName(account), dayStart) {
			if !bytes.HasPrefix(key, own) {
				records = append(records, unrecorded.in(tx).Get(key))
			}
		}
		found, err = j.decodeUnrecorded(records)
		return err
	})
	return found, err
}

func (j *Journal) decodeUnrecorded(records [][]byte) (all []payment.Unrecorded, _ error) {
	for _, record := range records {
		u, err := decode[payment.Unrecorded](j, record)
		if err != nil {
			return nil, err
		}
		all = append(all, u)
	}
	return all, nil
}

// NoteRead keeps what a transaction paid, and counts it once. It drops one that
// paid nothing, or that an attempt signed after all, and then reports false.
func (j *Journal) NoteRead(ctx context.Context, u payment.Unrecorded, chainTime time.Time) (kept bool, err error) {
	err = j.update(ctx, func(tx *bolt.Tx) error {
		// A seller may choose the memo that we sign, and so can put a tag there.
		kept = u.Paid != nil && signatures.in(tx).Get(u.Paid.OwnSignature[:]) == nil
		if unread.in(tx).Get(unreadKey(u)) == nil {
			return nil // another caller has read it meanwhile
		}
		if err := unread.in(tx).Delete(unreadKey(u)); err != nil {
			return err
		}
		if !kept {
			return unrecorded.in(tx).Delete(unrecordedKey(u))
		}
		if j.orEstimate(tx, u.Account.Network, chainTime).Sub(u.Time) <= payment.Window {
			if err := spendUnrecorded(tx, u); err != nil {
				return err
			}
		}
		return put(unrecorded.in(tx), unrecordedKey(u), u)
	})
	return kept, err
}

func spendUnrecorded(tx *bolt.Tx, u payment.Unrecorded) error {
	wallet := payment.DailyScope{Network: u.Account.Network, Mint: u.Account.Mint}
	return errors.Join(
		spend(tx, scopeName(wallet), u.Paid.AmountRaw, u.Time),
		spend(tx, unrecordedTable(wallet, u.Memo.Tag().Agent()), u.Paid.AmountRaw, u.Time),
		spend(tx, unrecordedTable(wallet, everyAgent), u.Paid.AmountRaw, u.Time))
}

const everyAgent payment.AgentMark = "all"

func unrecordedTable(scope payment.DailyScope, agent payment.AgentMark) string {
	return fmt.Sprintf("%s %s unrecorded %s", scope.Network, scope.Mint, agent)
}

// unrecordedSince returns what other homes have spent of a scope, beyond what its
// own table holds. The chain does not name a seller, so every seller's total bears all of it.
func unrecordedSince(tx *bolt.Tx, scope payment.DailyScope, start time.Time) uint64 {
	var table string
	switch {
	case scope.Seller != "":
		table = unrecordedTable(scope, everyAgent)
	case scope.Agent != "":
		table = unrecordedTable(scope, payment.MarkOf(scope.Agent))
	default:
		return 0
	}
	return spentSince(spending.in(tx).Bucket([]byte(table)), start)
}

// refuseIfPaid keeps a request that another home has paid from being reserved. One that
// it may have paid must be checked again: another caller has listed it since the look-back.
func (j *Journal) refuseIfPaid(tx *bolt.Tx, s payment.State) error {
	own := tagPrefix(s.Asked.Network, s.Tag())
	found, err := j.decodeUnrecorded(valuesFrom(tx, unrecorded, own, own))
	for _, u := range found {
		if u.Paid != nil {
			return u.Refusal(s.Key.ID)
		}
	}
	if len(found) > 0 {
		return payment.ErrWalletBusy
	}
	return err
}

// HasSigned reports whether an attempt here made a signature.
func (j *Journal) HasSigned(ctx context.Context, signature solana.Signature) (signed bool, err error) {
	err = j.view(ctx, func(tx *bolt.Tx) error {
		signed = signatures.in(tx).Get(signature[:]) != nil
		return nil
	})
	return signed, err
}
