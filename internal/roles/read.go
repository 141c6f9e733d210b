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
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return refuse("JSON_INVALID", fmt.Sprintf("line %d: %v", lineAt(data, syntax.Offset), syntax))
	}
	if !utf8.Valid(data) {
		return refuse("JSON_INVALID", "the document is not UTF-8")
	}
	p := parser{Decoder: json.NewDecoder(bytes.NewReader(data))}
	p.UseNumber()
	value, err := p.value(0)
	if err != nil {
		return refuse("JSON_INVALID", fmt.Sprintf("line %d: %v", lineAt(data, p.InputOffset()), err))
	}
	if p.fault.Code != "" {
		return refuse(p.fault.Code, p.fault.Message)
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

func lineAt(data []byte, offset int64) int {
	return 1 + bytes.Count(data[:max(offset-1, 0)], []byte("\n"))
}

// A parser builds a value from well-formed JSON. It only notes the first fault
// against the data limits, because a repeated key further on outranks it.
type parser struct {
	*json.Decoder
	values int
	fault  Problem
}

func (p *parser) note(code Code, message string) {
	p.fault = cmp.Or(p.fault, Problem{Code: code, Message: message})
}

func (p *parser) value(depth int) (any, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("values are nested more than %d deep", maxDepth)
	}
	if p.values++; p.values == maxValues+1 {
		p.note("INPUT_NODE_LIMIT", "the document has more than 50,000 values")
	}
	token, err := p.Token()
	switch token {
	case json.Delim('{'):
		return p.object(depth + 1)
	case json.Delim('['):
		return p.array(depth + 1)
	}
	number, ok := token.(json.Number)
	if !ok {
		return token, err
	}
	f, _ := number.Float64() // an overflow gives an infinity
	if math.IsInf(f, 0) {
		p.note("NONFINITE_NUMBER", text.Quote(number.String())+" is too large for a number")
	} else if math.Abs(f) > maxInteger {
		p.note("UNSAFE_INTEGER", text.Quote(number.String())+" is beyond 2^53-1; write it as a string")
	}
	return f, nil
}

func (p *parser) array(depth int) (any, error) {
	items := []any{}
	for p.More() {
		item, err := p.value(depth)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := p.Token()
	return items, err
}

func (p *parser) object(depth int) (any, error) {
	members := map[string]any{}
	for p.More() {
		token, err := p.Token()
		if err != nil {
			return nil, err
		}
		key, _ := token.(string)
		// Two readers could each keep a different value of a repeated key.
		if _, repeated := members[key]; repeated {
			return nil, fmt.Errorf("the key %s is repeated", text.Quote(key))
		}
		if key == "__proto__" {
			p.note("RESERVED_JSON_KEY", "the key __proto__ is reserved")
		}
		if members[key], err = p.value(depth); err != nil {
			return nil, err
		}
	}
	_, err := p.Token()
	return members, err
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
