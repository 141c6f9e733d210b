package roles

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/pinbuy/pinbuy/internal/text"
)

// A Code names a kind of problem. Scripts branch on it.
type Code string

// A Problem is one fault, at a path that starts with its document's label.
type Problem struct {
	Code    Code   `json:"code"`
	Path    string `json:"path"`
	Message string `json:"message"`
}

func (p Problem) String() string {
	return text.Line(fmt.Sprintf("%s %s: %s", p.Code, p.Path, p.Message))
}

// Problems is the error for documents that do not pass.
type Problems []Problem

func (ps Problems) Error() string {
	switch len(ps) {
	case 0:
		return "no problems"
	case 1:
		return ps[0].String()
	}
	return fmt.Sprintf("%s (and %d more)", ps[0], len(ps)-1)
}

func (ps *Problems) add(code Code, path, format string, args ...any) {
	*ps = append(*ps, Problem{code, path, fmt.Sprintf(format, args...)})
}

func (ps Problems) sorted() Problems {
	slices.SortFunc(ps, func(a, b Problem) int {
		return cmp.Or(compare(a.Path, b.Path), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Message, b.Message))
	})
	return ps
}

// compare orders by UTF-16 code units, as ARC does.
func compare[S ~string](a, b S) int {
	return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
}

// distinct sorts items in place and drops repeats. It never returns nil.
func distinct[S ~string](items []S) []S {
	slices.SortFunc(items, compare)
	return append([]S{}, slices.Compact(items)...)
}

// A set finds repeats.
type set[T comparable] map[T]bool

// repeats adds v and reports whether it was there already.
func (s set[T]) repeats(v T) bool {
	seen := s[v]
	s[v] = true
	return seen
}

// What a passing report does not establish. ARC lists each of these as false.
const (
	unproven = "execution_authorized runtime_enforcement identity_verified evidence_verified " +
		"source_files_checked sensitive_data_scanned output_schema_validated"
	unprovenAction = unproven + " subject_authenticated review_authenticated human_approval_authenticated " +
		"action_executed replay_protection_enforced"
	unprovenWrite = unprovenAction + " adapter_authenticated content_bytes_verified filesystem_state_verified " +
		"path_exists_verified write_permission_enforced"
	unprovenLifecycle = unproven + " actor_identity_verified review_verified approval_verified execution_verified " +
		"artifact_bytes_verified artifact_locator_resolved runtime_acceptance_verified replay_protection_enforced " +
		"event_authenticity_verified state_machine_enforced"
)

// A Report is a verb's verdict, in ARC's form.
type Report struct {
	Version  string // of this tool, for the caller to fill in
	Problems Problems

	kind, unproven string
	details        []detail // which are present depends on how far the checks got
}

type detail struct {
	name  string
	value any
}

func (r *Report) set(name string, value any) { r.details = append(r.details, detail{name, value}) }

// Valid reports whether there are no problems.
func (r Report) Valid() bool { return len(r.Problems) == 0 }

// MarshalJSON puts the verdict first and the disclaimers last.
func (r Report) MarshalJSON() ([]byte, error) {
	members := append([]detail{
		{"tool", "pinbuy"}, {"version", r.Version}, {"arc_version", "1.0.0"},
		{"kind", r.kind}, {"valid", r.Valid()}, {"errors", append(Problems{}, r.Problems...)},
	}, r.details...)
	for name := range strings.FieldsSeq(r.unproven) {
		members = append(members, detail{name, false})
	}
	out := []byte("{")
	for _, m := range members {
		value, err := text.JSON(m.value)
		if err != nil {
			return nil, err
		}
		out = fmt.Appendf(out, "%q:%s,", m.name, value)
	}
	return append(out[:len(out)-1], '}'), nil
}

// String returns the text form: the verdict, a summary, then a line a problem.
func (r Report) String() string {
	var b strings.Builder
	verdict := "FAIL"
	if r.Valid() {
		verdict = "PASS"
	}
	fmt.Fprintf(&b, "%s: %s (declarations only; nobody was authenticated and nothing was run)\n", verdict, r.kind)
	for _, d := range r.details {
		switch d.value.(type) {
		case nil, json.RawMessage, []participant, []verdictOn, *verdictOn: // too long for a summary
		default:
			fmt.Fprintf(&b, "  %s: %s\n", d.name, text.Line(fmt.Sprint(d.value)))
		}
	}
	for _, p := range r.Problems {
		fmt.Fprintln(&b, p)
	}
	return b.String()
}
