package text

// This file decodes JSON that people edit, and says where it is wrong.

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"
)

// DecodeJSONFile reads one document. It refuses what the standard decoder would
// silently repair: a key that is set twice, and bytes that are not UTF-8. With
// strict it also refuses a key that T lacks, which is most often a typo.
func DecodeJSONFile[T any](data []byte, strict bool) (v T, err error) {
	if !utf8.Valid(data) {
		return v, errors.New("it is not UTF-8; save it again as UTF-8")
	}
	if err := JSONSyntax(data); err != nil {
		return v, err
	}
	if err := keysOnce(json.NewDecoder(bytes.NewReader(data))); err != nil {
		return v, err
	}
	if err := CheckBase58(data, reflect.TypeFor[T]()); err != nil {
		return v, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	if strict {
		decoder.DisallowUnknownFields()
	}
	err = decoder.Decode(&v)
	wrong, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !mistyped:
		return v, err
	case wrong.Field == "":
		return v, fmt.Errorf("it holds a JSON %s where an object in { } belongs", wrong.Value)
	case strings.Contains(wrong.Type.Kind().String(), "int"):
		return v, fmt.Errorf("%q is a JSON %s; write a whole number in digits, with no quotes", wrong.Field, wrong.Value)
	default:
		return v, fmt.Errorf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
	}
}

// JSONSyntax names the line on which data stops being JSON.
func JSONSyntax(data []byte) error {
	syntax, bad := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage)))
	if !bad {
		return nil
	}
	line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
	return fmt.Errorf("line %d is not JSON (%w); look for a stray or missing comma, a comment or a curly quote", line, syntax)
}

// keysOnce walks one valid value. The decoder ignores a key's letter case.
func keysOnce(d *json.Decoder) error {
	d.UseNumber()
	open, err := d.Token()
	if _, nested := open.(json.Delim); !nested {
		return err
	}
	seen := map[string]bool{}
	for d.More() {
		if open == json.Delim('{') {
			token, err := d.Token()
			if err != nil {
				return err
			}
			key := strings.ToLower(fmt.Sprint(token))
			if seen[key] {
				return fmt.Errorf("%s is set twice; keep one", Quote(key))
			}
			seen[key] = true
		}
		if err := keysOnce(d); err != nil {
			return err
		}
	}
	_, err = d.Token()
	return err
}
