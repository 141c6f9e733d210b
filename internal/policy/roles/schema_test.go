package roles

import (
	"bytes"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

func TestShapesAgreeWithAFullValidator(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(schemaJSON))
	if err = errors.Join(err, compiler.AddResource("urn:roles", doc)); err != nil {
		t.Fatal(err)
	}
	random, met := rand.New(rand.NewPCG(1, 2)), set[Code]{}
	for _, name := range slices.Sorted(maps.Keys(shapes())) {
		full := compiler.MustCompile("urn:roles#/$defs/" + name)
		for range 150 {
			value := nearly(random, shapes()[name])
			var got, want []string
			for _, p := range checkShape(name, value) {
				got, met[p.Code] = append(got, string(p.Code)+" "+p.Path), true
			}
			if err, invalid := errors.AsType[*jsonschema.ValidationError](full.Validate(value)); invalid {
				want = faultsOf(name, err)
			}
			slices.Sort(got)
			if slices.Sort(want); !slices.Equal(got, want) {
				t.Fatalf("%s %v:\ngot  %q\nwant %q", name, value, got, want)
			}
		}
	}
	if len(met) != 13 {
		t.Errorf("the values broke only %v of the 13 keywords", slices.Sorted(maps.Keys(met)))
	}
}

// nearly draws a value that mostly follows a shape, so that faults lie deep.
func nearly(random *rand.Rand, s shape) any {
	odd := []any{
		nil, true, -1.0, 0.0, 0.5, 1.0, 2.0, []any{}, map[string]any{"x": []any{}}, slices.Repeat([]any{"a"}, 256+random.IntN(2)),
		"", " \u00a0", "a", "A b", "a/b", strings.Repeat("é", 96+random.IntN(2)), "sha256:" + strings.Repeat("0", 64),
	}
	switch {
	case random.IntN(8) == 0:
	case s.Ref != "":
		return nearly(random, shapes()[strings.TrimPrefix(s.Ref, "#/$defs/")])
	case s.Const != "":
		return s.Const
	case s.Enum != nil:
		return s.Enum[random.IntN(len(s.Enum))]
	case s.Items != nil:
		items := []any{}
		for range random.IntN(3) {
			items = append(items, nearly(random, *s.Items))
		}
		return items
	case s.Properties != nil:
		members := map[string]any{}
		for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
			if random.IntN(8) > 0 {
				members[name] = nearly(random, s.Properties[name])
			}
		}
		return members
	}
	return odd[random.IntN(len(odd))]
}

func faultsOf(label string, err *jsonschema.ValidationError) (faults []string) {
	for _, cause := range err.Causes {
		faults = append(faults, faultsOf(label, cause)...)
	}
	if len(err.Causes) > 0 {
		return faults
	}
	at := "SCHEMA_" + strings.ToUpper(err.ErrorKind.KeywordPath()[0]) + " " + strings.Join(append([]string{label}, err.InstanceLocation...), "/")
	var fields []string
	switch k := err.ErrorKind.(type) {
	case *kind.Required:
		fields = k.Missing
	case *kind.AdditionalProperties:
		fields = k.Properties
	default:
		return []string{at}
	}
	for _, field := range fields {
		faults = append(faults, at+"/"+field)
	}
	return faults
}
