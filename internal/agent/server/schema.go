package server

import (
	"encoding/json"
	"errors"
	"reflect"

	"github.com/gagliardetto/solana-go"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// schemaOf describes T's JSON. The types are fixed, so a failure is a bug.
func schemaOf[T any]() *jsonschema.Schema {
	word, object := &jsonschema.Schema{Type: "string"}, &jsonschema.Schema{Type: "object"}
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[solana.PublicKey](): word,
		reflect.TypeFor[solana.Signature](): word,
		reflect.TypeFor[receipt.Time]():     word,
		reflect.TypeFor[json.RawMessage]():  object,
		reflect.TypeFor[receipt.Receipt]():  object,
		reflect.TypeFor[buyer.Pinned]():     object,
		reflect.TypeFor[buyer.Step]():       object,
		reflect.TypeFor[pin.Value]():        {Types: []string{"null", "integer", "string", "array"}, Items: word},
	}})
	if err != nil {
		panic(err)
	}
	// Intent files and results only gain fields. An unknown argument is an error,
	// or a misspelt budget_raw would be dropped in silence.
	for _, property := range schema.Properties {
		if property.Properties != nil {
			property.AdditionalProperties = nil
		}
	}
	return schema
}

// A reader decodes arguments of one type.
type reader[T any] struct{ *jsonschema.Resolved }

func newReader[T any]() reader[T] {
	resolved, err := schemaOf[T]().Resolve(nil)
	if err != nil {
		panic(err)
	}
	return reader[T]{resolved}
}

// read validates a copy and decodes the original. The SDK's typed tools decode
// the copy, whose numbers are floats, and would round amounts above 2^53.
func (r reader[T]) read(arguments []byte) (value T, _ error) {
	if len(arguments) == 0 {
		arguments = []byte("{}")
	}
	arguments, err := text.Decode(arguments)
	var loose map[string]any
	if err != nil || json.Unmarshal(arguments, &loose) != nil {
		return value, invalid("send one JSON object")
	}
	if err := r.Validate(loose); err != nil {
		return value, invalid("%v", err)
	}
	err = json.Unmarshal(arguments, &value)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return value, invalid("%s is the %s; write a whole number below 2^64 in plain digits", wrong.Field, text.Cut(wrong.Value, 60))
	}
	return value, err
}
