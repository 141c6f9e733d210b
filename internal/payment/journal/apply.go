package journal

import (
	"context"
	"errors"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
)

// Apply is the only way to change an attempt. It reads the request's latest
// state, passes each event through payment.Next and saves the result, all in
// one transaction: if any event is refused, nothing changes.
func (j *Journal) Apply(ctx context.Context, key payment.Key, events ...payment.Event) (payment.State, error) {
	var s payment.State
	err := j.update(ctx, func(tx *bolt.Tx) error {
		before, err := j.latest(tx, key)
		if err != nil {
			return err
		}
		s, err = j.steps(tx, key, before, events...)
		if err == nil && s.Seq != before.Seq && s.EndedUnpinned() {
			return j.keepUnpinned(tx, before, s)
		}
		return err
	})
	if err != nil {
		return payment.State{}, j.afterRefusal(ctx, err)
	}
	return s, nil
}

// ApplyAt is Apply for the attempt with a sequence number. A guard can outlast its
// attempt, so that need not be the request's latest. It opens no attempt.
func (j *Journal) ApplyAt(ctx context.Context, seq uint64, event payment.Event) (s payment.State, err error) {
	if _, opens := event.(payment.Opened); opens {
		return s, payment.ErrInvalid
	}
	err = j.update(ctx, func(tx *bolt.Tx) error {
		before, err := j.at(tx, seq)
		if err != nil {
			return err
		}
		s, err = j.steps(tx, before.Key, before, event)
		return err
	})
	if err != nil {
		return payment.State{}, err
	}
	return s, nil
}

// steps saves the state that follows some events, and announces its outcome if that is new.
func (j *Journal) steps(tx *bolt.Tx, key payment.Key, s payment.State, events ...payment.Event) (payment.State, error) {
	isNews := false
	for _, event := range events {
		next, err := j.step(tx, key, s, event)
		if err != nil {
			return s, err
		}
		isNews = isNews || changesOutcome(s, next)
		s = next
	}
	repeatsItself := s.RecordedAs != nil && *s.RecordedAs == key
	if !isNews || repeatsItself {
		return s, nil
	}
	return s, j.announce(tx, s)
}

// step saves the state that follows one event.
func (j *Journal) step(tx *bolt.Tx, key payment.Key, before payment.State, event payment.Event) (payment.State, error) {
	s, err := payment.Next(before, event)
	if err != nil {
		return s, err
	}
	if s.Key != key {
		return s, payment.ErrInvalid
	}
	if err := j.account(tx, before, &s, event); err != nil {
		return s, err
	}
	if s.RecordedAs != nil { // the record is an earlier attempt's, and merge has saved it
		return s, nil
	}
	if err := j.keepApart(tx, before, s, event); err != nil {
		return s, err
	}
	return s, put(attempts.in(tx), number(s.Seq), s)
}

// account keeps the tables that span requests, and enforces the rules that do.
func (j *Journal) account(tx *bolt.Tx, before payment.State, s *payment.State, event payment.Event) error {
	switch e := event.(type) {
	case payment.Opened:
		return j.place(tx, s)
	case payment.Reserved:
		if err := j.refuseIfPaid(tx, *s); err != nil {
			return err
		}
		return j.reserve(tx, *s, e.Reservation)
	case payment.Released:
		if signatures.in(tx).Get(e.Signed.Signature[:]) != nil {
			return payment.ErrSameBytes
		}
		if e.Confirm != nil {
			if err := e.Confirm(documents{j, tx}, *s); err != nil {
				return err
			}
		}
		if memo := e.Signed.Memo; memo != "" {
			if err := memos.in(tx).Put([]byte(memo), number(s.Seq)); err != nil {
				return err
			}
		}
		if err := j.noteLife(tx, *s); err != nil {
			return err
		}
		return signatures.in(tx).Put(e.Signed.Signature[:], number(s.Seq))
	case payment.Merged:
		merged, err := j.merge(tx, *s, e.RemoveFiles)
		*s = merged
		return err
	case payment.Closed, payment.Abandoned, payment.Verdict:
		return errors.Join(open.in(tx).Delete(number(s.Seq)), indexAbandoned(tx, s.Seq, s.End.Abandoned), j.settle(tx, before, *s))
	default:
		return nil
	}
}

// place gives a new attempt its number and its time, and makes it its request's latest.
func (j *Journal) place(tx *bolt.Tx, s *payment.State) (err error) {
	s.Seq, err = attempts.in(tx).NextSequence()
	if err != nil {
		return err
	}
	// The time names files, so two attempts must not share one. A stamp far
	// ahead was made by a wrong clock, and is not followed.
	at, last := j.now().UnixMicro(), int64(toNumber(meta.in(tx).Get([]byte("stamp"))))
	if at <= last && last-at < time.Minute.Microseconds() {
		at = last + 1
	}
	s.At = time.UnixMicro(at).UTC()
	attempts.in(tx).FillPercent = 0.9 // attempts are only appended
	err = errors.Join(
		open.in(tx).Put(number(s.Seq), []byte{}),
		times.in(tx).Put(timeAndSeq(s.At, s.Seq), nil),
		meta.in(tx).Put([]byte("stamp"), number(uint64(at))),
		requests.in(tx).Put([]byte(s.Key.String()), number(s.Seq)))
	return err
}
