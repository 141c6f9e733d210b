//go:build bench

package journal

import (
	"crypto/rand"
	"errors"
	"flag"
	"strconv"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
)

var (
	benchHome   = flag.String("home", "", "the home whose purchase 0 is to be copied")
	benchCopies = flag.Int("copies", 0, "how many copies to make")
	benchApart  = flag.Duration("apart", time.Microsecond, "the time between two copies, the last of which is just before the original")
)

// TestMultiply makes a long journal for the benchmarks, which run it with the
// flags above. It appends copies of a landed purchase, with the ids 1 to n and
// signatures of their own, thousands to a commit.
func TestMultiply(t *testing.T) {
	if *benchHome == "" {
		t.Skip("only the benchmarks have a home to fill")
	}
	const batch = 5000
	j, n := New(*benchHome), *benchCopies
	original, err := j.Latest(ctx, payment.Key{ID: "0"})
	must(t, err)
	for first := 1; first <= n; first += batch {
		must(t, j.update(ctx, func(tx *bolt.Tx) (err error) {
			attempts.in(tx).FillPercent = 0.9
			for id := first; err == nil && id <= min(first+batch-1, n); id++ {
				s := original
				s.Seq, err = attempts.in(tx).NextSequence()
				s.Key.ID, s.At = strconv.Itoa(id), original.At.Add(-time.Duration(n+1-id)**benchApart)
				rand.Read(s.Signed.Signature[:])
				err = errors.Join(err,
					put(attempts.in(tx), number(s.Seq), s),
					times.in(tx).Put(timeAndSeq(s.At, s.Seq), nil),
					requests.in(tx).Put([]byte(s.Key.String()), number(s.Seq)),
					signatures.in(tx).Put(s.Signed.Signature[:], number(s.Seq)),
					j.settle(tx, payment.State{}, s))
			}
			return err
		}))
	}
	if count, err := j.Count(ctx, Period{Before: original.At}); err != nil || count != n {
		t.Errorf("%d copies, %v", count, err)
	}
}
