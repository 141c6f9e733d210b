package buyer

import (
	"fmt"

	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/text"
)

// Lookup returns how a request stands, from the journal alone. An agent's
// purchase is named "agent/id".
func (b *Buyer) Lookup(id string) (Outcome, error) {
	record, err := b.latest(id)
	if err != nil {
		return Outcome{}, err
	}
	return b.withVotes(record)
}

func (b *Buyer) latest(id string) (journal.Record, error) {
	record, err := b.journal.Latest(journal.ParseKey(id))
	if err == nil && record.Attempt == 0 {
		err = fmt.Errorf("%w: %s", ErrNotFound, text.Quote(id))
	}
	return record, err
}

// Log returns up to limit attempts on any network, newest first.
func (b *Buyer) Log(limit int) ([]Outcome, error) {
	var records []journal.Record
	err := b.journal.Each(func(r journal.Record) bool {
		if len(records) < limit {
			records = append(records, r)
		}
		return len(records) < limit
	})
	if err != nil {
		return nil, err
	}
	outcomes, seen := make([]Outcome, len(records)), map[journal.Key]bool{}
	for i, r := range records {
		if seen[r.Key] { // today's votes say nothing of an earlier attempt
			outcomes[i] = outcomeOf(r)
		} else if outcomes[i], err = b.withVotes(r); err != nil {
			return nil, err
		}
		seen[r.Key] = true
	}
	return outcomes, nil
}
