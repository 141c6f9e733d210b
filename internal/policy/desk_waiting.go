package policy

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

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
func waiting(rules *Roles, c Case) (Waiting, bool) {
	if rules.Current(c, c.Subject.Purchase, time.Now()) != nil {
		return Waiting{}, false
	}
	total, _ := c.Subject.Pin.TotalRaw() // nobody is asked about one that overflows
	missing := rules.Missing(c)
	return Waiting{c.Subject.Purchase, total, c.Digest, c.Subject.Expires, missing, len(missing) == 0, rules.Status(c)}, true
}

// lapsed reports whether a stored case has expired, without the cost of
// decoding all of it. Most have, in a home that has run for months.
func lapsed(stored json.RawMessage, now time.Time) bool {
	var c struct {
		Subject struct {
			Expires time.Time `json:"expires_at"`
		} `json:"subject"`
	}
	return json.Unmarshal(stored, &c) == nil && !now.Before(c.Subject.Expires)
}

// Waiting lists what waits, the first to expire first.
func (d *Desk) Waiting() ([]Waiting, error) {
	ForgetExpired(d.settings.Home)
	rules, err := d.loadRoles()
	if err != nil {
		return nil, err
	}
	all := []Waiting{}
	err = d.journal.EachDocument(context.Background(), casesTable, func(stored json.RawMessage) error {
		if lapsed(stored, time.Now()) {
			return nil
		}
		c, err := ParseCase(stored)
		if w, waits := waiting(rules, c); waits {
			all = append(all, w)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(all, func(a, b Waiting) int { return a.Expires.Compare(b.Expires) })
	return all, nil
}

// WaitingFor returns one request's call. If that does not wait, the error wraps ErrNoCase.
func (d *Desk) WaitingFor(name string) (Waiting, error) {
	rules, err := d.loadRoles()
	if err != nil {
		return Waiting{}, err
	}
	c, err := d.caseOf(name)
	if err != nil {
		return Waiting{}, err
	}
	w, waits := waiting(rules, c)
	if !waits {
		return w, fmt.Errorf("%w %s, or it has lapsed", ErrNoCase, text.Quote(name))
	}
	return w, nil
}
