package roles

// A Label names one input of a check. It starts the paths of that input's problems.
type Label string

// The labels.
const (
	bundleDoc    Label = "bundle"
	taskDoc      Label = "task"
	handoffDoc   Label = "handoff"
	actionDoc    Label = "action"
	bindingDoc   Label = "binding"
	mappingDoc   Label = "mapping"
	lifecycleDoc Label = "lifecycle"
)

// Inputs holds the text of each document.
type Inputs map[Label][]byte

// A Verb is one of ARC's checks.
type Verb struct {
	Name, Summary string
	Needs         []Label

	kind, unproven string
	check          func(Inputs, *Report) Problems
}

// Verbs returns the checks, simplest first.
func Verbs() []Verb {
	subject := func(more ...Label) []Label { return append([]Label{bundleDoc, taskDoc, actionDoc}, more...) }
	return []Verb{
		{"validate", "Check a bundle's roles and routes", []Label{bundleDoc}, "bundle", unproven, validate},
		{"explain", "Route a task and check its scope and inputs", []Label{bundleDoc, taskDoc}, "explain", unproven, explain},
		{"handoff", "Check a handoff between two roles", []Label{bundleDoc, taskDoc, handoffDoc}, "handoff", unproven, checkHandoff},
		{"action-subject", "Print the digest of a bundle, task and action", subject(), "task-action", unprovenAction, describeSubject},
		{"action-bind", "Check reviews and an approval against that digest", subject(bindingDoc), "task-action-binding", unprovenAction, checkBinding},
		{"adapter-filesystem-write", "Check a file write against its action", subject(mappingDoc), "filesystem-write-mapping", unprovenWrite, checkWrite},
		{"lifecycle-describe", "Check a lifecycle's digests and artifacts", subject(lifecycleDoc), "task-lifecycle", unprovenLifecycle, describeLifecycle},
		{"lifecycle", "Check a lifecycle's digests, artifacts, actors and phases", subject(lifecycleDoc), "task-lifecycle-validation", unprovenLifecycle, checkLifecycle},
	}
}

// Run checks the documents that the verb needs.
func (v Verb) Run(in Inputs) Report {
	r := Report{kind: v.kind, unproven: v.unproven}
	problems := v.check(in, &r)
	r.Problems = problems.sorted()
	return r
}
