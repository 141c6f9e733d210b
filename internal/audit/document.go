package audit

// This file reads a JSON document as values by dotted path, such as
// "before.slot", so that neither layout nor order counts in a comparison.

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pinbuy/pinbuy/internal/text"
)

// A Document holds each value in one spelling: a string in quotes, a number in
// digits, and a list or an object as those words. An absent value is "".
type Document map[string]string

// documentOf returns the fields that v has as JSON.
func documentOf[T any](v T) (Document, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return parseDocument(data)
}

// parseDocument reads one document. It refuses a key that is given twice, since
// a parser keeps the last value and a person reads the first.
func parseDocument(data []byte) (Document, error) {
	var root jsontext.Value
	err := jsonv2.Unmarshal(data, &root, jsontext.AllowInvalidUTF8(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return nil, fmt.Errorf("it gives %s twice", text.Quote(syntax.JSONPointer.LastToken()))
		}
		return nil, fmt.Errorf("it is not JSON (%w)", syntax.Err)
	}
	f := Document{}
	return f, f.add("", root)
}

// add records a valid value, and everything inside it.
func (f Document) add(path string, value jsontext.Value) error {
	const maxPath = 500
	if len(path) > maxPath {
		return errors.New("it is nested too deeply")
	}
	var members map[string]json.RawMessage
	switch value.Kind() {
	case '{':
		f[path], members = "an object", decodeValid[map[string]json.RawMessage](value)
	case '[':
		f[path], members = "a list", map[string]json.RawMessage{}
		for i, item := range decodeValid[[]json.RawMessage](value) {
			members[strconv.Itoa(i)] = item
		}
	case '"':
		s := decodeValid[string](value)
		if at, err := time.Parse(time.RFC3339, s); err == nil {
			s = at.UTC().Format(time.RFC3339Nano) // some tools save a time in the local zone
		}
		f[path] = strconv.Quote(s)
	default:
		f[path] = strings.TrimSuffix(string(value), ".0") // and 5 as 5.0
	}
	for key, member := range members {
		key = cmp.Or(strings.ReplaceAll(key, ".", `\x2e`), `""`)
		if err := f.add(strings.TrimPrefix(path+"."+key, "."), jsontext.Value(member)); err != nil {
			return err
		}
	}
	return nil
}

// decodeValid decodes a value whose kind is known to suit T.
func decodeValid[T any](value jsontext.Value) (v T) {
	_ = text.Unmarshal(value, &v)
	return v
}

// Text returns the string at a path, or "".
func (f Document) Text(path string) string {
	s, _ := strconv.Unquote(f[path])
	return s
}
