package roles

import (
	"bytes"
	_ "embed" // for the schemas
	"errors"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/pinbuy/pinbuy/internal/text"
)

//go:embed schema.json
var schemaJSON []byte

// schemas returns the definitions in schema.json by name, compiled on first use.
var schemas = sync.OnceValue(func() map[string]*jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	file, err := jsonschema.UnmarshalJSON(bytes.NewReader(schemaJSON))
	if err = errors.Join(err, compiler.AddResource("urn:roles", file)); err != nil {
		panic(err)
	}
	compiled := map[string]*jsonschema.Schema{}
	definitions, _ := member(file, "$defs").(map[string]any)
	for name := range definitions {
		compiled[name] = compiler.MustCompile("urn:roles#/$defs/" + name)
	}
	return compiled
})

// checkShape lists every way in which value departs from the named definition.
func checkShape(name string, value any) (problems Problems) {
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](schemas()[name].Validate(value)); ok {
		problems.addFaults(name, invalid)
	}
	return problems
}

// addFaults gives each leaf of the validator's report ARC's code and path.
func (ps *Problems) addFaults(label string, fault *jsonschema.ValidationError) {
	for _, cause := range fault.Causes {
		ps.addFaults(label, cause)
	}
	if len(fault.Causes) > 0 {
		return
	}
	code := Code("SCHEMA_" + strings.ToUpper(strings.Join(fault.ErrorKind.KeywordPath(), "_")))
	path := strings.Join(append([]string{label}, fault.InstanceLocation...), "/")
	switch k := fault.ErrorKind.(type) {
	case *kind.Required:
		for _, name := range k.Missing {
			ps.add(code, path+"/"+name, "this field is required")
		}
	case *kind.AdditionalProperties:
		for _, name := range k.Properties {
			ps.add(code, path+"/"+name, "this field is not in the format; check its spelling")
		}
	case *kind.Pattern:
		if blank(k.Got) {
			ps.add(code, path, "must not be blank")
		} else {
			ps.add(code, path, "%s does not match %s", text.Quote(k.Got), k.Want)
		}
	default:
		ps.add(code, path, "%s", k.LocalizedString(message.NewPrinter(language.English)))
	}
}
