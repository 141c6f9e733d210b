package journal

import (
	"context"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
)

func indexAbandoned(tx *bolt.Tx, seq uint64, isAbandoned bool) error {
	if isAbandoned {
		return abandoned.in(tx).Put(number(seq), []byte{})
	}
	return abandoned.in(tx).Delete(number(seq))
}

// Abandoned returns the attempts that were abandoned and have no receipt, oldest
// first. It upgrades an older journal, which has no index of them.
func (j *Journal) Abandoned(ctx context.Context) (records []payment.State, err error) {
	outdated := false
	read := func(tx *bolt.Tx) error {
		index := abandoned.in(tx)
		outdated = index == nil
		if outdated {
			return nil
		}
		return index.ForEach(func(seq, _ []byte) error {
			r, err := decode[payment.State](j, attempts.in(tx).Get(seq))
			records = append(records, r)
			return err
		})
	}
	if err := j.view(ctx, read); err != nil || !outdated {
		return records, err
	}
	if err := j.update(ctx, func(*bolt.Tx) error { return nil }); err != nil {
		return nil, err
	}
	err = j.view(ctx, read)
	return records, err
}
