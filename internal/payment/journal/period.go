package journal

import (
	"bytes"
	"context"
	"math"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
)

// A Period chooses attempts by when they began, on the machine's clock. A zero
// time leaves that end open, so the zero Period holds every attempt.
type Period struct {
	Since  time.Time // the first moment within it
	Before time.Time // the first moment after it
}

// IsAll reports whether the period is open at both ends.
func (p Period) IsAll() bool { return p.Since.IsZero() && p.Before.IsZero() }

// Holds reports whether a moment is within the period.
func (p Period) Holds(at time.Time) bool {
	return !at.Before(p.Since) && (p.Before.IsZero() || at.Before(p.Before))
}

// timeAndSeq is an attempt's key in the bucket times. Sequence numbers alone
// cannot be searched by time, since the machine's clock may have been set back.
func timeAndSeq(at time.Time, seq uint64) []byte { return append(timeKey(at), number(seq)...) }

// Each visits attempts, newest first, until visit returns false. The journal
// is not held while visit runs.
func (j *Journal) Each(ctx context.Context, visit func(payment.State) bool) error {
	return j.Within(ctx, Period{}, visit)
}

// Within is Each for the attempts of a period, and reads no others.
func (j *Journal) Within(ctx context.Context, period Period, visit func(payment.State) bool) error {
	return scan(ctx, j, period, func(s payment.State) bool { return !period.Holds(s.At) || visit(s) })
}

// WithinBriefly is Within with no steps and checks, which take most of the time to read.
func (j *Journal) WithinBriefly(ctx context.Context, period Period, visit func(payment.State) bool) error {
	type brief struct {
		payment.State
		Steps  skipped `json:"steps"`
		Checks skipped `json:"checks"`
	}
	return scan(ctx, j, period, func(b brief) bool { return !period.Holds(b.At) || visit(b.State) })
}

// skipped takes any JSON value, and keeps none of it.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

// Count returns how many attempts Within would read, for a display of progress.
func (j *Journal) Count(ctx context.Context, period Period) (count int, err error) {
	err = j.view(ctx, func(tx *bolt.Tx) error {
		index, first, end := indexFor(tx, period)
		cursor := index.Cursor()
		for key, _ := cursor.Seek(first); key != nil && bytes.Compare(key, end) < 0; key, _ = cursor.Next() {
			count++
		}
		return nil
	})
	return count, err
}

// Folders returns the evidence folders that the attempts of a period name. It
// stops early if progress returns false.
func (j *Journal) Folders(ctx context.Context, period Period, progress func(done int) bool) ([]string, error) {
	var folders []string
	done := 0
	err := scan(ctx, j, period, func(s summary) bool {
		if s.Out != "" && period.Holds(s.At) && !slices.Contains(folders, s.Out) {
			folders = append(folders, s.Out)
		}
		done++
		return progress(done)
	})
	return folders, err
}

// indexFor returns the bucket that lists a period's attempts, and the range of
// its keys, each of which ends in a sequence number. A journal that has not been
// upgraded has no index of times, so there the range covers all attempts.
func indexFor(tx *bolt.Tx, period Period) (index *bolt.Bucket, first, end []byte) {
	end = number(math.MaxUint64)
	if period.IsAll() || times.in(tx) == nil {
		return attempts.in(tx), number(0), end
	}
	if !period.Before.IsZero() {
		end = timeKey(period.Before)
	}
	return times.in(tx), timeKey(period.Since), end
}

// scan decodes the attempts in indexFor's range as a T, last first. It copies
// them out a page at a time, so that payments wait for no decoding.
func scan[T any](ctx context.Context, j *Journal, period Period, visit func(T) bool) error {
	const firstPage, longestPage = 25, 400
	var position []byte // the key of the last attempt that was copied
	for size := firstPage; ; size = min(2*size, longestPage) {
		var page [][]byte
		err := j.view(ctx, func(tx *bolt.Tx) error {
			if times.in(tx) == nil {
				period = Period{} // stay with the same index, even if another process upgrades the journal
			}
			page, position = copyPage(tx, period, position, size)
			return nil
		})
		if err != nil {
			return err
		}
		for _, stored := range page {
			record, err := decode[T](j, stored)
			if err != nil || !visit(record) {
				return err
			}
		}
		if len(page) < size {
			return nil
		}
	}
}

// copyPage returns up to size stored attempts from before position, which is
// nil for the period's end, and the position to go on from.
func copyPage(tx *bolt.Tx, period Period, position []byte, size int) (page [][]byte, next []byte) {
	index, first, end := indexFor(tx, period)
	if position != nil {
		end = position
	}
	cursor := index.Cursor()
	key, _ := cursor.Seek(end)
	if key == nil {
		key, _ = cursor.Last()
	} else {
		key, _ = cursor.Prev()
	}
	for ; key != nil && bytes.Compare(key, first) >= 0 && len(page) < size; key, _ = cursor.Prev() {
		seq := key[len(key)-numberSize:]
		page = append(page, bytes.Clone(attempts.in(tx).Get(seq)))
		next = bytes.Clone(key)
	}
	return page, next
}
