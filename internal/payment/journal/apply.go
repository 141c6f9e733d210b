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
func (j *Journal) Apply(ctx context.Context, key payment.Key, events ...payment.Event) (s payment.State, err error) {
	err = j.update(ctx, func(tx *bolt.Tx) (err error) {
		if s, err = j.latest(tx, key); err != nil {
			return err
		}
		for _, event := range events {
			if s, err = j.step(tx, key, s, event); err != nil {
				return err
			}
		}
		return nil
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
		before, err := decode[payment.State](j, attempts.in(tx).Get(number(seq)))
		if err != nil {
			return err
		}
		s, err = j.step(tx, before.Key, before, event)
		return err
	})
	if err != nil {
		return payment.State{}, err
	}
	return s, nil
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
	if err := j.keepApart(tx, before, s, event); err != nil {
		return s, err
	}
	if err := put(attempts.in(tx), number(s.Seq), s); err != nil {
		return s, err
	}
	return s, j.announceChange(tx, before, s)
}

// account keeps the tables that span requests, and enforces the rules that do.
func (j *Journal) account(tx *bolt.Tx, before payment.State, s *payment.State, event payment.Event) error {
	switch e := event.(type) {
	case payment.Opened:
		return j.place(tx, s)
	case payment.Reserved:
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
		return signatures.in(tx).Put(e.Signed.Signature[:], number(s.Seq))
	case payment.Closed, payment.Abandoned, payment.Verdict:
		return errors.Join(open.in(tx).Delete(number(s.Seq)), j.settle(tx, before, *s))
	default:
		return nil
	}
}

// place gives a new attempt its number and its time, and makes it its request's latest.
func (j *Journal) place(tx *bolt.Tx, s *payment.State) (err error) {
	if s.Seq, err = attempts.in(tx).NextSequence(); err != nil {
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
	oldest, _ := open.in(tx).Cursor().First()
	s.OldestOpen = toNumber(oldest)
	return err
}
