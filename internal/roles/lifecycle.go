package roles

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// CheckLifecycle checks a history as the verb lifecycle does. Its error is a
// Problems, unless a value cannot be marshalled.
func (b *Bundle) CheckLifecycle(t Task, a Action, l Lifecycle) error {
	task, taskErr := json.Marshal(t)
	action, actionErr := json.Marshal(a)
	lifecycle, lifecycleErr := json.Marshal(l)
	if err := errors.Join(taskErr, actionErr, lifecycleErr); err != nil {
		return err
	}
	in := Inputs{bundleDoc: b.canonical, taskDoc: task, actionDoc: action, lifecycleDoc: lifecycle}
	if problems := checkLifecycle(in, new(Report)); problems != nil {
		return problems.sorted()
	}
	return nil
}

func describeLifecycle(in Inputs, r *Report) Problems {
	structural, _ := inspectLifecycle(in, r)
	return structural
}

func checkLifecycle(in Inputs, r *Report) Problems {
	structural, ofRoute := inspectLifecycle(in, r)
	return append(structural, ofRoute...)
}

func eventPath(i int) string { return fmt.Sprintf("lifecycle/events/%d", i) }

// inspectLifecycle, unlike the other checks, goes on after a problem: it says
// all it can about a lifecycle of the wrong shape or for an unsound subject.
func inspectLifecycle(in Inputs, r *Report) (structural, ofRoute Problems) {
	s, ofSubject := readSubject(in)
	l, doc, ofShape := read[Lifecycle](lifecycleDoc, in[lifecycleDoc])
	structural = slices.Concat(ofSubject, ofShape)

	r.set("lifecycle_profile", "task-lifecycle/0.4")
	if ofSubject == nil {
		r.set("task_id", s.task.ID)
		r.set("action_id", s.action.ID)
		r.set("current_subject_digest", s.digest)
		s.matchLifecycle(&structural, doc.value)
	}
	summarise(r, doc.value)
	checkArtifacts(&structural, r, items(member(doc.value, "events")))
	ids := set[string]{}
	for i, e := range l.Events {
		if ids.repeats(e.ID) {
			structural.add("G3_EVENT_DUPLICATE", eventPath(i)+"/event_id", "an earlier event is also %s", e.ID)
		}
	}
	if ofSubject == nil && ofShape == nil {
		ofRoute = s.route.checkEvents(l.Events)
	}
	r.set("lifecycle_matches_subject", structural == nil && ofRoute == nil)
	r.set("run_id_is_correlation_only", true)
	return structural, ofRoute
}

func (s subject) matchLifecycle(ps *Problems, lifecycle any) {
	match := func(path string, v any) {
		found, _ := member(v, "subject_digest").(string)
		s.match(ps, "G3_SUBJECT_MISMATCH", path, Digest(found))
	}
	switch lifecycle.(type) {
	case map[string]any, []any:
		match("lifecycle", lifecycle)
	}
	for i, event := range items(member(lifecycle, "events")) {
		match(eventPath(i), event)
	}
}

func summarise(r *Report, lifecycle any) {
	if id, ok := member(lifecycle, "run_id").(string); ok {
		r.set("run_id", id)
	}
	if digest, ok := member(lifecycle, "subject_digest").(string); ok {
		r.set("declared_subject_digest", digest)
	}
	events := items(member(lifecycle, "events"))
	var phases []string
	for _, event := range events {
		if phase, ok := member(event, "phase").(string); ok {
			phases = append(phases, phase)
		}
	}
	r.set("event_count", len(events))
	r.set("declared_phases", distinct(phases))
}

// checkArtifacts keeps one artifact ID from standing for two contents.
func checkArtifacts(ps *Problems, r *Report, events []any) {
	count, wellFormed, before := 0, events != nil, len(*ps)
	first := map[string]string{}
	for i, event := range events {
		fields, isObject := event.(map[string]any)
		artifacts, listed := fields["artifacts"]
		if !isObject || listed && checkShape("artifacts", artifacts) != nil {
			wellFormed = false
			continue
		}
		inEvent := set[string]{}
		for j, artifact := range items(artifacts) {
			count++
			id, _ := member(artifact, "artifact_id").(string)
			digest, _ := member(artifact, "sha256").(string)
			path := fmt.Sprintf("%s/artifacts/%d", eventPath(i), j)
			if inEvent.repeats(id) {
				ps.add("G3_ARTIFACT_DUPLICATE", path+"/artifact_id", "the event lists %s twice", id)
			}
			if want, seen := first[id]; !seen {
				first[id] = digest
			} else if digest != want {
				ps.add("G3_ARTIFACT_DIGEST_CONFLICT", path+"/sha256", "%s was first given as %s", id, want)
			}
		}
	}
	r.set("artifact_count", count)
	r.set("artifact_identity_consistent", wellFormed && len(*ps) == before)
}

func (r Route) checkEvents(events []Event) (ps Problems) {
	rules := map[Phase]struct {
		actors  []RoleID
		yes, no Decision
	}{
		Review:    {r.Reviewers, Pass, Blocked},
		Approval:  {[]RoleID{r.Accountable}, Approved, Denied},
		Execution: {r.Executors, Succeeded, Failed},
		Evidence:  {r.participants(), Present, Missing},
	}
	actors := map[Phase][]RoleID{}
	for i, e := range events {
		rule, path := rules[e.Phase], eventPath(i)
		if slices.Contains(actors[e.Phase], e.Actor) {
			ps.add("G3_ACTOR_PHASE_DUPLICATE", path+"/actor_role_id", "%s has an earlier %s event", e.Actor, e.Phase)
		}
		actors[e.Phase] = append(actors[e.Phase], e.Actor)
		if e.Decision != rule.yes && e.Decision != rule.no {
			ps.add("G3_PHASE_DECISION", path+"/decision", "%s ends in %s or %s", e.Phase, rule.yes, rule.no)
		}
		if !slices.Contains(rule.actors, e.Actor) {
			ps.add("G3_PHASE_ACTOR", path+"/actor_role_id", "the route gives %s no part in %s", e.Actor, e.Phase)
		}
	}
	if len(actors[Review]) == 0 {
		ps.add("G3_REVIEW_REQUIRED", "lifecycle/events", "the route requires a review")
	}
	if n := len(actors[Approval]); r.RequireHumanApproval && n != 1 {
		ps.add("G3_APPROVAL_REQUIRED", "lifecycle/events", "the route requires one approval; found %d", n)
	} else if !r.RequireHumanApproval && n > 0 {
		ps.add("G3_APPROVAL_UNEXPECTED", "lifecycle/events", "the route takes no approval")
	}
	return ps
}
