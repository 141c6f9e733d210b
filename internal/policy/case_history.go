package policy

import (
	"fmt"

	"github.com/pinbuy/pinbuy/internal/roles"
)

// Lifecycle returns the case's ARC history under its own bundle. execution is
// empty while no purchase that used the case has ended. Nothing is made up, so
// the history of a case that lacks a vote is not a complete one.
func (c Case) Lifecycle(bundle *roles.Bundle, execution roles.Decision) roles.Lifecycle {
	l := roles.Lifecycle{RunID: c.Subject.Nonce, Subject: c.Digest}
	add := func(actor roles.RoleID, phase roles.Phase, decision roles.Decision, artifacts ...roles.Artifact) {
		l.Events = append(l.Events, roles.Event{
			ID: fmt.Sprint(phase, "-", len(l.Events)), Actor: actor, Phase: phase,
			Subject: c.Digest, Decision: decision, Artifacts: artifacts,
		})
	}
	route, _ := bundle.Route(roles.Purchase)
	executor := route.Executors[0] // a case opens only on a route, and a route has one
	pinDigest := roles.Digest("sha256:" + c.Subject.Pin.Digest().String())
	add(executor, roles.Evidence, roles.Present, roles.Artifact{ID: "pin", SHA256: pinDigest})
	for i, v := range c.Votes {
		add(v.Role, v.seat().Phase, v.Decision, roles.Artifact{
			ID: fmt.Sprint("statement-", i+1), SHA256: roles.Sum([]byte(v.Statement())),
			Locator: fmt.Sprintf("ed25519:%s:%s", v.Key, v.Signature),
		})
	}
	if execution != "" {
		add(executor, roles.Execution, execution)
	}
	return l
}

// Verify checks a past case under its own bundle: the digest, every signature
// and, if the wallet signed, a yes in every seat. It cannot tell which keys held
// the roles at the time.
func (c Case) Verify(bundle *roles.Bundle, signed bool) error {
	if digest, _ := c.Subject.Digest(bundle); digest != c.Digest {
		return fmt.Errorf("its subject and bundle do not give the digest %s", c.Digest)
	}
	for i, v := range c.Votes {
		if err := v.check(c, c.Votes[:i]); err != nil {
			return fmt.Errorf("the vote of %s fails on %w", v.Role, err)
		}
	}
	if !signed {
		return nil
	}
	for _, seat := range seats(bundle) {
		if !filled(seat, c.Votes) {
			return fmt.Errorf("the wallet signed with no %s by %s", seat.Phase, seat.Role)
		}
	}
	return c.Denial()
}
