package roles

import (
	"slices"
	"strings"
)

// A mapping is the file write that an adapter would make for an action.
type mapping struct {
	Subject Digest `json:"subject_digest"`
	Path    string `json:"path"`
	Content string `json:"content_sha256"`
}

// Windows would open a device, or drop the dot and write another file.
var unportable = lazyPattern(`(?i)(^|/)(con|prn|aux|nul|com[1-9]|lpt[1-9])($|[./])|\.($|/)`)

func checkWrite(in Inputs, r *Report) Problems {
	var taskID, actionID, digest any // null until known
	writers := []RoleID{}
	s, ps := readSubject(in)
	if s.assignment != nil {
		taskID = s.task.ID
	}
	if ps == nil {
		actionID, digest = s.action.ID, s.digest
		var m mapping
		var doc document
		m, doc, ps = read[mapping](mappingDoc, in[mappingDoc])
		if doc.canonical != nil {
			r.set("mapping", doc.canonical)
		}
		if ps == nil {
			writers, ps = s.checkMapping(m)
		}
	}
	r.set("adapter_profile", "filesystem-write/0.1")
	r.set("task_id", taskID)
	r.set("action_id", actionID)
	r.set("subject_digest", digest)
	r.set("eligible_executors", writers)
	r.set("mapping_matches_action", ps == nil)
	return ps
}

// checkMapping also returns the executors that may make the write.
func (s subject) checkMapping(m mapping) (writers []RoleID, ps Problems) {
	if s.action.Kind != "filesystem-write" {
		ps.add("G2_ACTION_KIND", "action/kind", "want filesystem-write, found %s", s.action.Kind)
	}
	path, _ := s.action.Parameters["path"].(string)
	content := s.action.Parameters["content_sha256"]
	portable := Scope(path).valid() && !strings.HasSuffix(path, "/**") && !unportable().MatchString(path)
	if len(s.action.Parameters) != 2 || !portable || checkShape("digest", content) != nil {
		ps.add("G2_ACTION_PARAMETERS", "action/parameters", "want only path, naming one portable file, and content_sha256, a digest")
	}
	s.match(&ps, "G2_SUBJECT_MISMATCH", "mapping", m.Subject)
	if m.Path != path {
		ps.add("G2_PATH_MISMATCH", "mapping/path", "differs from the action's path")
	}
	if m.Content != content {
		ps.add("G2_CONTENT_MISMATCH", "mapping/content_sha256", "differs from the action's content_sha256")
	}
	if !s.task.Scope().contains(Scope(m.Path)) {
		ps.add("G2_TASK_SCOPE", "mapping/path", "is outside the task's scope")
	}
	for _, id := range s.route.Executors {
		if slices.Contains(s.bundle.role(id).Authority.Capabilities, "filesystem.write.scoped") && s.bundle.Covers(id, Scope(m.Path)) {
			writers = append(writers, id)
		}
	}
	if writers == nil {
		ps.add("G2_NO_ELIGIBLE_WRITER", "mapping/path", "no executor holds filesystem.write.scoped and a scope with this path")
	}
	return distinct(writers), ps
}
