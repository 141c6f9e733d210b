package journal

import (
	"errors"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
)

// A request's entry in the bucket requests is the sequence number of its latest
// attempt. If that attempt shares an earlier record, two more numbers follow: the
// record's sequence number, and the attempt's own number.

func repeatEntry(own payment.State, recordSeq uint64) []byte {
	return slices.Concat(number(own.Seq), number(recordSeq), number(uint64(own.Attempt)))
}

// attemptOf returns the attempt that a request's entry names.
func (j *Journal) attemptOf(tx *bolt.Tx, key payment.Key, entry []byte) (payment.State, error) {
	if len(entry) != 3*numberSize {
		return decode[payment.State](j, attempts.in(tx).Get(entry))
	}
	recordSeq, attempt := entry[numberSize:2*numberSize], entry[2*numberSize:]
	record, err := decode[payment.State](j, attempts.in(tx).Get(recordSeq))
	if err == nil && record.Phase() != payment.PhaseClosed {
		err = j.damaged("a repeated refusal names a record that is not one")
	}
	return record.AsRepeat(key, payment.Attempt(toNumber(attempt))), err
}

// merge drops a closed attempt's record and counts it in an identical earlier
// one, if that is recent. Otherwise the attempt's record becomes the one to share.
func (j *Journal) merge(tx *bolt.Tx, s payment.State, removeFiles func(payment.State) error) (payment.State, error) {
	fingerprint, err := s.Fingerprint()
	if err != nil {
		return s, err
	}
	var earlier payment.State
	if seq := refusals.in(tx).Get(fingerprint[:]); seq != nil {
		earlier, err = decode[payment.State](j, attempts.in(tx).Get(seq))
		if err != nil {
			return s, err
		}
	}
	isRepeat := earlier.Seq != 0 && earlier.Seq != s.Seq && s.At.Sub(earlier.At).Abs() < payment.RepeatWindow
	// Files that cannot be removed keep their record, or the audit could not account for them.
	merges := isRepeat && removeFiles(s) == nil
	if !merges {
		return s, refusals.in(tx).Put(fingerprint[:], number(s.Seq))
	}
	earlier.Repeats = payment.Repeats{Count: earlier.Repeats.Count + 1, LastAt: s.At}
	return earlier.AsRepeat(s.Key, s.Attempt), errors.Join(
		put(attempts.in(tx), number(earlier.Seq), earlier),
		attempts.in(tx).Delete(number(s.Seq)),
		times.in(tx).Delete(timeAndSeq(s.At, s.Seq)),
		requests.in(tx).Put([]byte(s.Key.String()), repeatEntry(s, earlier.Seq)))
}
