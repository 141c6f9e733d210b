//go:build bench

package journal

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
)

// Multiply appends copies of a landed purchase, with the ids 1 to n and
// signatures of their own, as if each had run. It is for benchmarks: it commits
// thousands at a time, where a purchase takes four commits.
func (j *Journal) Multiply(ctx context.Context, key payment.Key, n int) error {
	const batch = 5000
	r, err := j.Latest(ctx, key)
	for first := 1; err == nil && first <= n; first += batch {
		err = j.update(ctx, func(tx *bolt.Tx) (err error) {
			attempts.in(tx).FillPercent = 0.9
			for id := first; err == nil && id <= min(first+batch-1, n); id++ {
				r.Seq, err = attempts.in(tx).NextSequence()
				r.Key.ID, r.At = strconv.Itoa(id), r.At.Add(time.Microsecond)
				rand.Read(r.Signed.Signature[:])
				err = errors.Join(err,
					put(attempts.in(tx), number(r.Seq), r),
					times.in(tx).Put(timeAndSeq(r.At, r.Seq), nil),
					requests.in(tx).Put([]byte(r.Key.String()), number(r.Seq)),
					signatures.in(tx).Put(r.Signed.Signature[:], number(r.Seq)),
					j.settle(tx, payment.State{}, r))
			}
			return err
		})
	}
	return err
}
