package roles

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

const bindingProfile = "task-action/0.3"

// A subject is a bundle, a task and an action that all passed.
type subject struct {
	*assignment
	action     Action
	actionJSON json.RawMessage
	digest     Digest
}

// Subject checks a task and an action and returns the digest that a review or
// approval of them names. Any change to them or to the bundle changes it. The
// error is a Problems, unless a value cannot be marshalled.
func (b *Bundle) Subject(t Task, a Action) (Digest, error) {
	task, taskErr := json.Marshal(t)
	action, actionErr := json.Marshal(a)
	if err := errors.Join(taskErr, actionErr); err != nil {
		return "", err
	}
	s, problems := readSubject(Inputs{bundleDoc: b.canonical, taskDoc: task, actionDoc: action})
	if problems != nil {
		return "", problems.sorted()
	}
	return s.digest, nil
}

// readSubject fills in as much as it could read. The digest is set only if
// there are no problems.
func readSubject(in Inputs) (s subject, ps Problems) {
	if s.assignment, ps = readAssignment(in); ps != nil {
		return s, ps
	}
	action, doc, ps := read[Action](actionDoc, in[actionDoc])
	if ps != nil {
		return s, ps
	}
	s.action, s.actionJSON = action, doc.canonical
	// The parts are canonical and the keys are in order, so the whole is too.
	s.digest = Sum(fmt.Appendf(nil, `{"action":%s,"bundle":%s,"profile":%q,"task":%s}`,
		s.actionJSON, s.bundle.canonical, bindingProfile, s.canonical))
	return s, nil
}

func (s subject) describe(r *Report) {
	r.set("subject_digest", s.digest)
	r.set("binding_profile", bindingProfile)
	r.set("task_id", s.task.ID)
	r.set("action_id", s.action.ID)
	r.set("action", s.actionJSON)
}

// match keeps a decision about one subject from counting for another.
func (s subject) match(ps *Problems, code Code, path string, found Digest) {
	if found != s.digest {
		ps.add(code, path+"/subject_digest", "the bundle, task and action now give %s", s.digest)
	}
}

func describeSubject(in Inputs, r *Report) Problems {
	s, problems := readSubject(in)
	if problems == nil {
		s.describe(r)
	}
	return problems
}

type binding struct {
	Subject  Digest      `json:"subject_digest"`
	Reviews  []verdictOn `json:"reviews"`
	Approval *verdictOn  `json:"human_approval"`
}

// A verdictOn is one role's review or approval of a subject.
type verdictOn struct {
	Subject  Digest   `json:"subject_digest"`
	Role     RoleID   `json:"role_id"`
	Decision Decision `json:"decision"`
}

func checkBinding(in Inputs, r *Report) (ps Problems) {
	defer func() { r.set("binding_matches_subject", ps == nil) }()
	s, ps := readSubject(in)
	if ps != nil {
		return ps
	}
	s.describe(r)
	b, _, ps := read[binding](bindingDoc, in[bindingDoc])
	if ps != nil {
		return ps
	}
	r.set("reviews", b.Reviews)
	s.match(&ps, "G1_SUBJECT_MISMATCH", "binding", b.Subject)
	reviewed := set[RoleID]{}
	for i, review := range b.Reviews {
		path := fmt.Sprintf("binding/reviews/%d", i)
		s.match(&ps, "G1_SUBJECT_MISMATCH", path, review.Subject)
		if !slices.Contains(s.route.Reviewers, review.Role) {
			ps.add("G1_REVIEWER_OUTSIDE_ROUTE", path+"/role_id", "%s is not one of the route's reviewers", review.Role)
		}
		if reviewed.repeats(review.Role) {
			ps.add("G1_REVIEW_DUPLICATE", path+"/role_id", "%s has an earlier review", review.Role)
		}
		if review.Decision != Pass {
			ps.add("G1_REVIEW_BLOCKED", path+"/decision", "%s blocked the action", review.Role)
		}
	}
	if b.Approval != nil {
		r.set("human_approval", b.Approval)
	}
	s.checkApproval(&ps, b.Approval)
	return ps
}

func (s subject) checkApproval(ps *Problems, approval *verdictOn) {
	const path = "binding/human_approval"
	if approval == nil {
		if s.route.RequireHumanApproval {
			ps.add("G1_APPROVAL_REQUIRED", path, "the route requires an approval by %s", s.route.Accountable)
		}
		return
	}
	s.match(ps, "G1_SUBJECT_MISMATCH", path, approval.Subject)
	if !s.route.RequireHumanApproval {
		ps.add("G1_APPROVAL_UNEXPECTED", path, "the route takes no approval")
		return
	}
	if approval.Role != s.route.Accountable {
		ps.add("G1_APPROVER_MISMATCH", path+"/role_id", "the approver is %s, not %s", s.route.Accountable, approval.Role)
	}
	if approval.Decision != Approved {
		ps.add("G1_APPROVAL_DENIED", path+"/decision", "%s denied the action", approval.Role)
	}
}
