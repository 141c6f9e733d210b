package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/pinbuy/pinbuy/internal/policy/approval"
	"github.com/pinbuy/pinbuy/internal/policy/roles"
	"github.com/pinbuy/pinbuy/internal/text"
)

// Roles ties a role bundle to keys. With no Bundle, roles are not enforced.
type Roles struct {
	Bundle         Trimmed              `toml:"bundle"`
	ApprovalAbove  *uint64              `toml:"approval_above"`
	ApprovalExpiry Word                 `toml:"approval_expiry"`
	Keys           map[string][]Trimmed `toml:"keys"`
}

func (r Roles) check() error {
	if r.Bundle == "" && (r.ApprovalAbove != nil || r.ApprovalExpiry != "" || len(r.Keys) > 0) {
		return errors.New("[roles] names no bundle, so nothing would be enforced; run `buyer roles init` and set bundle")
	}
	_, err := r.terms()
	return err
}

// terms returns the part of the policy that config.toml holds.
func (r Roles) terms() (p approval.Policy, err error) {
	p.AboveRaw, p.Keys = *cmp.Or(r.ApprovalAbove, new(uint64)), map[roles.RoleID][]approval.Key{}
	if p.Expiry, err = time.ParseDuration(string(cmp.Or(word(string(r.ApprovalExpiry)), "24h"))); err != nil || p.Expiry < time.Second {
		return p, fmt.Errorf(`approval_expiry is %s; write at least a second in h, m or s, such as "30m" or "48h"`, text.Quote(string(r.ApprovalExpiry)))
	}
	for name, spellings := range r.Keys {
		role := roles.RoleID(word(name))
		keys := p.Keys[role]
		for i, spelling := range spellings {
			key, err := approval.ParseKey(string(spelling))
			if err != nil {
				return p, fmt.Errorf("[roles.keys], key %d of %s: %w", i+1, text.Quote(name), err)
			}
			keys = append(keys, key)
		}
		p.Keys[role] = keys
	}
	return p, nil
}

// Policy reads the bundle as its file now stands. It is nil only if no bundle is
// configured: one that cannot be used must not pass for none.
func (r Roles) Policy() (*approval.Policy, error) {
	if r.Bundle == "" {
		return nil, nil
	}
	p, err := r.terms()
	if err == nil {
		p.Bundle, err = roles.Load(string(r.Bundle))
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the bundle %s is missing; put it back, or write one with `buyer roles init`", r.Bundle)
	}
	if err == nil {
		err = p.Check()
	}
	if err != nil {
		return nil, fmt.Errorf("[roles] in config.toml cannot be enforced, so nothing is bought: %w", err)
	}
	return &p, nil
}
