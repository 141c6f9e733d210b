package journal

import (
	"context"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
)

// Latest returns a request's latest attempt, or the zero State.
func (j *Journal) Latest(ctx context.Context, key payment.Key) (r payment.State, err error) {
	err = j.view(ctx, func(tx *bolt.Tx) error {
		r, err = j.latest(tx, key)
		return err
	})
	return r, err
}

func (j *Journal) latest(tx *bolt.Tx, key payment.Key) (payment.State, error) {
	entry := requests.in(tx).Get([]byte(key.String()))
	if entry == nil {
		return payment.State{}, nil
	}
	return j.attemptOf(tx, key, entry)
}

// At returns the attempt with a sequence number, or the zero State if it signed
// nothing and has been merged into an earlier record or removed.
func (j *Journal) At(ctx context.Context, seq uint64) (s payment.State, err error) {
	err = j.view(ctx, func(tx *bolt.Tx) error {
		s, err = j.at(tx, seq)
		return err
	})
	return s, err
}

func (j *Journal) at(tx *bolt.Tx, seq uint64) (payment.State, error) {
	stored := attempts.in(tx).Get(number(seq))
	if stored == nil {
		return payment.State{}, nil
	}
	return decode[payment.State](j, stored)
}

// Open returns the attempts that have not ended, oldest first.
func (j *Journal) Open(ctx context.Context) (records []payment.State, err error) {
	err = j.view(ctx, func(tx *bolt.Tx) error {
		return open.in(tx).ForEach(func(seq, _ []byte) error {
			r, err := decode[payment.State](j, attempts.in(tx).Get(seq))
			records = append(records, r)
			return err
		})
	})
	return records, err
}
