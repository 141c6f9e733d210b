package policy

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/roles"
	"github.com/pinbuy/pinbuy/internal/text"
)

// A Waiting is a call for approval that can still lead to a payment.
type Waiting struct {
	Purchase
	TotalRaw uint64       `json:"total_raw"`
	Digest   roles.Digest `json:"subject_digest"`
	Expires  time.Time    `json:"expires_at"`
	Missing  []Seat       `json:"missing"`
	Approved bool         `json:"approved"` // nobody is missing, so it waits for its requester to ask again
	Detail   string       `json:"detail"`
}

// waiting reports false for a case that is used, denied, expired or of another bundle.
func waiting(policy *Roles, c Case) (Waiting, bool) {
	if policy.Current(c, c.Subject.Purchase, time.Now()) != nil {
		return Waiting{}, false
	}
	total, _ := c.Subject.Pin.TotalRaw() // nobody is asked about one that overflows
	missing := policy.Missing(c)
	return Waiting{c.Subject.Purchase, total, c.Digest, c.Subject.Expires, missing, len(missing) == 0, policy.Status(c)}, true
}

// Waiting lists what waits, the first to expire first.
func (d *Desk) Waiting() ([]Waiting, error) {
	policy, err := d.policy()
	if err != nil {
		return nil, err
	}
	names, err := d.journal.Names(context.Background(), payment.Cases)
	if err != nil {
		return nil, err
	}
	all := []Waiting{}
	for _, name := range names {
		c, err := CasesIn(d.journal).Latest(context.Background(), payment.ParseKey(name))
		if err != nil {
			return nil, err
		}
		if w, waits := waiting(policy, c); waits {
			all = append(all, w)
		}
	}
	slices.SortStableFunc(all, func(a, b Waiting) int { return a.Expires.Compare(b.Expires) })
	return all, nil
}

// WaitingFor returns one request's call. If that does not wait, the error wraps ErrNoCase.
func (d *Desk) WaitingFor(name string) (Waiting, error) {
	policy, err := d.policy()
	if err != nil {
		return Waiting{}, err
	}
	c, err := d.caseOf(name)
	if err != nil {
		return Waiting{}, err
	}
	w, waits := waiting(policy, c)
	if !waits {
		return w, fmt.Errorf("%w %s, or it has lapsed", ErrNoCase, text.Quote(name))
	}
	return w, nil
}
