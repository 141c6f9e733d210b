package journal

import (
	"bytes"
	"errors"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
)

// A free answer, or an outage before the pin, costs its caller nothing and binds
// nothing. A caller can cause any number of them, each with a new id and a new
// query, so the journal keeps only the latest.

// maxUnpinned is how many such records are kept.
const maxUnpinned = 10_000

// The values in the bucket unpinned. The bucket's sequence counts its entries.
var (
	onlyUnpinned = []byte{1} // every attempt at the id has been such a one, so the id can go with its last
	afterOthers  = []byte{0} // the id has other records, and needs its latest to find them
)

// keepUnpinned lists a record as one that may be removed, and removes the oldest
// such if there are too many. previous is the attempt before it, if there was one.
func (j *Journal) keepUnpinned(tx *bolt.Tx, previous, s payment.State) error {
	list, history := unpinned.in(tx), afterOthers
	if previous.Attempt == 0 || bytes.Equal(list.Get(number(previous.Seq)), onlyUnpinned) {
		history = onlyUnpinned
	}
	list.FillPercent = 0.9 // it is only appended to
	if err := list.Put(number(s.Seq), history); err != nil {
		return err
	}
	if list.Sequence() < j.maxUnpinned {
		return list.SetSequence(list.Sequence() + 1)
	}
	return j.removeOldestUnpinned(tx)
}

func (j *Journal) removeOldestUnpinned(tx *bolt.Tx) error {
	seq, history := unpinned.in(tx).Cursor().First()
	oldest, err := decode[payment.State](j, attempts.in(tx).Get(seq))
	if err != nil {
		return err
	}
	if !oldest.EndedUnpinned() {
		return j.damaged("a record that must be kept is listed for removal")
	}
	id := []byte(oldest.Key.String())
	isLatest := bytes.Equal(requests.in(tx).Get(id), seq)
	if isLatest && !bytes.Equal(history, onlyUnpinned) {
		return unpinned.in(tx).Delete(seq) // the record stays
	}
	if isLatest {
		err = requests.in(tx).Delete(id)
	}
	return errors.Join(err,
		attempts.in(tx).Delete(seq),
		times.in(tx).Delete(timeAndSeq(oldest.At, oldest.Seq)),
		unpinned.in(tx).Delete(seq))
}
