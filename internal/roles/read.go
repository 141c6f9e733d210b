package roles

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gowebpki/jcs"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/text"
)

// ARC's limits on one document.
const (
	maxBytes   = 1 << 20
	maxDepth   = 64
	maxValues  = 50_000
	maxInteger = 1<<53 - 1
)

// ReadFile reads a document without its byte order mark. It is stricter than
// disk.ReadText because ARC refuses symbolic links and UTF-16.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is a link, folder or device; name a regular file", path)
	}
	data, err := disk.Read(path, maxBytes)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(data) {
		return nil, fmt.Errorf("%s is not UTF-8; save it again as UTF-8", path)
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}

// A document is JSON within ARC's limits, of any shape.
type document struct {
	value     any
	canonical json.RawMessage // RFC 8785; nil if the text was refused
}

// read parses a document and, if it has its schema's shape, fills in a T.
func read[T any](label Label, data []byte) (typed T, doc document, problems Problems) {
	if doc, problems = parse(label, data); problems == nil {
		problems = checkShape(string(label), doc.value)
	}
	if problems == nil {
		if err := text.Unmarshal(doc.canonical, &typed); err != nil {
			problems.add("SCHEMA_TYPE", string(label), "%v", err)
		}
	}
	return typed, doc, problems
}

// parse gives at most one problem, whose path is the bare label.
func parse(label Label, data []byte) (document, Problems) {
	refuse := func(code Code, message string) (document, Problems) {
		return document{}, Problems{{code, string(label), message}}
	}
	if len(data) > maxBytes {
		return refuse("INPUT_TOO_LARGE", "the document is over 1 MiB")
	}
	if !utf8.Valid(data) {
		return refuse("JSON_INVALID", "the document is not UTF-8")
	}
	// The decoder refuses a repeated key, of which two readers could each keep a different value.
	var value any
	var limits limitCheck
	err := jsonv2.Unmarshal(data, &value, jsontext.AllowInvalidUTF8(true), jsonv2.WithUnmarshalers(jsonv2.UnmarshalFromFunc(limits.see)))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			syntax.Err = fmt.Errorf("the key %s is repeated", text.Quote(syntax.JSONPointer.LastToken()))
		}
		return refuse("JSON_INVALID", fmt.Sprintf("line %d: %v", lineAt(data, syntax.ByteOffset), syntax.Err))
	}
	if wrong, ok := errors.AsType[*jsonv2.SemanticError](err); ok {
		return refuse("JSON_INVALID", fmt.Sprintf("line %d: %v", lineAt(data, wrong.ByteOffset), wrong.Err))
	}
	if limits.fault.Code != "" {
		return refuse(limits.fault.Code, limits.fault.Message)
	}
	// Every other cause of failure is ruled out above. Reading the surrogate as
	// U+FFFD instead would give different documents one digest.
	canonical, err := jcs.Transform(data)
	if err != nil {
		return refuse("LONE_SURROGATE", `a \uD800-\uDFFF escape lacks the other half of its pair; `+
			"ARC accepts that, but it has no RFC 8785 form: remove the escape or complete the pair")
	}
	return document{value, canonical}, nil
}

func lineAt(data []byte, offset int64) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }

// A limitCheck holds each value to ARC's limits as it is decoded. It only notes
// the first fault, because a repeated key further on outranks it.
type limitCheck struct {
	values int
	fault  Problem
}

func (c *limitCheck) note(code Code, message string) {
	c.fault = cmp.Or(c.fault, Problem{Code: code, Message: message})
}

func (c *limitCheck) see(d *jsontext.Decoder, into *any) error {
	if d.StackDepth() > maxDepth {
		return fmt.Errorf("values are nested more than %d deep", maxDepth)
	}
	c.values++
	if c.values > maxValues {
		c.note("INPUT_NODE_LIMIT", "the document has more than 50,000 values")
	}
	if container, _ := d.StackIndex(d.StackDepth()); container == '{' && c.fault.Code == "" && d.StackPointer().LastToken() == "__proto__" {
		c.note("RESERVED_JSON_KEY", "the key __proto__ is reserved")
	}
	if d.PeekKind() != '0' {
		return errors.ErrUnsupported // which leaves the value to the usual decoder
	}
	token, err := d.ReadToken()
	if err != nil {
		return err
	}
	number, _ := token.Float() // an overflow gives an infinity
	if math.IsInf(number, 0) {
		c.note("NONFINITE_NUMBER", text.Quote(token.String())+" is too large for a number")
	} else if math.Abs(number) > maxInteger {
		c.note("UNSAFE_INTEGER", text.Quote(token.String())+" is beyond 2^53-1; write it as a string")
	}
	*into = number
	return nil
}

// member returns an object's member, or nil if v is no object or lacks it.
func member(v any, key string) any {
	object, _ := v.(map[string]any)
	return object[key]
}

// items returns an array's items, or nil if v is no array.
func items(v any) []any {
	array, _ := v.([]any)
	return array
}
