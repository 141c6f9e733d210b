package roles

import (
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/internal/text"
)

// A role holds the fields of a role contract that have an effect.
type role struct {
	ID          RoleID        `json:"id"`
	Status      string        `json:"status"`
	Aliases     []RoleID      `json:"aliases"`
	Replacement RoleID        `json:"replacement"`
	RemoveAfter string        `json:"remove_after"`
	Inputs      inputContract `json:"contract"`
	Authority   authority     `json:"authority"`
	Knowledge   struct {
		Required []string `json:"required_knowledge"`
		Optional []string `json:"optional_knowledge"`
	} `json:"knowledge"`
}

func (r role) knowledge() []string { return slices.Concat(r.Knowledge.Required, r.Knowledge.Optional) }

type inputContract struct {
	Required []string `json:"required_inputs"`
	Optional []string `json:"optional_inputs"`
	Rules    []struct {
		When struct {
			Input  string `json:"input"`
			Equals any    `json:"equals"` // a string, number or boolean
		} `json:"when"`
		Required []string `json:"required_inputs"`
	} `json:"conditional_required_inputs"`
}

type mode string

const (
	readOnly    mode = "read_only"
	writeScoped mode = "write_scoped"
	operator    mode = "operator"
	humanOnly   mode = "human_only"
)

func (m mode) writes() bool { return m == writeScoped || m == operator }

type authority struct {
	Mode         mode     `json:"authority_mode"`
	Capabilities []string `json:"capabilities"`
	Prohibited   []string `json:"prohibited_capabilities"`
	Scopes       []Scope  `json:"allowed_write_scopes"`
	DelegatesTo  []RoleID `json:"may_delegate_to"`
	ReportsTo    RoleID   `json:"reports_to"`
}

func (a authority) superiors() []RoleID {
	if a.ReportsTo == "" {
		return nil
	}
	return []RoleID{a.ReportsTo}
}

func (a authority) related() []RoleID { return slices.Concat(a.DelegatesTo, a.superiors()) }

func (b *Bundle) checkRole(ps *Problems, i int, aliases set[RoleID]) {
	r, path := b.Roles[i].Contract, rolePath(i)
	r.Inputs.check(ps, path)
	r.Authority.check(ps, path+"/contract/authority", b.Policy)
	if r.Status == "deprecated" && (r.Replacement == "" || r.RemoveAfter == "") {
		ps.add("DEPRECATED_REPLACEMENT_REQUIRED", path, "a deprecated role needs replacement and remove_after")
	}
	if r.Replacement != "" && (!b.Has(r.Replacement) || r.Replacement == r.ID) {
		ps.add("REPLACEMENT_INVALID", path, "the replacement %s is not another role", r.Replacement)
	}
	for _, alias := range r.Aliases {
		if aliases.repeats(alias) || b.Has(alias) {
			ps.add("ROLE_ALIAS_COLLISION", path, "the alias %s is already a role's id or alias", alias)
		}
	}
	for _, id := range r.Authority.related() {
		if !b.Has(id) {
			ps.add("ROLE_REFERENCE_UNKNOWN", path, "no role has the id %s", id)
		}
	}
	for _, s := range r.Authority.Scopes {
		if !s.valid() {
			ps.add("WRITE_SCOPE_SYNTAX", path, "%s is not a scope such as a/b or a/**", text.Quote(string(s)))
		}
	}
	for _, id := range r.knowledge() {
		if _, known := b.uris[id]; !known {
			ps.add("KNOWLEDGE_REFERENCE_UNKNOWN", path, "%s is not in the bundle's knowledge", id)
		}
	}
}

func (c inputContract) check(ps *Problems, path string) {
	for _, input := range among(c.Required, c.Optional) {
		ps.add("INPUT_REQUIRED_OPTIONAL_OVERLAP", path, "the input %s is both required and optional", input)
	}
	fault := func(format, input string) {
		ps.add("CONDITIONAL_INPUT_CONTRACT", path+"/contract/contract", format, input)
	}
	for _, rule := range c.Rules {
		if on := rule.When.Input; !slices.Contains(c.Required, on) && !slices.Contains(c.Optional, on) {
			fault("a rule depends on %s, which is not an input", on)
		}
		for _, input := range rule.Required {
			if slices.Contains(c.Required, input) {
				fault("a rule requires %s, which is always required", input)
			} else if !slices.Contains(c.Optional, input) {
				fault("a rule requires %s, which is not in optional_inputs", input)
			}
		}
	}
}

func (a authority) check(ps *Problems, path string, p policy) {
	fault := func(format string, args ...any) { ps.add("AUTHORITY_CONTRADICTION", path, format, args...) }
	for _, c := range without(slices.Concat(a.Capabilities, a.Prohibited), p.Capabilities) {
		fault("%s is not in the policy's capabilities", c)
	}
	for _, c := range among(a.Prohibited, a.Capabilities) {
		fault("%s is both held and prohibited", c)
	}
	writing := among(a.Capabilities, p.ReadOnlyForbids)
	switch a.Mode {
	case readOnly:
		for _, c := range writing {
			fault("a read_only role cannot hold %s", c)
		}
	case humanOnly:
		if len(a.Capabilities) > 0 {
			fault("a human_only role cannot hold capabilities")
		}
	case writeScoped, operator:
		if len(a.Scopes) == 0 {
			fault("the mode %s needs a write scope", a.Mode)
		}
		if len(writing) == 0 {
			fault("the mode %s needs a capability from read_only_forbids", a.Mode)
		}
	}
	if !a.Mode.writes() && len(a.Scopes) > 0 {
		fault("a %s role cannot have write scopes", a.Mode)
	}
}

// whitespace is ECMAScript's, which differs from both \s and unicode.IsSpace.
const whitespace = "\t\n\v\f\r \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a" +
	"\u2028\u2029\u202f\u205f\u3000\ufeff"

func blank(s string) bool { return strings.Trim(s, whitespace) == "" }

var (
	runtimeFolder = lazyPattern(`(?:^|[/\\])(\.claude|\.codex)(?:$|[/\\])`)
	settingLine   = lazyPattern(`^[` + whitespace + `]*([A-Za-z][A-Za-z0-9_-]*)[` + whitespace + `]*[:=]`)
)

// runtimeSpecific lists, for each string in v, the folder and the distinct
// settings in it that belong to a particular agent runtime.
func runtimeSpecific(v any) (found []string) {
	switch v := v.(type) {
	case map[string]any:
		for key, child := range v {
			if key != "output_schema" { // describes data, not the role
				found = append(found, runtimeSpecific(child)...)
			}
		}
	case []any:
		for _, child := range v {
			found = append(found, runtimeSpecific(child)...)
		}
	case string:
		if m := runtimeFolder().FindStringSubmatch(strings.ToLower(v)); m != nil {
			found = append(found, m[1])
		}
		for line := range strings.Lines(v) {
			m := settingLine().FindStringSubmatch(line)
			if m == nil {
				continue
			}
			switch name := strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(m[1]), "_", ""), "-", ""); name {
			case "invoke", "subagenttype", "roleplayedby", "permissionmode", "tools", "model", "maxturns":
				found = append(found, name)
			}
		}
		return distinct(found)
	}
	return found
}
