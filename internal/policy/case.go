package policy

import (
	"fmt"
	"strconv"
	"time"

	"github.com/pinbuy/pinbuy/internal/roles"
	"github.com/pinbuy/pinbuy/pin"
)

// A Purchase is what a requester wants signed.
type Purchase struct {
	Request   string    `json:"request"` // the id; an agent's is AGENT/ID
	Requester roles.Key `json:"requester"`
	Pin       pin.Pin   `json:"pin"`
	// ContentDigest stands for the query and body of a URL, if it has either.
	ContentDigest roles.Digest `json:"content_digest,omitempty"`
}

// A Subject is one call for approval of a purchase.
type Subject struct {
	Purchase
	// Nonce is new for each call, so that votes on an earlier one cannot be sent again.
	Nonce   string    `json:"nonce"`
	Expires time.Time `json:"expires_at"`
}

// Task returns the subject's ARC task. A request's id is seldom a valid ARC id,
// so the task is named by its hash and the action spells it out.
func (s Subject) Task() roles.Task {
	id := "request-" + roles.Sum([]byte(s.Request))[len("sha256:"):]
	return roles.PurchaseTask(string(id), string(s.Pin.Network), s.Pin.Store)
}

// Action returns the subject's ARC action.
func (s Subject) Action() roles.Action {
	total, _ := s.Pin.TotalRaw() // the pin's digest covers both factors
	parameters := roles.Scalars{
		"request": s.Request, "requester": s.Requester, "pin_digest": s.Pin.Digest(),
		"amount_raw": strconv.FormatUint(total, 10), "mint": s.Pin.Mint, "expires_at": s.deadline(),
	}
	if s.ContentDigest != "" {
		parameters["content_digest"] = s.ContentDigest
	}
	return roles.Action{ID: s.Nonce, Kind: roles.Purchase, Parameters: parameters}
}

// Digest returns what a vote on the subject names under a bundle.
func (s Subject) Digest(bundle *roles.Bundle) (roles.Digest, error) {
	return bundle.Subject(s.Task(), s.Action())
}

func (s Subject) deadline() string { return s.Expires.UTC().Format(time.RFC3339Nano) }

// A Case is a subject and the votes on it. The zero Case stands for none.
type Case struct {
	Subject Subject      `json:"subject"`
	Digest  roles.Digest `json:"subject_digest"`
	Bundle  roles.Digest `json:"bundle_digest"`
	Votes   []Vote       `json:"votes,omitempty"`    // at most one a seat
	SpentBy uint64       `json:"spent_by,omitempty"` // the journal's number of the attempt that signed
}

// Exists reports whether c is a case at all.
func (c Case) Exists() bool { return c.Digest != "" }

// Denial refuses if anybody has said no. It asks neither the bundle nor the
// keys of today, so that no change to them can undo a denial.
func (c Case) Denial() error {
	for _, v := range c.Votes {
		if !v.yes() {
			return refusal("no denial", fmt.Sprintf("one by %s %s", v.Role, v.Key),
				"a denial is final for the id %s", c.Subject.Request)
		}
	}
	return nil
}

// Live refuses if the case can no longer lead to a signature.
func (c Case) Live(now time.Time) error {
	if denial := c.Denial(); denial != nil {
		return denial
	}
	switch {
	case !c.Exists():
		return refusal("a call for approval", "none", askAgain)
	case c.SpentBy != 0:
		return refusal("an unused approval", "one that a signature has used",
			"if that purchase failed or expired, "+askAgain)
	case !now.Before(c.Subject.Expires):
		return refusal("an unexpired approval", "one that expired at "+c.Subject.deadline(), askAgain)
	}
	return nil
}

const askAgain = "run the request again under its id, and have it approved anew"

func refusal(asked, found, note string, args ...any) error {
	return &pin.Refusal{
		Field: pin.FieldApproval, Asked: pin.Text(asked), Found: pin.Text(found), Where: pin.InSigner,
		Note: fmt.Sprintf(note, args...),
	}
}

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
