package roles

import (
	"bytes"
	_ "embed" // for the schemas
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/pinbuy/pinbuy/internal/text"
)

//go:embed schema.json
var schemaJSON []byte

// A shape is a JSON Schema in the few keywords that ARC uses. The library that
// reports every fault also compiles five drafts as it loads, which would slow
// the start of every command; a test holds this checker against it.
type shape struct {
	Ref   string `json:"$ref"`
	Type  typeNames
	Const string
	Enum  []string

	Required             []string
	Properties           map[string]shape
	AdditionalProperties *additional

	Items              *shape
	MinItems, MaxItems int
	UniqueItems        bool

	Pattern              *regexp.Regexp
	MinLength, MaxLength int
	Minimum, Maximum     *float64
}

// typeNames is written as one name or a list.
type typeNames []string

func (n *typeNames) UnmarshalJSON(data []byte) error {
	return json.Unmarshal([]byte("["+strings.Trim(string(data), "[]")+"]"), (*[]string)(n))
}

// additional is the shape of the members that are not listed, or false.
type additional struct {
	shape
	forbidden bool
}

func (a *additional) UnmarshalJSON(data []byte) error {
	if a.forbidden = string(data) == "false"; a.forbidden {
		return nil
	}
	return json.Unmarshal(data, &a.shape)
}

// shapes returns the definitions in schema.json, by name.
var shapes = sync.OnceValue(func() map[string]shape {
	var file struct {
		Draft       string           `json:"$schema"`
		Description string           `json:"description"`
		Definitions map[string]shape `json:"$defs"`
	}
	decoder := json.NewDecoder(bytes.NewReader(schemaJSON))
	decoder.DisallowUnknownFields() // a keyword must not go unchecked in silence
	if err := decoder.Decode(&file); err != nil {
		panic(err)
	}
	return file.Definitions
})

// checkShape lists every way in which value departs from the named definition.
func checkShape(name string, value any) (problems Problems) {
	shapes()[name].check(&problems, name, value)
	return problems
}

func (s shape) check(ps *Problems, path string, value any) {
	str, isString := value.(string)
	switch found := typesOf(value); { // each of these hides the value's other faults
	case s.Type != nil && !slices.ContainsFunc(found, func(name string) bool { return slices.Contains(s.Type, name) }):
		ps.add("SCHEMA_TYPE", path, "got %s, want %s", found[0], strings.Join(s.Type, " or "))
		return
	case s.Const != "" && str != s.Const:
		ps.add("SCHEMA_CONST", path, "must be %q", s.Const)
		return
	case s.Enum != nil && (!isString || !slices.Contains(s.Enum, str)):
		ps.add("SCHEMA_ENUM", path, "must be one of %q", s.Enum)
		return
	case s.Ref != "":
		shapes()[strings.TrimPrefix(s.Ref, "#/$defs/")].check(ps, path, value)
	}
	switch value := value.(type) {
	case map[string]any:
		s.checkObject(ps, path, value)
	case []any:
		s.checkArray(ps, path, value)
	case string:
		s.checkString(ps, path, value)
	case float64:
		if s.Minimum != nil && value < *s.Minimum {
			ps.add("SCHEMA_MINIMUM", path, "got %v, want at least %v", value, *s.Minimum)
		}
		if s.Maximum != nil && value > *s.Maximum {
			ps.add("SCHEMA_MAXIMUM", path, "got %v, want at most %v", value, *s.Maximum)
		}
	}
}

func typesOf(value any) []string {
	switch value := value.(type) {
	case map[string]any:
		return []string{"object"}
	case []any:
		return []string{"array"}
	case string:
		return []string{"string"}
	case bool:
		return []string{"boolean"}
	case float64:
		if value == math.Trunc(value) {
			return []string{"number", "integer"}
		}
		return []string{"number"}
	}
	return []string{"null"}
}

func (s shape) checkObject(ps *Problems, path string, members map[string]any) {
	for _, name := range s.Required {
		if _, present := members[name]; !present {
			ps.add("SCHEMA_REQUIRED", path+"/"+name, "this field is required")
		}
	}
	for name, value := range members {
		switch listed, isListed := s.Properties[name]; {
		case isListed:
			listed.check(ps, path+"/"+name, value)
		case s.AdditionalProperties == nil:
		case s.AdditionalProperties.forbidden:
			ps.add("SCHEMA_ADDITIONALPROPERTIES", path+"/"+name, "this field is not in the format; check its spelling")
		default:
			s.AdditionalProperties.check(ps, path+"/"+name, value)
		}
	}
}

func (s shape) checkArray(ps *Problems, path string, items []any) {
	checkSize(ps, path, "ITEMS", "items", len(items), s.MinItems, s.MaxItems)
	seen, unique := set[string]{}, s.UniqueItems
	for i, item := range items {
		if unique {
			spelt, _ := json.Marshal(item) // it came from JSON, and its keys come out sorted
			if unique = !seen.repeats(string(spelt)); !unique {
				ps.add("SCHEMA_UNIQUEITEMS", path, "item %d repeats an earlier one", i)
			}
		}
		if s.Items != nil {
			s.Items.check(ps, fmt.Sprint(path, "/", i), item)
		}
	}
}

func (s shape) checkString(ps *Problems, path, value string) {
	checkSize(ps, path, "LENGTH", "characters", utf8.RuneCountInString(value), s.MinLength, s.MaxLength)
	switch {
	case s.Pattern == nil || s.Pattern.MatchString(value):
	case blank(value):
		ps.add("SCHEMA_PATTERN", path, "must not be blank")
	default:
		ps.add("SCHEMA_PATTERN", path, "%s does not match %s", text.Quote(value), s.Pattern)
	}
}

// checkSize takes a most of zero for no limit.
func checkSize(ps *Problems, path string, keyword Code, unit string, size, least, most int) {
	switch {
	case size < least:
		ps.add("SCHEMA_MIN"+keyword, path, "has %d %s, and needs at least %d", size, unit, least)
	case most > 0 && size > most:
		ps.add("SCHEMA_MAX"+keyword, path, "has %d %s, and may have at most %d", size, unit, most)
	}
}
