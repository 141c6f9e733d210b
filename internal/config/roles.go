package config

import "errors"

// Roles ties a role bundle to keys. With no Bundle, roles are not enforced.
type Roles struct {
	Bundle        Trimmed              `toml:"bundle"`
	ApprovalAbove uint64               `toml:"approval_above"`
	Keys          map[string][]Trimmed `toml:"keys"`
}

func (r Roles) check() error {
	if r.Bundle == "" && (r.ApprovalAbove != 0 || len(r.Keys) > 0) {
		return errors.New("[roles] names no bundle, so nothing would be enforced; run `buyer roles init` and set bundle")
	}
	return nil
}
