package roles

import (
	"encoding/json"
	"slices"

	"github.com/pinbuy/pinbuy/internal/text"
)

// An assignment is a task with the route that its bundle gives it.
type assignment struct {
	bundle    *Bundle
	task      Task
	canonical json.RawMessage // of the task
	route     Route
	roles     []participant
}

// A participant is what one routed role may do and needs for a task.
type participant struct {
	ID           RoleID      `json:"id"`
	Mode         mode        `json:"authority_mode"`
	Capabilities []string    `json:"capabilities"`
	Prohibited   []string    `json:"prohibited_capabilities"`
	Scopes       []Scope     `json:"allowed_write_scopes"`
	Required     []string    `json:"required_inputs"`
	Missing      []string    `json:"missing_inputs"`
	Knowledge    []knowledge `json:"knowledge_references"`
}

// Scope returns the task's input "scope", or "" if that is not a string.
func (t Task) Scope() Scope {
	s, _ := t.Inputs["scope"].(string)
	return Scope(s)
}

// CheckTask checks a task as the verb explain does: it has a route, every
// writing executor covers its scope, and no input is missing. Its error is a
// Problems, unless the task cannot be marshalled.
func (b *Bundle) CheckTask(t Task) error {
	data, err := json.Marshal(t)
	if err != nil {
		return err
	}
	if _, problems := b.assign(data); problems != nil {
		return problems.sorted()
	}
	return nil
}

func readAssignment(in Inputs) (*assignment, Problems) {
	b, problems := readBundle(in[bundleDoc])
	if problems != nil {
		return nil, problems
	}
	return b.assign(in[taskDoc])
}

// assign returns an assignment, sound or not, once the task has a route.
func (b *Bundle) assign(data []byte) (*assignment, Problems) {
	task, doc, ps := read[Task](taskDoc, data)
	if ps != nil {
		return nil, ps
	}
	route, routed := b.Route(task.Type)
	if !routed {
		ps.add("TASK_TYPE_UNROUTED", "task/type", "the bundle has no route for %s", task.Type)
		return nil, ps
	}
	for _, id := range route.Executors {
		switch scope := task.Scope(); {
		case !b.role(id).Authority.Mode.writes():
		case !scope.valid():
			ps.add("TASK_WRITE_SCOPE_INVALID", "task/inputs/scope", "%s needs one scope, such as a/b or a/**", id)
		case !b.Covers(id, scope):
			ps.add("TASK_WRITE_SCOPE_OUTSIDE_AUTHORITY", "task/inputs/scope", "%s is outside the scopes of %s", text.Quote(string(scope)), id)
		}
	}
	a := &assignment{bundle: b, task: task, canonical: doc.canonical, route: route}
	for _, id := range route.participants() {
		p := b.participant(b.role(id), task.Inputs)
		for _, key := range p.Missing {
			ps.add("TASK_INPUT_REQUIRED", "task/inputs/"+key, "%s needs this input", id)
		}
		a.roles = append(a.roles, p)
	}
	return a, ps
}

func (b *Bundle) participant(r role, inputs Scalars) participant {
	p := participant{
		ID: r.ID, Mode: r.Authority.Mode, Capabilities: r.Authority.Capabilities, Prohibited: r.Authority.Prohibited,
		Scopes: r.Authority.Scopes, Required: slices.Clone(r.Inputs.Required), Missing: []string{}, Knowledge: []knowledge{},
	}
	for _, rule := range r.Inputs.Rules {
		if inputs[rule.When.Input] == rule.When.Equals {
			p.Required = append(p.Required, without(rule.Required, p.Required)...)
		}
	}
	for _, key := range p.Required {
		if s, isText := inputs[key].(string); inputs[key] == nil || isText && blank(s) {
			p.Missing = append(p.Missing, key)
		}
	}
	for _, id := range distinct(r.knowledge()) {
		p.Knowledge = append(p.Knowledge, knowledge{id, b.uris[id]})
	}
	return p
}

func explain(in Inputs, r *Report) Problems {
	a, problems := readAssignment(in)
	if a != nil {
		r.set("policy_version", a.bundle.PolicyVersion)
		r.set("task_id", a.task.ID)
		r.set("task_type", a.task.Type)
		r.set("accountable", a.route.Accountable)
		r.set("executors", a.route.Executors)
		r.set("reviewers", a.route.Reviewers)
		r.set("human_approval_required", a.route.RequireHumanApproval)
		r.set("roles", a.roles)
	}
	return problems
}
