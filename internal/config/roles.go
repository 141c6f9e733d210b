package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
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

// AdmitAnyone reports whether some role is open to every requester.
func (r Roles) AdmitAnyone() bool {
	set, _ := r.Approvals() // Load has checked them
	for _, keys := range set.Keys {
		if slices.Contains(keys, roles.Anyone) {
			return true
		}
	}
	return false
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
	p.Expiry, err = time.ParseDuration(string(cmp.Or(word(string(r.ApprovalExpiry)), "24h")))
	if err != nil || p.Expiry < time.Second {
		return p, fmt.Errorf(`approval_expiry is %s; write at least a second in h, m or s, such as "30m" or "48h"`,
			text.Quote(string(r.ApprovalExpiry)))
	}
	for name, spellings := range r.Keys {
		role := roles.RoleID(word(name))
		keys := p.Keys[role]
		for i, spelling := range spellings {
			if roles.Key(strings.TrimSpace(string(spelling))) == roles.Anyone {
				keys = append(keys, roles.Anyone)
				continue
			}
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

// OneApproverBundle is the name, in the home folder, of the bundle that SetOneApprover names.
const OneApproverBundle = "approvals.json"

// ApproverKeyPath returns where a home keeps its own approver's key, if it has one.
func ApproverKeyPath(home string) string { return filepath.Join(home, "keys", "approver.json") }

// SetOneApprover writes the [roles] under which anyone may ask, and a total above
// aboveRaw waits for one of the approvers. If it has written them before, it
// changes the amount and the approvers. Any other [roles] are left alone.
func SetOneApprover(home string, aboveRaw uint64, approvers []roles.Key) error {
	var keys []Trimmed
	var quoted []string
	for _, key := range approvers {
		keys, quoted = append(keys, Trimmed(key)), append(quoted, fmt.Sprintf("%q", key))
	}
	aboveLine := fmt.Sprint("approval_above = ", aboveRaw)
	approverLine := "approver = [" + strings.Join(quoted, ", ") + "]"
	const obstacle = "its [roles] are not as this command wrote them"
	return editFile(home, obstacle, func(document []byte, want *file) ([][]byte, error) {
		if want.Roles.Bundle == OneApproverBundle && want.Roles.Keys != nil {
			want.Roles.ApprovalAbove, want.Roles.Keys["approver"] = &aboveRaw, keys
			document = regexp.MustCompile(`(?im)^[ \t]*approval_above[ \t]*=[^#\r\n]*[^#\s]`).ReplaceAll(document, []byte(aboveLine))
			document = regexp.MustCompile(`(?im)^[ \t]*approver[ \t]*=\s*\[[^\]]*\]`).ReplaceAll(document, []byte(approverLine))
			return [][]byte{document}, nil
		}
		want.Roles = Roles{
			Bundle: OneApproverBundle, ApprovalAbove: &aboveRaw,
			Keys: map[string][]Trimmed{"requester": {Trimmed(roles.Anyone)}, "approver": keys},
		}
		lines := []string{
			"", "[roles]", "bundle = '" + OneApproverBundle + "'", aboveLine + "   # in raw units",
			"[roles.keys]", `requester = ["*"]   # the operator and every agent`, approverLine, "",
		}
		newline := "\n"
		if bytes.Contains(document, []byte("\r\n")) {
			newline = "\r\n"
		}
		return [][]byte{append(document, strings.Join(lines, newline)...)}, nil
	})
}
