package journal

import (
	"bytes"
	"context"
	"fmt"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
)

func walletName(s payment.State) string { return fmt.Sprintf("%s %s", s.Asked.Network, s.Asked.Buyer) }

// holdsOf returns what every key of s's wallet starts with, in the bucket holds.
func holdsOf(s payment.State) []byte { return []byte(walletName(s) + " ") }

// keepApart refuses an event that must wait for the wallet's other attempts, and
// keeps what they need to know of this one.
func (j *Journal) keepApart(tx *bolt.Tx, before, s payment.State, event payment.Event) error {
	switch event.(type) {
	case payment.Opened: // before is another attempt
		return nil
	case payment.Reserved, payment.Released, payment.RevokeSigned, payment.StrayRevokeSigned:
		wallet, err := j.wallet(tx, s)
		if err != nil {
			return err
		}
		if err := wallet.Admit(s, event); err != nil {
			return err
		}
	}
	if before.Hold() == s.Hold() {
		return nil
	}
	if payment.EndsFlight(before.Hold(), s.Hold()) {
		name := []byte(walletName(s))
		if err := settled.in(tx).Put(name, number(toNumber(settled.in(tx).Get(name))+1)); err != nil {
			return err
		}
	}
	return putHold(tx, s)
}

func putHold(tx *bolt.Tx, s payment.State) error {
	key := append(holdsOf(s), number(s.Seq)...)
	if s.Hold() == payment.HoldNone {
		return holds.in(tx).Delete(key)
	}
	return put(holds.in(tx), key, s.Holder())
}

// holdOld enters the open attempts of an older journal in the bucket holds, and
// lets their reservations lapse.
func (j *Journal) holdOld(tx *bolt.Tx) error {
	return open.in(tx).ForEach(func(seq, _ []byte) error {
		s, err := decode[payment.State](j, attempts.in(tx).Get(seq))
		if err != nil {
			return err
		}
		if s.Signed != nil {
			if err := j.noteLife(tx, s); err != nil {
				return err
			}
		}
		return putHold(tx, s)
	})
}

// Wallet reports on the other attempts that share s's key.
func (j *Journal) Wallet(ctx context.Context, s payment.State) (wallet payment.Wallet, err error) {
	err = j.view(ctx, func(tx *bolt.Tx) error {
		wallet, err = j.wallet(tx, s)
		return err
	})
	return wallet, err
}

func (j *Journal) wallet(tx *bolt.Tx, s payment.State) (payment.Wallet, error) {
	others, err := j.holders(tx, holdsOf(s), s.Seq)
	return payment.Wallet{Holders: others, Settled: toNumber(settled.in(tx).Get([]byte(walletName(s))))}, err
}

// Holders returns every attempt that has a hold on its wallet.
func (j *Journal) Holders(ctx context.Context) (all []payment.Holder, err error) {
	err = j.view(ctx, func(tx *bolt.Tx) error {
		all, err = j.holders(tx, nil, 0)
		return err
	})
	return all, err
}

func (j *Journal) holders(tx *bolt.Tx, prefix []byte, exceptSeq uint64) (found []payment.Holder, _ error) {
	if holds.in(tx) == nil { // an older journal gets the bucket with its first write
		return nil, nil
	}
	cursor := holds.in(tx).Cursor()
	for key, stored := cursor.Seek(prefix); key != nil && bytes.HasPrefix(key, prefix); key, stored = cursor.Next() {
		holder, err := decode[payment.Holder](j, stored)
		if err != nil {
			return nil, err
		}
		if holder.Seq != exceptSeq {
			found = append(found, holder)
		}
	}
	return found, nil
}
