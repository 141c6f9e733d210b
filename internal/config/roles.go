package config

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/pinbuy/pinbuy/internal/roles"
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
	_, err := r.Approvals()
	return err
}

// Approvals is the [roles] table, read.
type Approvals struct {
	Keys     map[roles.RoleID][]roles.Key
	AboveRaw uint64        // a total above this needs approval
	Expiry   time.Duration // of a call for approval
}

// Approvals returns the part of the roles that config.toml holds.
func (r Roles) Approvals() (p Approvals, err error) {
	p.AboveRaw, p.Keys = *cmp.Or(r.ApprovalAbove, new(uint64)), map[roles.RoleID][]roles.Key{}
	if p.Expiry, err = time.ParseDuration(string(cmp.Or(word(string(r.ApprovalExpiry)), "24h"))); err != nil || p.Expiry < time.Second {
		return p, fmt.Errorf(`approval_expiry is %s; write at least a second in h, m or s, such as "30m" or "48h"`, text.Quote(string(r.ApprovalExpiry)))
	}
	for name, spellings := range r.Keys {
		role := roles.RoleID(word(name))
		keys := p.Keys[role]
		for i, spelling := range spellings {
			key, err := roles.ParseKey(string(spelling))
			if err != nil {
				return p, fmt.Errorf("[roles.keys], key %d of %s: %w", i+1, text.Quote(name), err)
			}
			keys = append(keys, key)
		}
		p.Keys[role] = keys
	}
	return p, nil
}
