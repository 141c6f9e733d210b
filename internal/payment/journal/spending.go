package journal

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/big"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
)

// Each daily scope has a table that maps the chain's time of a payment to the
// sum of all its payments so far. What a span of time has spent is then the
// difference of two entries, however long the history.

// sellerPrefix keeps the sellers' tables, which may be many, apart from the others.
const sellerPrefix = "seller "

// scopeName returns the name of a scope's table.
func scopeName(scope payment.DailyScope) string {
	if scope.Seller != "" {
		return fmt.Sprintf("%s%s %s %s", sellerPrefix, scope.Network, scope.Mint, scope.Seller)
	}
	return fmt.Sprintf("%s %s %s", scope.Network, scope.Mint, scope.Agent)
}

// tablesFrom returns the names of the spending tables that begin with prefix.
func tablesFrom(tx *bolt.Tx, prefix string) (names []string) {
	cursor := spending.in(tx).Cursor()
	for name, _ := cursor.Seek([]byte(prefix)); bytes.HasPrefix(name, []byte(prefix)); name, _ = cursor.Next() {
		names = append(names, string(name))
	}
	return names
}

func timeKey(t time.Time) []byte { return number(uint64(max(t.UnixMicro(), 0))) }

func spentSince(totals *bolt.Bucket, start time.Time) uint64 {
	if totals == nil {
		return 0
	}
	cursor := totals.Cursor()
	lastAt, last := cursor.Last()
	if bytes.Compare(lastAt, timeKey(start)) < 0 {
		return 0
	}
	cursor.Seek(timeKey(start))
	_, before := cursor.Prev()
	spent := new(big.Int).Sub(new(big.Int).SetBytes(last), new(big.Int).SetBytes(before))
	if !spent.IsUint64() {
		return math.MaxUint64
	}
	return spent.Uint64()
}

func spend(tx *bolt.Tx, table string, amountRaw uint64, at time.Time) error {
	totals, err := spending.in(tx).CreateBucketIfNotExists([]byte(table))
	if err != nil || amountRaw == 0 {
		return err
	}
	// A payment that is settled late counts from the last entry, so longer, never shorter.
	lastAt, last := totals.Cursor().Last()
	total := new(big.Int).Add(new(big.Int).SetBytes(last), new(big.Int).SetUint64(amountRaw))
	return totals.Put(number(max(toNumber(timeKey(at)), toNumber(lastAt)+1)), total.Bytes())
}

// A clockReading is a network's time as a node last told it, and the machine's then.
type clockReading struct {
	Chain   time.Time `json:"chain"`
	Machine time.Time `json:"machine"`
}

func clockKey(network pin.Network) []byte { return []byte("clock " + network) }

// orEstimate returns chainTime, unless no node has told it. Then it goes by how
// far the machine's clock has run since one did.
func (j *Journal) orEstimate(tx *bolt.Tx, network pin.Network, chainTime time.Time) time.Time {
	if !chainTime.IsZero() {
		return chainTime
	}
	last, err := decode[clockReading](j, meta.in(tx).Get(clockKey(network)))
	if err != nil {
		return j.now()
	}
	return last.Chain.Add(max(j.now().Sub(last.Machine), 0))
}

// sawTime notes a network's time, and brings back to it any payment that is
// dated in the future, as version 1 did under a clock that ran ahead. Such a
// payment then counts for one more Window instead of for good.
// Sellers may be many, so of their tables only that of scope is looked at.
func (j *Journal) sawTime(tx *bolt.Tx, scope payment.DailyScope, now time.Time) error {
	if now.IsZero() || j.lags(tx, scope.Network, now) {
		return nil
	}
	if err := j.dateLives(tx, scope.Network, now); err != nil {
		return err
	}
	tables := tablesFrom(tx, string(scope.Network)+" ")
	if scope.Seller != "" {
		tables = append(tables, tablesFrom(tx, scopeName(scope))...)
	}
	for _, table := range tables {
		if err := redate(tx, table, now); err != nil {
			return err
		}
	}
	return put(meta.in(tx), clockKey(scope.Network), clockReading{now, j.now()})
}

// redate moves a table's future payments to now.
func redate(tx *bolt.Tx, table string, now time.Time) error {
	const tolerance = 10 * time.Minute // between the nodes behind one URL
	totals, future := spending.in(tx).Bucket([]byte(table)), now.Add(tolerance)
	amountRaw := spentSince(totals, future)
	for {
		at, _ := totals.Cursor().Seek(timeKey(future))
		if at == nil {
			return spend(tx, table, amountRaw, now)
		}
		if err := totals.Delete(at); err != nil {
			return err
		}
	}
}

// lags reports whether a time comes from a node that has fallen behind. Dating
// payments back to it would free their daily totals. Where the chain's time seems
// to run backwards, the machine's clock says which of the two readings to believe.
func (j *Journal) lags(tx *bolt.Tx, network pin.Network, now time.Time) bool {
	last, err := decode[clockReading](j, meta.in(tx).Get(clockKey(network)))
	return err == nil && now.Before(last.Chain) && j.now().Sub(last.Chain).Abs() < j.now().Sub(now).Abs()
}

// UntilFreed returns how long it takes until payments of at least amountRaw have
// left a daily total's window. It reports false if the window holds less than
// that. A zero chainTime is estimated.
func (j *Journal) UntilFreed(
	ctx context.Context, scope payment.DailyScope, amountRaw uint64, chainTime time.Time,
) (wait time.Duration, frees bool, err error) {
	err = j.view(ctx, func(tx *bolt.Tx) error {
		totals := spending.in(tx).Bucket([]byte(scopeName(scope)))
		if totals == nil {
			return nil
		}
		start := j.orEstimate(tx, scope.Network, chainTime).Add(-payment.Window)
		cursor := totals.Cursor()
		cursor.Seek(timeKey(start))
		_, before := cursor.Prev()
		wanted := new(big.Int).Add(new(big.Int).SetBytes(before), new(big.Int).SetUint64(amountRaw))
		for at, total := cursor.Seek(timeKey(start)); at != nil; at, total = cursor.Next() {
			if new(big.Int).SetBytes(total).Cmp(wanted) >= 0 {
				wait, frees = time.UnixMicro(int64(toNumber(at))).Sub(start), true
				break
			}
		}
		return nil
	})
	return wait, frees, err
}
