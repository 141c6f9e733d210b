package journal

import (
	"context"
	"errors"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
)

// The outbox holds the events that a webhook's receiver has not yet taken. An
// event is saved in the same commit as the change that it reports, so no crash
// can come between the two. It is removed once it has been delivered.
const outbox bucket = "outbox" // event number to Event; made on first use

// maxUnsignedEvents is how many events may wait before those about requests that
// signed nothing are dropped. Anyone can cause such events for free. The others
// are always kept: each is far smaller than the permanent record that it names.
const maxUnsignedEvents = 10_000

// An Event is something that the operator's webhook is to be told.
type Event struct {
	Number uint64    `json:"number"` // rises with each event
	At     time.Time `json:"at"`

	// Exactly one of these is set.
	Seq      uint64    `json:"seq,omitempty"` // the attempt that has an outcome
	Decision *Decision `json:"decision,omitempty"`

	// Repeat is set if the attempt shares the record at Seq with an earlier one.
	Repeat *repeat `json:"repeat,omitempty"`
	// Open says that the attempt had not ended. A later event reports its end.
	Open bool `json:"open,omitempty"`
	// Attempt is the attempt at Seq as it now stands.
	Attempt payment.State `json:"-"`
}

type repeat struct {
	Key     payment.Key     `json:"key"`
	Attempt payment.Attempt `json:"attempt"`
}

// A Decision is one vote on a request that waits for approval. It has no field
// for the request's query or body, which only approvers may see.
type Decision struct {
	Request  string `json:"request"` // ID or AGENT/ID
	Role     string `json:"role"`
	Decision string `json:"decision"`
	Voter    string `json:"voter"`
	Subject  string `json:"subject_digest"`
	Approved bool   `json:"approved"` // no vote is missing any more
	Denied   bool   `json:"denied"`
}

// OutboxStatus is how the outbox stands.
type OutboxStatus struct {
	Recording bool   `json:"recording"`
	Waiting   uint64 `json:"waiting"`
	Dropped   uint64 `json:"dropped"` // since the journal began, for lack of room
}

const outboxStatusKey = "outbox"

func (j *Journal) outboxStatus(tx *bolt.Tx) (OutboxStatus, error) {
	stored := meta.in(tx).Get([]byte(outboxStatusKey))
	if stored == nil {
		return OutboxStatus{}, nil
	}
	return decode[OutboxStatus](j, stored)
}

// Outbox returns how the outbox stands.
func (j *Journal) Outbox(ctx context.Context) (status OutboxStatus, err error) {
	err = j.view(ctx, func(tx *bolt.Tx) error {
		status, err = j.outboxStatus(tx)
		return err
	})
	return status, err
}

// RecordEvents turns the recording of events on or off, for every process that
// uses the home. Events that are already waiting stay.
func (j *Journal) RecordEvents(ctx context.Context, on bool) error {
	return j.update(ctx, func(tx *bolt.Tx) error {
		status, err := j.outboxStatus(tx)
		if err != nil {
			return err
		}
		if _, err := tx.CreateBucketIfNotExists([]byte(outbox)); err != nil {
			return err
		}
		status.Recording = on
		return put(meta.in(tx), []byte(outboxStatusKey), status)
	})
}

// changesOutcome reports whether an attempt has just ended, has ended in
// another way than was thought, or has had its goods delivered after its end.
func changesOutcome(before, s payment.State) bool {
	return s.End != nil && (s.Phase() != before.Phase() || s.Reply.Goods != before.Reply.Goods)
}

func (j *Journal) announce(tx *bolt.Tx, s payment.State) error {
	event := Event{Seq: s.Seq, Open: s.End == nil}
	if s.RecordedAs != nil {
		event.Repeat = &repeat{s.Key, s.Attempt}
	}
	return j.addEvent(tx, event, s.Signed == nil)
}

// AnnounceOpen records that a request's caller was left without an end. Only the
// caller knows that, since it changes nothing in the journal.
func (j *Journal) AnnounceOpen(ctx context.Context, key payment.Key) error {
	return j.update(ctx, func(tx *bolt.Tx) error {
		s, err := j.latest(tx, key)
		if err != nil || s.Phase() != payment.PhaseReleased {
			return err
		}
		return j.announce(tx, s)
	})
}

// ChangeAndAnnounce is ChangeDocuments for a change that may decide something.
// The decision, unless it is nil, becomes an event in the same commit.
func (j *Journal) ChangeAndAnnounce(ctx context.Context, change func(payment.Documents) (*Decision, error)) error {
	return j.update(ctx, func(tx *bolt.Tx) error {
		decision, err := change(documents{j, tx})
		if err != nil || decision == nil {
			return err
		}
		return j.addEvent(tx, Event{Decision: decision}, false)
	})
}

func (j *Journal) addEvent(tx *bolt.Tx, event Event, droppable bool) error {
	status, err := j.outboxStatus(tx)
	if err != nil || !status.Recording {
		return err
	}
	if droppable && status.Waiting >= maxUnsignedEvents {
		status.Dropped++
		return put(meta.in(tx), []byte(outboxStatusKey), status)
	}
	event.At = j.now().UTC()
	event.Number, err = outbox.in(tx).NextSequence()
	if err != nil {
		return err
	}
	status.Waiting++
	return errors.Join(
		put(outbox.in(tx), number(event.Number), event),
		put(meta.in(tx), []byte(outboxStatusKey), status))
}

// Events returns up to limit waiting events with numbers above after, oldest first.
func (j *Journal) Events(ctx context.Context, after uint64, limit int) (events []Event, err error) {
	err = j.view(ctx, func(tx *bolt.Tx) error {
		if outbox.in(tx) == nil {
			return nil
		}
		cursor := outbox.in(tx).Cursor()
		for key, stored := cursor.Seek(number(after + 1)); key != nil && len(events) < limit; key, stored = cursor.Next() {
			event, err := decode[Event](j, stored)
			if err != nil {
				return err
			}
			if record := attempts.in(tx).Get(number(event.Seq)); record != nil {
				event.Attempt, err = decode[payment.State](j, record)
			}
			if err != nil {
				return err
			}
			if event.Repeat != nil {
				event.Attempt = event.Attempt.AsRepeat(event.Repeat.Key, event.Repeat.Attempt)
			}
			events = append(events, event)
		}
		return nil
	})
	return events, err
}

// RemoveEvents takes delivered events out of the outbox. One that waited until its
// record was removed had nothing left to deliver, and counts as dropped.
func (j *Journal) RemoveEvents(ctx context.Context, numbers []uint64) error {
	if len(numbers) == 0 {
		return nil
	}
	return j.update(ctx, func(tx *bolt.Tx) error {
		status, err := j.outboxStatus(tx)
		if err != nil || outbox.in(tx) == nil {
			return err
		}
		for _, n := range numbers {
			stored := outbox.in(tx).Get(number(n))
			if stored == nil {
				continue
			}
			event, err := decode[Event](j, stored)
			if err != nil {
				return err
			}
			if event.Decision == nil && attempts.in(tx).Get(number(event.Seq)) == nil {
				status.Dropped++
			}
			if err := outbox.in(tx).Delete(number(n)); err != nil {
				return err
			}
			status.Waiting--
		}
		return put(meta.in(tx), []byte(outboxStatusKey), status)
	})
}
