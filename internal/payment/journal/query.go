package journal

import (
	"context"
	"math"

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
	seq := requests.in(tx).Get([]byte(key.String()))
	if seq == nil {
		return payment.State{}, nil
	}
	return decode[payment.State](j, attempts.in(tx).Get(seq))
}

// At returns the attempt with a sequence number.
func (j *Journal) At(ctx context.Context, seq uint64) (s payment.State, err error) {
	err = j.view(ctx, func(tx *bolt.Tx) error {
		s, err = decode[payment.State](j, attempts.in(tx).Get(number(seq)))
		return err
	})
	return s, err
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

// Each visits attempts, newest first, until visit returns false. The journal
// is not held while visit runs.
func (j *Journal) Each(ctx context.Context, visit func(payment.State) bool) error {
	for before := uint64(math.MaxUint64); ; {
		page, err := j.page(ctx, before)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, r := range page {
			if !visit(r) {
				return nil
			}
			before = r.Seq
		}
	}
}

func (j *Journal) page(ctx context.Context, before uint64) (page []payment.State, err error) {
	const size = 25
	err = j.view(ctx, func(tx *bolt.Tx) error {
		for seq := min(before-1, attempts.in(tx).Sequence()); seq > 0 && len(page) < size; seq-- {
			r, err := decode[payment.State](j, attempts.in(tx).Get(number(seq)))
			if err != nil {
				return err
			}
			page = append(page, r)
		}
		return nil
	})
	return page, err
}
