package journal

import (
	"math"

	bolt "go.etcd.io/bbolt"
)

// Latest returns a request's latest attempt, or the zero Record.
func (j *Journal) Latest(key Key) (r Record, err error) {
	err = j.view(func(tx *bolt.Tx) error {
		r, err = j.latest(tx, key)
		return err
	})
	return r, err
}

func (j *Journal) latest(tx *bolt.Tx, key Key) (Record, error) {
	seq := requests.in(tx).Get([]byte(key.String()))
	if seq == nil {
		return Record{}, nil
	}
	return decode[Record](j, attempts.in(tx).Get(seq))
}

// Open returns the attempts that have not ended, oldest first.
func (j *Journal) Open() (records []Record, err error) {
	err = j.view(func(tx *bolt.Tx) error {
		return open.in(tx).ForEach(func(seq, _ []byte) error {
			r, err := decode[Record](j, attempts.in(tx).Get(seq))
			records = append(records, r)
			return err
		})
	})
	return records, err
}

// Each visits attempts, newest first, until visit returns false. The journal
// is not held while visit runs.
func (j *Journal) Each(visit func(Record) bool) error {
	for before := uint64(math.MaxUint64); ; {
		page, err := j.page(before)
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

func (j *Journal) page(before uint64) (page []Record, err error) {
	const size = 25
	err = j.view(func(tx *bolt.Tx) error {
		for seq := min(before-1, attempts.in(tx).Sequence()); seq > 0 && len(page) < size; seq-- {
			r, err := decode[Record](j, attempts.in(tx).Get(number(seq)))
			if err != nil {
				return err
			}
			page = append(page, r)
		}
		return nil
	})
	return page, err
}
