package server

// This file reads what MCP clients send as a tool's arguments, and
// describes them in the JSON Schema that every client understands.
//
// It reads a value that can mean only one thing, such as "5" for 5 or null for
// an option that was not set. It rejects one that could mean two, and says
// what to send. Numbers never pass through a float, which would round amounts.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pinbuy/pinbuy/internal/text"

	"github.com/google/jsonschema-go/jsonschema"
)

// Extensible is embedded in a struct whose JSON may have keys that it lacks,
// such as a file that only gains fields. In any other struct such a key is an
// error, or a misspelt limit would be dropped in silence.
type Extensible struct{}

// readArguments decodes arguments into the struct T. A field is optional if its json
// tag says omitempty. An optional one that is null or blank is left out, unless
// it is blank and tagged blank:"kept", as a limit should be: "" is no amount.
func readArguments[T any](sent []byte) (value T, _ error) {
	sent, err := text.Decode(sent)
	sent = bytes.TrimSpace(sent)
	if len(sent) == 0 || isNull(sent) || isBlank(sent) || string(sent) == "[]" {
		sent = []byte("{}")
	}
	if err != nil || !json.Valid(sent) {
		return value, errors.New("send one JSON object")
	}
	return value, readValue(reflect.ValueOf(&value).Elem(), sent, "")
}

// readValue fills into from valid JSON. The path names the value in errors.
func readValue(into reflect.Value, sent json.RawMessage, path string) error {
	if custom, ok := reflect.TypeAssert[json.Unmarshaler](into.Addr()); ok {
		return custom.UnmarshalJSON(sent)
	}
	switch kind := into.Kind(); {
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return readValue(into.Elem(), sent, path)
	case kind == reflect.Struct:
		return readObject(into, unstring(sent), path)
	case kind == reflect.Slice:
		return readList(into, unstring(sent), path)
	case kind == reflect.String:
		return readString(into, sent, path)
	case into.CanUint():
		return readCount(into, sent, path)
	default:
		panic("arguments: no reader for " + into.Type().String())
	}
}

func readObject(into reflect.Value, sent json.RawMessage, path string) error {
	whole := cmp.Or(path, "the arguments")
	if sent[0] != '{' {
		return wrong(whole, sent, "one JSON object")
	}
	members, err := text.DecodeMembers(sent)
	if err != nil {
		return fmt.Errorf("in %s, %w", whole, err)
	}
	fields, extensible := fieldsOf(into.Type())
	for _, key := range slices.Sorted(maps.Keys(members)) {
		known := slices.IndexFunc(fields, func(f field) bool { return strings.EqualFold(f.name, key) })
		if known < 0 && !extensible || known >= 0 && fields[known].name != key {
			return fmt.Errorf("in %s, %s is unknown; the names are %v", whole, text.Quote(key), fields)
		}
	}
	for _, f := range fields {
		value, given := members[f.name]
		name := strings.TrimPrefix(path+"."+f.name, ".")
		switch absent := !given || isNull(value); {
		case absent && !f.optional:
			return fmt.Errorf("%s is missing; it is required", name)
		case absent, f.optional && isBlank(value) && f.Tag.Get("blank") != "kept":
		default:
			if err := readValue(into.FieldByIndex(f.Index), value, name); err != nil {
				return err
			}
		}
	}
	return nil
}

func readList(into reflect.Value, sent json.RawMessage, path string) error {
	elements := []json.RawMessage{sent} // a lone object is a list of one
	if sent[0] != '{' && json.Unmarshal(sent, &elements) != nil {
		return wrong(path, sent, "a JSON array")
	}
	into.Set(reflect.MakeSlice(into.Type(), len(elements), len(elements)))
	for i, element := range elements {
		if err := readValue(into.Index(i), element, fmt.Sprintf("%s[%d]", path, i)); err != nil {
			return err
		}
	}
	return nil
}

// readString also takes a whole number, which was a string of digits until a
// client converted it. A fraction or an exponent has lost its spelling.
func readString(into reflect.Value, sent json.RawMessage, path string) error {
	s, quoted := unquote(sent)
	if !quoted && strings.Trim(s, "-0123456789") != "" {
		return wrong(path, sent, "a string")
	}
	into.SetString(s)
	return nil
}

// readCount takes plain digits, in quotes or not. It also takes the 5.0 of a
// client whose numbers are all floats, where a float holds every whole number.
func readCount(into reflect.Value, sent json.RawMessage, path string) error {
	digits, quoted := unquote(sent)
	bits := into.Type().Bits()
	most := uint64(math.MaxUint64) >> (64 - bits)
	if whole, float := strings.CutSuffix(digits, ".0"); float && !quoted {
		digits, bits = whole, min(bits, 53)
	}
	n, err := strconv.ParseUint(strings.TrimSpace(digits), 10, bits)
	if err != nil {
		return wrong(path, sent, fmt.Sprintf("a whole number from 0 to %d in plain digits", most))
	}
	into.SetUint(n)
	return nil
}

func wrong(path string, sent json.RawMessage, want string) error {
	return fmt.Errorf("%s cannot be %s; send %s", path, text.Line(text.Cut(string(sent), 60)), want)
}

// unquote returns a JSON string's text, and any other value as it was written.
func unquote(sent json.RawMessage) (s string, quoted bool) {
	if sent[0] != '"' || json.Unmarshal(sent, &s) != nil {
		return string(sent), false
	}
	return s, true
}

// unstring returns the JSON that a string holds, however often it was encoded.
// Any other value comes back as it is.
func unstring(sent json.RawMessage) json.RawMessage {
	s, quoted := unquote(sent)
	if inner := []byte(strings.TrimSpace(strings.TrimPrefix(s, "\ufeff"))); quoted && json.Valid(inner) {
		return unstring(inner)
	}
	return sent
}

func isNull(sent json.RawMessage) bool { return string(sent) == "null" }

func isBlank(sent json.RawMessage) bool {
	s, quoted := unquote(sent)
	return quoted && strings.TrimSpace(s) == ""
}

// A field is a struct's field as JSON names it.
type field struct {
	reflect.StructField
	name     string
	optional bool
}

func (f field) String() string { return f.name }

func fieldsOf(t reflect.Type) (fields []field, extensible bool) {
	for _, f := range reflect.VisibleFields(t) {
		extensible = extensible || f.Type == reflect.TypeFor[Extensible]()
		if name, options, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			fields = append(fields, field{f, name, options == "omitempty"})
		}
	}
	return fields, extensible
}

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
