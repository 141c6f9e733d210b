package payment

import (
	"crypto/sha256"
	"encoding/json"
	"time"
)

// An attempt that signs nothing costs its caller nothing, so a caller in a loop could
// fill the disk with records. Those that have a pin or a refusal, and so have files,
// share one record if they say the same. Of the others, the journal keeps the latest.

// RepeatWindow is how long a record takes in its repeats.
const RepeatWindow = time.Hour

// Repeats counts the later attempts that share a record.
type Repeats struct {
	Count  uint64    `json:"count"`
	LastAt time.Time `json:"last_at"`
}

// Merged lets an attempt that has just been closed share the record of an
// earlier, identical one, if the journal has one. Next allows it only where
// nothing was signed, so no payment's record is ever removed.
type Merged struct {
	Attempt
	// RemoveFiles is called before the attempt's own record is dropped. It may run twice.
	RemoveFiles func(State) error
}

// mayMerge reports whether an attempt with this end has a pin or a refusal, and made no signature.
func (s State) mayMerge(end End) bool {
	return !end.Discarded && s.StrayRevoke == nil && (s.Pin != nil || len(end.Mismatches) > 0)
}

// EndedUnpinned reports whether an attempt ended with neither a pin nor a refusal,
// as a free answer does. It has no files, and nothing rests on its record.
func (s State) EndedUnpinned() bool {
	return s.Phase() == PhaseClosed && s.Pin == nil && len(s.End.Mismatches) == 0
}

// Fingerprint is the same for two closed attempts that differ only in their id
// and their timing. It covers all that binds an id's next attempt.
func (s State) Fingerprint() ([sha256.Size]byte, error) {
	end := *s.End
	end.At = time.Time{}
	same := State{
		Key: Key{Agent: s.Key.Agent}, Order: s.Order, Pin: s.Pin, FirstPin: s.firstPin(), End: &end,
		Story: Story{Approval: s.Approval},
	}
	encoded, err := json.Marshal(same)
	return sha256.Sum256(encoded), err
}

// AsRepeat returns a shared record as the attempt of one of the requests that share it.
func (s State) AsRepeat(key Key, attempt Attempt) State {
	s.RecordedAs = new(s.Key)
	s.Key, s.Attempt = key, attempt
	return s
}

// RecordKey returns the key under which the attempt's record and files were made.
func (s State) RecordKey() Key {
	if s.RecordedAs != nil {
		return *s.RecordedAs
	}
	return s.Key
}
