package journal

import (
	"errors"
	"time"

	bolt "go.etcd.io/bbolt"
)

var (
	// ErrLost means that another process changed the request first.
	ErrLost = errors.New("another process has taken over this request")
	// ErrDuplicate means that another request already has this very signature.
	// The chain would run the two as one.
	ErrDuplicate = errors.New("another request has signed identical bytes")
)

// Begin records attempt r.Attempt, which must follow the request's latest, and
// that one must have ended. It returns the wallet's turn, for Reserve.
func (j *Journal) Begin(r Record) (Record, Turn, error) {
	var turn Turn
	err := j.update(func(tx *bolt.Tx) error {
		latest, err := j.latest(tx, r.Key)
		if err != nil {
			return err
		}
		if latest.Attempt+1 != r.Attempt || latest.Attempt > 0 && latest.End == nil {
			return ErrLost
		}
		if r.Seq, err = attempts.in(tx).NextSequence(); err != nil {
			return err
		}
		stamp := max(uint64(j.now().UnixMicro()), toNumber(meta.in(tx).Get([]byte("stamp")))+1)
		r.At, turn = time.UnixMicro(int64(stamp)).UTC(), turnOf(tx, r)
		if r.End == nil {
			err = open.in(tx).Put(number(r.Seq), []byte{})
		}
		attempts.in(tx).FillPercent = 0.9 // records are only appended
		return errors.Join(err,
			meta.in(tx).Put([]byte("stamp"), number(stamp)),
			requests.in(tx).Put([]byte(r.Key.String()), number(r.Seq)),
			put(attempts.in(tx), number(r.Seq), r))
	})
	return r, turn, err
}

// Commit saves an attempt's signed bytes: the point of no return.
func (j *Journal) Commit(r *Record, signed Signed) error {
	return j.advance(r, func(tx *bolt.Tx, next *Record) error {
		if next.Signed != nil || reserved.in(tx).Get(number(r.Seq)) == nil {
			return errors.New("only a reserved and unsigned attempt can be signed")
		}
		if signatures.in(tx).Get(signed.Signature[:]) != nil {
			return ErrDuplicate
		}
		if err := j.useApproval(tx, next); err != nil {
			return err
		}
		next.Signed = &signed
		return signatures.in(tx).Put(signed.Signature[:], number(r.Seq))
	})
}

// Finish ends an attempt, and turns its reservation into end.SpentRaw.
func (j *Journal) Finish(r *Record, end End) error {
	return j.advance(r, func(tx *bolt.Tx, next *Record) error {
		next.End = &end
		return errors.Join(open.in(tx).Delete(number(r.Seq)), j.release(tx, *next))
	})
}

// advance changes an open attempt if nobody else has since r was read. It
// updates r only once the change is durable.
func (j *Journal) advance(r *Record, change func(tx *bolt.Tx, next *Record) error) error {
	var next Record
	err := j.update(func(tx *bolt.Tx) error {
		next = *r
		next.Revision++
		stored, err := decode[struct {
			Revision uint64
			End      *struct{}
		}](j, attempts.in(tx).Get(number(r.Seq)))
		if err != nil {
			return err
		}
		if stored.Revision != r.Revision || stored.End != nil {
			return ErrLost
		}
		if err := change(tx, &next); err != nil {
			return err
		}
		return put(attempts.in(tx), number(r.Seq), next)
	})
	if err == nil {
		*r = next
	}
	return err
}
