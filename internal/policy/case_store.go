package policy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/roles"
	"github.com/pinbuy/pinbuy/internal/text"
)

// The policy's tables in the journal.
const (
	casesTable   payment.Table = "cases"   // a request's latest call for approval
	bundlesTable payment.Table = "bundles" // the role bundles that those name, by digest
)

// Cases are the calls for approval that a journal holds, one for each request.
type Cases struct{ journal *journal.Journal }

// CasesIn returns a journal's cases.
func CasesIn(j *journal.Journal) Cases { return Cases{j} }

// ParseCase reads a stored case. Empty data gives the zero Case.
func ParseCase(stored json.RawMessage) (c Case, err error) {
	if stored != nil {
		err = text.Unmarshal(stored, &c)
	}
	return c, err
}

func getCase(documents payment.Documents, key payment.Key) (Case, error) {
	stored, err := documents.Get(casesTable, key.String())
	if err != nil {
		return Case{}, err
	}
	return ParseCase(stored)
}

func putCase(documents payment.Documents, key payment.Key, c Case) error {
	stored, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return documents.Put(casesTable, key.String(), stored)
}

// Latest returns a request's latest call for approval, or the zero Case.
func (all Cases) Latest(ctx context.Context, key payment.Key) (c Case, err error) {
	err = all.journal.ReadDocuments(ctx, func(documents payment.Documents) error {
		c, err = getCase(documents, key)
		return err
	})
	return c, err
}

// Revise atomically replaces a request's case with what change makes of it; the
// zero Case removes it, and change may run twice. A denied case is never changed.
// The bundle is kept, so that its votes can be verified after its file has been edited.
func (all Cases) Revise(
	ctx context.Context, key payment.Key, bundle *roles.Bundle, change func(Case) (Case, error),
) (c Case, err error) {
	err = all.journal.ChangeDocuments(ctx, func(documents payment.Documents) (err error) {
		c, err = revise(documents, key, bundle, change)
		return err
	})
	return c, err
}

// addVote records a vote and, in the same commit, the event that announces it.
func (all Cases) addVote(ctx context.Context, key payment.Key, rules *Roles, v Vote) (c Case, err error) {
	err = all.journal.ChangeAndAnnounce(ctx, func(documents payment.Documents) (_ *journal.Decision, err error) {
		repeated := false
		c, err = revise(documents, key, rules.Bundle, func(c Case) (Case, error) {
			repeated = slices.ContainsFunc(c.Votes, func(earlier Vote) bool { return earlier.Signature == v.Signature })
			return rules.Add(c, v, time.Now())
		})
		if err != nil || repeated {
			return nil, err
		}
		denied := slices.ContainsFunc(c.Votes, func(v Vote) bool { return !v.yes() })
		return &journal.Decision{
			Request: key.String(), Role: string(v.Role), Decision: string(v.Decision),
			Voter: string(v.Key), Subject: string(c.Digest),
			Approved: !denied && len(rules.Missing(c)) == 0, Denied: denied,
		}, nil
	})
	return c, err
}

func revise(
	documents payment.Documents, key payment.Key, bundle *roles.Bundle, change func(Case) (Case, error),
) (Case, error) {
	c, err := getCase(documents, key)
	if err != nil {
		return c, err
	}
	if err := c.Denial(); err != nil {
		return c, err
	}
	c, err = change(c)
	if err != nil {
		return c, err
	}
	if !c.Exists() {
		return c, documents.Put(casesTable, key.String(), nil)
	}
	return c, errors.Join(documents.Put(bundlesTable, string(bundle.Digest()), bundle.JSON()), putCase(documents, key, c))
}

// Bundle returns the bundle under which a case was opened.
func (all Cases) Bundle(ctx context.Context, c Case) (*roles.Bundle, error) {
	var stored json.RawMessage
	err := all.journal.ReadDocuments(ctx, func(documents payment.Documents) (err error) {
		stored, err = documents.Get(bundlesTable, string(c.Bundle))
		return err
	})
	if err != nil {
		return nil, err
	}
	if stored == nil {
		return nil, fmt.Errorf("%w: it lacks the role bundle %s", journal.ErrDamaged, c.Bundle)
	}
	return roles.Parse(stored)
}

// useUp returns what uses an approval up in the commit of the signed bytes, so
// that a denial or an expiry which came while the signer worked still stops them.
// The zero Case is for a payment that needs none.
func useUp(approved Case) payment.Confirm {
	return func(documents payment.Documents, s payment.State) error {
		c, err := getCase(documents, s.Key)
		switch {
		case err != nil:
			return err
		case !approved.Exists():
			return c.Denial()
		case c.Digest != approved.Digest:
			return refusal("the approval that was checked", "a later call for approval", askAgain)
		}
		if err := c.Live(time.Now()); err != nil {
			return err
		}
		c.SpentBy = s.Seq
		return putCase(documents, s.Key, c)
	}
}
