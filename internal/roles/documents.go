// Package roles checks documents in the Agent Role Contracts (ARC) 1.0.0
// format, with ARC's verdicts, codes, paths and digests.
//
// A document only declares. A valid one authenticates nobody and is no
// permission to sign: a lifecycle that executes after a denial is valid.
package roles

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
)

// A RoleID names a role of a bundle.
type RoleID string

// A Digest is "sha256:" and 64 lower-case hex digits.
type Digest string

// Sum returns the digest of data.
func Sum(data []byte) Digest { return Digest(fmt.Sprintf("sha256:%x", sha256.Sum256(data))) }

// Scalars holds strings, numbers, booleans and nil. ARC's numbers are float64,
// so an amount belongs in a decimal string.
type Scalars map[string]any

// MarshalJSON writes a nil map as the empty object that ARC requires.
func (s Scalars) MarshalJSON() ([]byte, error) {
	if s == nil {
		return []byte("{}"), nil
	}
	return json.Marshal(map[string]any(s))
}

// A Route says who carries out, reviews and answers for one type of task.
type Route struct {
	TaskType             string   `json:"task_type"`
	Accountable          RoleID   `json:"accountable"`
	Executors            []RoleID `json:"executors"`
	Reviewers            []RoleID `json:"reviewers"`
	RequireHumanApproval bool     `json:"require_human_approval"`
}

// Approvers returns the accountable role, or none if no approval is required.
func (r Route) Approvers() []RoleID {
	if !r.RequireHumanApproval {
		return nil
	}
	return []RoleID{r.Accountable}
}

func (r Route) participants() []RoleID {
	return distinct(slices.Concat([]RoleID{r.Accountable}, r.Executors, r.Reviewers))
}

// A Task is work to be routed. Its ID, like every ID in a document, has up to
// 96 characters of a-z, 0-9, '.', '_' and '-', and starts with a letter or digit.
type Task struct {
	ID                 string   `json:"id"`
	Type               string   `json:"type"`
	Objective          string   `json:"objective"`
	Inputs             Scalars  `json:"inputs"`
	AcceptanceCriteria []string `json:"acceptance_criteria"`
}

// An Action is the exact step that reviews and approvals are given for.
type Action struct {
	ID         string  `json:"id"`
	Kind       string  `json:"kind"`
	Parameters Scalars `json:"parameters"`
}

// A Lifecycle lists what each role did about one subject.
type Lifecycle struct {
	RunID   string  `json:"run_id"`
	Subject Digest  `json:"subject_digest"`
	Events  []Event `json:"events"`
}

// An Event is one role's decision in one phase.
type Event struct {
	ID        string     `json:"event_id"`
	Actor     RoleID     `json:"actor_role_id"`
	Phase     Phase      `json:"phase"`
	Subject   Digest     `json:"subject_digest"`
	Decision  Decision   `json:"decision"`
	Artifacts []Artifact `json:"artifacts,omitempty"`
}

// An Artifact names evidence by its digest. The locator is never opened.
type Artifact struct {
	ID      string `json:"artifact_id"`
	SHA256  Digest `json:"sha256"`
	Locator string `json:"locator,omitempty"`
}

// A Phase is a part of a lifecycle.
type Phase string

// The phases.
const (
	Review    Phase = "review"
	Approval  Phase = "approval"
	Execution Phase = "execution"
	Evidence  Phase = "evidence"
)

// A Decision is the outcome of a phase.
type Decision string

// The decisions, two for each phase in turn.
const (
	Pass      Decision = "pass"
	Blocked   Decision = "blocked"
	Approved  Decision = "approved"
	Denied    Decision = "denied"
	Succeeded Decision = "declared_success"
	Failed    Decision = "declared_failure"
	Present   Decision = "present"
	Missing   Decision = "missing"
)

type versioned struct {
	Version string `json:"schema_version"`
}

// MarshalJSON adds the task format's version.
func (t Task) MarshalJSON() ([]byte, error) {
	type fields Task
	return json.Marshal(struct {
		versioned
		fields
	}{versioned{"0.1"}, fields(t)})
}

// MarshalJSON adds the action format's version.
func (a Action) MarshalJSON() ([]byte, error) {
	type fields Action
	return json.Marshal(struct {
		versioned
		fields
	}{versioned{"0.3"}, fields(a)})
}

// MarshalJSON adds the lifecycle format's version.
func (l Lifecycle) MarshalJSON() ([]byte, error) {
	type fields Lifecycle
	return json.Marshal(struct {
		versioned
		fields
	}{versioned{"0.4"}, fields(l)})
}
