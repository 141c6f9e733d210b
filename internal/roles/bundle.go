package roles

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/pinbuy/pinbuy/internal/text"
)

// A Bundle is a set of roles and routes that passed every check. It is safe
// for concurrent use.
type Bundle struct {
	declared
	canonical json.RawMessage
	index     map[RoleID]int // of a repeated ID, the last
	uris      map[string]string
}

type declared struct {
	PolicyVersion string `json:"policy_version"`
	Policy        policy `json:"policy"`
	Roles         []struct {
		Contract role `json:"contract"`
	} `json:"roles"`
	Knowledge []knowledge `json:"knowledge"`
	Routes    []Route     `json:"routes"`
}

type policy struct {
	Capabilities    []string `json:"capabilities"`
	ReadOnlyForbids []string `json:"read_only_forbids"`
}

type knowledge struct {
	ID  string `json:"id"`
	URI string `json:"uri"`
}

// Load reads and checks the bundle in a file.
func Load(path string) (*Bundle, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	b, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; `buyer roles validate` lists every problem", path, err)
	}
	return b, nil
}

// Parse checks a bundle. Its error is a Problems.
func Parse(data []byte) (*Bundle, error) {
	b, problems := readBundle(data)
	if problems != nil {
		return nil, problems.sorted()
	}
	return b, nil
}

// Digest identifies the bundle's content, whatever its spacing and key order.
func (b *Bundle) Digest() Digest { return Sum(b.canonical) }

// JSON returns the bundle in its canonical form, which Parse reads.
func (b *Bundle) JSON() json.RawMessage { return slices.Clone(b.canonical) }

// Route returns the route for a type of task.
func (b *Bundle) Route(taskType string) (Route, bool) {
	for _, r := range b.Routes {
		if r.TaskType == taskType {
			r.Executors, r.Reviewers = slices.Clone(r.Executors), slices.Clone(r.Reviewers)
			return r, true
		}
	}
	return Route{}, false
}

// active reports whether the bundle has an active role of this ID.
func (b *Bundle) active(id RoleID) bool { return b.role(id).Status == "active" }

// Scopes returns the scopes that a role declares.
func (b *Bundle) Scopes(id RoleID) []Scope { return slices.Clone(b.role(id).Authority.Scopes) }

// Covers reports whether the role is active and one of its scopes contains s.
func (b *Bundle) Covers(id RoleID, s Scope) bool {
	return b.active(id) && slices.ContainsFunc(b.role(id).Authority.Scopes, func(own Scope) bool { return own.contains(s) })
}

// Has reports whether the bundle has a role of this ID, active or not.
func (b *Bundle) Has(id RoleID) bool {
	_, known := b.index[id]
	return known
}

// role returns the zero role for an unknown ID. Aliases never resolve.
func (b *Bundle) role(id RoleID) role {
	if i, known := b.index[id]; known {
		return b.Roles[i].Contract
	}
	return role{}
}

func validate(in Inputs, r *Report) Problems {
	b, problems := readBundle(in[bundleDoc])
	if b != nil {
		r.set("policy_version", b.PolicyVersion)
		r.set("role_count", len(b.index))
		r.set("route_count", len(b.Routes))
	}
	return problems
}

// readBundle returns a bundle, sound or not, once the document has its shape.
func readBundle(data []byte) (*Bundle, Problems) {
	d, doc, ps := read[declared](bundleDoc, data)
	if ps != nil {
		return nil, ps
	}
	b := &Bundle{declared: d, canonical: doc.canonical, index: map[RoleID]int{}, uris: map[string]string{}}
	for i, entry := range b.Roles {
		if b.Has(entry.Contract.ID) {
			ps.add("ROLE_ID_DUPLICATE", rolePath(i)+"/contract/id", "an earlier role is also %s", entry.Contract.ID)
		}
		b.index[entry.Contract.ID] = i
	}
	for i, k := range b.Knowledge {
		path := fmt.Sprintf("bundle/knowledge/%d", i)
		if _, repeated := b.uris[k.ID]; repeated {
			ps.add("KNOWLEDGE_ID_AMBIGUOUS", path+"/id", "an earlier entry is also %s", k.ID)
		}
		b.uris[k.ID] = k.URI
		if !validURI(k.URI) { // not quoted: it may hold a password
			ps.add("KNOWLEDGE_URI_INVALID", path+"/uri", "want repository://NAME/PATH or an https URL without credentials")
		}
	}
	for _, c := range without(b.Policy.ReadOnlyForbids, b.Policy.Capabilities) {
		ps.add("POLICY_UNKNOWN_CAPABILITY", "bundle/policy", "read_only_forbids names %s, which is not in capabilities", c)
	}
	aliases := set[RoleID]{}
	for i, raw := range items(member(doc.value, "roles")) {
		b.checkRole(&ps, i, aliases)
		for _, finding := range runtimeSpecific(raw) {
			ps.add("RUNTIME_SPECIFIC_DECLARATION", rolePath(i), "%s ties the role to one agent runtime", text.Quote(finding))
		}
	}
	b.checkCycles(&ps, "may_delegate_to", func(a authority) []RoleID { return a.DelegatesTo })
	b.checkCycles(&ps, "reports_to", authority.superiors)
	b.checkRoutes(&ps)
	return b, ps
}

func rolePath(i int) string { return fmt.Sprintf("bundle/roles/%d", i) }

func (b *Bundle) checkCycles(ps *Problems, relation string, edges func(authority) []RoleID) {
	entered, finished := set[RoleID]{}, set[RoleID]{}
	var visit func(RoleID)
	visit = func(id RoleID) {
		if finished[id] {
			return
		}
		if entered.repeats(id) {
			ps.add("ROLE_RELATION_CYCLE", rolePath(b.index[id])+"/contract/authority/"+relation, "%s leads back to %s", relation, id)
			return
		}
		for _, next := range edges(b.role(id).Authority) {
			visit(next)
		}
		finished[id] = true
	}
	for _, id := range slices.Sorted(maps.Keys(b.index)) {
		visit(id)
	}
}

func (b *Bundle) checkRoutes(ps *Problems) {
	types := set[string]{}
	for i, r := range b.Routes {
		path := fmt.Sprintf("bundle/routes/%d", i)
		if types.repeats(r.TaskType) {
			ps.add("ROUTE_AMBIGUOUS", path+"/task_type", "an earlier route also takes %s", r.TaskType)
		}
		for _, id := range r.participants() {
			if !b.Has(id) {
				ps.add("ROUTE_ROLE_UNKNOWN", path, "no role has the id %s", id)
			} else if !b.active(id) {
				ps.add("ROUTE_ROLE_INACTIVE", path, "%s is %s", id, b.role(id).Status)
			}
		}
		for _, id := range among(r.Executors, r.Reviewers) {
			ps.add("SELF_REVIEW_DECLARED", path, "%s would review its own work", id)
		}
		for _, id := range r.Reviewers {
			if mode := b.role(id).Authority.Mode; b.Has(id) && mode != readOnly {
				ps.add("REVIEWER_NOT_READ_ONLY", path, "the reviewer %s is %s; make it read_only", id, mode)
			}
		}
	}
}

// among returns the items of list that are in other.
func among[T comparable](list, other []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(v T) bool { return !slices.Contains(other, v) })
}

// without returns the items of list that are not in other.
func without[T comparable](list, other []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(v T) bool { return slices.Contains(other, v) })
}
