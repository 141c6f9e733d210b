package journal

import (
	"context"
	"math/big"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
)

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
