package server

import "github.com/google/jsonschema-go/jsonschema"

// argumentSchema describes the arguments that Read takes for T. Clients built on
// Gemini give up on a whole conversation over a list of types or an
// additionalProperties, so it has neither. T is fixed, so a failure is a bug.
func argumentSchema[T any]() *jsonschema.Schema {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		panic(err)
	}
	simplify(schema)
	return schema
}

func simplify(s *jsonschema.Schema) {
	if len(s.Types) > 0 { // null, and then the type itself
		s.Type, s.Types, s.Extra = s.Types[1], nil, map[string]any{"nullable": true}
	}
	s.AdditionalProperties = nil
	if s.Items != nil {
		simplify(s.Items)
	}
	for _, property := range s.Properties {
		simplify(property)
	}
}
