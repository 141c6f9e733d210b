package buyer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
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

func (b *Buyer) latest(id string) (payment.State, error) {
	record, err := b.journal.Latest(context.Background(), payment.ParseKey(id))
	if err == nil && record.Attempt == 0 {
		err = fmt.Errorf("%w: %s", ErrNotFound, text.Quote(id))
	}
	return record, err
}

// Log returns up to limit attempts on any network, newest first.
func (b *Buyer) Log(limit int) ([]Outcome, error) {
	return b.LogBetween(time.Time{}, time.Time{}, limit)
}

// LogBetween is Log for the attempts that began at or after since, and earlier
// than before. A zero time leaves that end open.
func (b *Buyer) LogBetween(since, before time.Time, limit int) ([]Outcome, error) {
	var records []payment.State
	err := b.journal.Within(context.Background(), journal.Period{Since: since, Before: before}, func(r payment.State) bool {
		if len(records) < limit {
			records = append(records, r)
		}
		return len(records) < limit
	})
	if err != nil {
		return nil, err
	}
	outcomes, seen := make([]Outcome, len(records)), map[payment.Key]bool{}
	for i, r := range records {
		// Today's votes say nothing of an earlier attempt, and a later one may lie past the period.
		if seen[r.Key] || !before.IsZero() {
			outcomes[i] = OutcomeOf(payment.Result{State: r})
			continue
		}
		seen[r.Key] = true
		outcomes[i], err = b.withVotes(r)
		if err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

// withVotes brings an outcome that awaits approval up to date, so that whoever
// polls it learns of a vote.
func (b *Buyer) withVotes(s payment.State) (Outcome, error) {
	if s.End == nil || s.End.Kind != payment.AwaitingApproval {
		return OutcomeOf(payment.Result{State: s}), nil
	}
	c, err := policy.CasesIn(b.journal).Latest(context.Background(), s.Key)
	if err != nil {
		return Outcome{}, err
	}
	settings, err := b.settings.Reload()
	if err != nil { // broken settings and a broken bundle are Buy's to report
		settings = b.settings
	}
	if denial, denied := errors.AsType[*pin.Refusal](c.Denial()); denied {
		s.End = &payment.End{Kind: payment.Refused, Mismatches: []pin.Refusal{*denial}}
	} else if roles, _ := policy.LoadRoles(settings.Roles); roles != nil {
		s.End.Detail = roles.Status(c)
		if stale, isStale := errors.AsType[*pin.Refusal](roles.Current(c, c.Subject.Purchase, time.Now())); isStale {
			s.End.Detail = fmt.Sprintf("its call for approval is %s; %s", stale.Found, stale.Note)
		}
	}
	return OutcomeOf(payment.Result{State: s}), nil
}
