package roles

import "slices"

type handoff struct {
	TaskID     string   `json:"task_id"`
	From       RoleID   `json:"from_agent"`
	To         RoleID   `json:"suggested_next_agent"`
	Status     string   `json:"current_status"`
	Objective  string   `json:"objective"`
	Unresolved []string `json:"unresolved"`
}

func checkHandoff(in Inputs, r *Report) Problems {
	a, ps := readAssignment(in)
	if ps != nil {
		return ps
	}
	h, _, ps := read[handoff](handoffDoc, in[handoffDoc])
	if ps != nil {
		return ps
	}
	r.set("task_id", a.task.ID)
	r.set("from_agent", h.From)
	r.set("next_agent", h.To)
	r.set("declared_status", h.Status)

	const to = "handoff/suggested_next_agent"
	if h.TaskID != a.task.ID {
		ps.add("HANDOFF_TASK_MISMATCH", "handoff/task_id", "the task is %s, not %s", a.task.ID, h.TaskID)
	}
	if h.Objective != a.task.Objective {
		ps.add("HANDOFF_OBJECTIVE_MISMATCH", "handoff/objective", "repeat the task's objective exactly")
	}
	for path, id := range map[string]RoleID{"handoff/from_agent": h.From, to: h.To} {
		if !slices.Contains(a.route.participants(), id) {
			ps.add("HANDOFF_ROLE_OUTSIDE_ROUTE", path, "%s is not on the task's route", id)
		}
	}
	if h.From == h.To {
		ps.add("HANDOFF_SELF", to, "%s hands the task to itself", h.From)
	}
	if a.bundle.Has(h.From) && !slices.Contains(a.bundle.role(h.From).Authority.related(), h.To) {
		ps.add("HANDOFF_RELATION_UNDECLARED", to, "%s neither delegates nor reports to %s", h.From, h.To)
	}
	toReviewer := slices.Contains(a.route.Executors, h.From) && slices.Contains(a.route.Reviewers, h.To)
	switch {
	case h.Status == "ready_for_review" && !toReviewer:
		ps.add("HANDOFF_REVIEW_ROUTE", "handoff/current_status", "ready_for_review goes from an executor to a reviewer")
	case h.Status == "complete" && len(h.Unresolved) > 0:
		ps.add("HANDOFF_COMPLETE_UNRESOLVED", "handoff/unresolved", "a complete task has nothing unresolved")
	case h.Status == "blocked" && len(h.Unresolved) == 0:
		ps.add("HANDOFF_BLOCKER_MISSING", "handoff/unresolved", "say what blocks the task")
	}
	return ps
}
