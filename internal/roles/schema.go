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

// schemas returns a look-up of the definitions in schema.json, which compiles
// each on first use.
var schemas = sync.OnceValue(func() func(name string) *jsonschema.Schema {
	const url = "urn:pinbuy:roles"
	var mu sync.Mutex
	compiler := jsonschema.NewCompiler()
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(schemaJSON))
	if err = errors.Join(err, compiler.AddResource(url, doc)); err != nil {
		panic(err)
	}
	return func(name string) *jsonschema.Schema {
		mu.Lock()
		defer mu.Unlock()
		return compiler.MustCompile(url + "#/$defs/" + name)
	}
})

// checkShape lists every way in which value departs from the named definition.
func checkShape(name string, value any) (problems Problems) {
	if err, ok := errors.AsType[*jsonschema.ValidationError](schemas()(name).Validate(value)); ok {
		problems.addShape(name, err)
	}
	return problems
}

func (ps *Problems) addShape(label string, err *jsonschema.ValidationError) {
	for _, cause := range err.Causes {
		ps.addShape(label, cause)
	}
	if len(err.Causes) > 0 {
		return
	}
	code := Code("SCHEMA_" + strings.ToUpper(err.ErrorKind.KeywordPath()[0]))
	path := strings.Join(append([]string{label}, err.InstanceLocation...), "/")
	switch k := err.ErrorKind.(type) {
	case *kind.Required:
		for _, field := range k.Missing {
			ps.add(code, path+"/"+field, "this field is required")
		}
	case *kind.AdditionalProperties:
		for _, field := range k.Properties {
			ps.add(code, path+"/"+field, "this field is not in the format; check its spelling")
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
