package text

// This file decodes JSON from outside: a service's answers, and files that people edit.

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/gagliardetto/solana-go"
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// boundedBase58 replaces solana-go's decoders with this package's, at any depth.
var boundedBase58 = jsonv2.WithUnmarshalers(jsonv2.JoinUnmarshalers(
	fromString(Address),
	fromString(Hash),
	fromString(Signature),
	fromString(func(s string) (solana.Base58, error) { return Transaction(s) }),
))

func fromString[T any](parse func(string) (T, error)) *jsonv2.Unmarshalers {
	return jsonv2.UnmarshalFromFunc(func(d *jsontext.Decoder, into *T) error {
		if d.PeekKind() != '"' {
			return errors.ErrUnsupported // which leaves null, or a wrong type, to the usual decoder
		}
		depth := d.StackDepth()
		container, position := d.StackIndex(depth)
		token, err := d.ReadToken()
		if err != nil {
			return err
		}
		*into, err = parse(token.String())
		switch {
		case err == nil:
			return nil
		case depth == 0:
			return base58Error{"the value", err}
		case container == '{' && position%2 == 0: // the text is a key, and so must not be repeated
			return base58Error{"a key of " + fieldAt(d.StackPointer().Parent()), err}
		default:
			return base58Error{fieldAt(d.StackPointer()), err}
		}
	})
}

type base58Error struct {
	field string
	cause error
}

func (e base58Error) Error() string { return e.field + " is " + e.cause.Error() }
func (e base58Error) Unwrap() error { return e.cause }

// fieldAt returns the last name in a pointer that is no index of a list, quoted.
func fieldAt(at jsontext.Pointer) string {
	for at.Parent() != "" && strings.Trim(at.LastToken(), "0123456789") == "" {
		at = at.Parent()
	}
	return Quote(at.LastToken())
}

// Unmarshal is json.Unmarshal for a value that holds solana-go's addresses,
// hashes or signatures. into is a pointer.
func Unmarshal[Pointer any](data []byte, into Pointer) error {
	err := jsonv2.Unmarshal(data, into, jsonv1.DefaultOptionsV1(), boundedBase58)
	if bad, ok := errors.AsType[base58Error](err); ok {
		return bad
	}
	return err
}

// DecodeJSONFile reads one document. It refuses what the standard decoder would
// silently repair: a key that is set twice, and bytes that are not UTF-8. With
// strict it also refuses a key that T lacks, which is most often a typo.
func DecodeJSONFile[T any](data []byte, strict bool) (v T, _ error) {
	if !utf8.Valid(data) {
		return v, errors.New("it is not UTF-8; save it again as UTF-8")
	}
	err := jsonv2.Unmarshal(data, &v, jsonv1.DefaultOptionsV1(), boundedBase58, jsonv2.RejectUnknownMembers(strict),
		jsontext.AllowDuplicateNames(false), jsonv1.ReportErrorsWithLegacySemantics(false))
	return v, explainJSON(data, err)
}

// DecodeMembers reads an object's members, and refuses a key that is set twice
// in any letter case.
func DecodeMembers(data []byte) (map[string]json.RawMessage, error) {
	if _, err := DecodeJSONFile[map[lowerKey]jsontext.Value](data, false); err != nil {
		return nil, err
	}
	return DecodeJSONFile[map[string]json.RawMessage](data, false)
}

type lowerKey string

func (k *lowerKey) UnmarshalText(key []byte) error {
	*k = lowerKey(bytes.ToLower(key))
	return nil
}

// explainJSON says where a document is wrong, and how to mend it.
func explainJSON(data []byte, err error) error {
	if bad, ok := errors.AsType[base58Error](err); ok {
		return bad
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return fmt.Errorf("%s is set twice; keep one", Quote(strings.ToLower(syntax.JSONPointer.LastToken())))
		}
		line := 1 + bytes.Count(data[:syntax.ByteOffset], []byte("\n"))
		return fmt.Errorf("line %d is not JSON (%w); look for a stray or missing comma, a comment or a curly quote", line, syntax.Err)
	}
	wrong, ok := errors.AsType[*jsonv2.SemanticError](err)
	if !ok {
		return err
	}
	field, kind := fieldAt(wrong.JSONPointer), jsonKinds[wrong.JSONKind]
	switch {
	case errors.Is(err, jsonv2.ErrUnknownName):
		return fmt.Errorf("unknown field %s", Quote(wrong.JSONPointer.LastToken()))
	case wrong.GoType != nil && wrong.GoType.Kind() >= reflect.Int && wrong.GoType.Kind() <= reflect.Uint64:
		found := strings.TrimSpace(kind + " " + Line(Cut(string(wrong.JSONValue), 40)))
		return fmt.Errorf("%s is a JSON %s; write a whole number in digits, with no quotes", field, found)
	case wrong.Err != nil: // from the type's own decoder, which says it best
		return wrong.Err
	case wrong.JSONPointer == "":
		return fmt.Errorf("it holds a JSON %s where an object in { } belongs", kind)
	default:
		return fmt.Errorf("%s cannot be a JSON %s", field, kind)
	}
}

var jsonKinds = map[jsontext.Kind]string{'"': "string", '0': "number", 't': "bool", 'f': "bool", '{': "object", '[': "array"}
