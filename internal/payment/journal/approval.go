package journal

import (
	"encoding/json"
	"errors"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/policy/approval"
	"github.com/pinbuy/pinbuy/internal/policy/roles"
)

// Case returns a request's latest call for approval, or the zero Case.
func (j *Journal) Case(key Key) (c approval.Case, err error) {
	err = j.view(func(tx *bolt.Tx) error {
		c, err = j.caseOf(tx, key)
		return err
	})
	return c, err
}

func (j *Journal) caseOf(tx *bolt.Tx, key Key) (approval.Case, error) {
	stored := cases.in(tx).Get([]byte(key.String()))
	if stored == nil {
		return approval.Case{}, nil
	}
	return decode[approval.Case](j, stored)
}

// Revise atomically replaces a request's case with what change makes of it; the
// zero Case removes it, and change may run twice. A denied case is never changed.
// The bundle is kept, so that its votes can be verified after its file has been edited.
func (j *Journal) Revise(key Key, bundle *roles.Bundle, change func(approval.Case) (approval.Case, error)) (c approval.Case, err error) {
	err = j.update(func(tx *bolt.Tx) error {
		if c, err = j.caseOf(tx, key); err != nil {
			return err
		}
		if err := c.Denial(); err != nil {
			return err
		}
		if c, err = change(c); err != nil {
			return err
		}
		if !c.Exists() {
			return cases.in(tx).Delete([]byte(key.String()))
		}
		if digest := []byte(bundle.Digest()); bundles.in(tx).Get(digest) == nil {
			err = put(bundles.in(tx), digest, bundle.JSON())
		}
		return errors.Join(err, put(cases.in(tx), []byte(key.String()), c))
	})
	return c, err
}

// useApproval spends the approval under which r was signed, in the commit of its
// bytes. A denial or an expiry that came while the signer worked still stops them.
func (j *Journal) useApproval(tx *bolt.Tx, r *Record) error {
	c, err := j.caseOf(tx, r.Key)
	switch {
	case err != nil:
		return err
	case r.Approval == nil:
		return c.Denial()
	case c.Digest != r.Approval.Digest:
		return ErrLost
	}
	if err := c.Live(j.now()); err != nil {
		return err
	}
	c.SpentBy = r.Seq
	return put(cases.in(tx), []byte(r.Key.String()), c)
}

// Bundle returns the bundle under which a case was opened.
func (j *Journal) Bundle(c approval.Case) (*roles.Bundle, error) {
	var document json.RawMessage
	err := j.view(func(tx *bolt.Tx) (err error) {
		document, err = decode[json.RawMessage](j, bundles.in(tx).Get([]byte(c.Bundle)))
		return err
	})
	if err != nil {
		return nil, err
	}
	return roles.Parse(document)
}

// Spender returns the attempt that used a case up, or the zero Record.
func (j *Journal) Spender(c approval.Case) (r Record, err error) {
	if c.SpentBy != 0 {
		err = j.view(func(tx *bolt.Tx) error {
			r, err = decode[Record](j, attempts.in(tx).Get(number(c.SpentBy)))
			return err
		})
	}
	return r, err
}
