package journal

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/pin"
)

// Each budget has a table that maps the chain's time of a payment to the total
// of all payments so far. What a span of time has spent is then the difference
// of two entries, however long the history.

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

func spend(tx *bolt.Tx, budget string, amountRaw uint64, at time.Time) error {
	totals, err := spending.in(tx).CreateBucketIfNotExists([]byte(budget))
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
	if last, err := decode[clockReading](j, meta.in(tx).Get(clockKey(network))); err == nil {
		return last.Chain.Add(max(j.now().Sub(last.Machine), 0))
	}
	return j.now()
}

// sawTime notes a network's time, and brings back to it any payment that is
// dated in the future, as version 1 did under a clock that ran ahead. Such a
// payment then counts for one more Window instead of for good.
func (j *Journal) sawTime(tx *bolt.Tx, network pin.Network, now time.Time) error {
	const tolerance = 10 * time.Minute // between the nodes behind one URL
	if now.IsZero() || j.lags(tx, network, now) {
		return nil
	}
	var budgets []string
	err := spending.in(tx).ForEachBucket(func(name []byte) error {
		if strings.HasPrefix(string(name), string(network)+" ") {
			budgets = append(budgets, string(name))
		}
		return nil
	})
	for _, budget := range budgets {
		totals, future := spending.in(tx).Bucket([]byte(budget)), now.Add(tolerance)
		amountRaw := spentSince(totals, future)
		for err == nil {
			at, _ := totals.Cursor().Seek(timeKey(future))
			if at == nil {
				break
			}
			err = totals.Delete(at)
		}
		err = errors.Join(err, spend(tx, budget, amountRaw, now))
	}
	return errors.Join(err, put(meta.in(tx), clockKey(network), clockReading{now, j.now()}))
}

// lags reports whether a time comes from a node that has fallen behind. Dating
// payments back to it would free their budgets. Where the chain's time seems to
// run backwards, the machine's clock says which of the two readings to believe.
func (j *Journal) lags(tx *bolt.Tx, network pin.Network, now time.Time) bool {
	last, err := decode[clockReading](j, meta.in(tx).Get(clockKey(network)))
	return err == nil && now.Before(last.Chain) && j.now().Sub(last.Chain).Abs() < j.now().Sub(now).Abs()
}
