package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"github.com/gowebpki/jcs"

	"github.com/pinbuy/pinbuy/internal/text"
)

// A preparedAnswer is an answer of prepare_purchase, taken out of whatever the
// caller kept it in: a tool result, its content or structuredContent, a
// JSON-RPC reply, an event stream, or any of those as a string.
type preparedAnswer struct {
	// These are for the schema: a client may drop what it does not list.
	Refused     bool   `json:"refused,omitempty"`
	Code        string `json:"code,omitempty"`
	Reason      string `json:"reason,omitempty"`
	Network     string `json:"network,omitempty"`
	Transaction struct {
		Unsigned string `json:"unsigned_transaction,omitempty" jsonschema:"In base64, exactly as it came."`
	} `json:"transaction,omitzero"`

	bare    json.RawMessage
	wrapped bool
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *preparedAnswer) UnmarshalJSON(kept []byte) error {
	err := p.search(kept, 0)
	if err == nil && p.bare == nil && p.wrapped {
		err = errors.New("it is a wrapper with no answer inside")
	}
	if err != nil {
		return errors.New("prepared_answer is not one answer of prepare_purchase: " + err.Error())
	}
	if p.bare == nil { // the check says what it lacks
		p.bare = bytes.Clone(unstring(kept))
	}
	return nil
}

// search looks everywhere that a wrapper can hold an answer, and not only as
// far as the first: the caller may go on to sign any of them.
func (p *preparedAnswer) search(value json.RawMessage, depth int) error {
	const deepest = 10
	if depth > deepest {
		return errors.New("it is nested too deeply")
	}
	var (
		inner []json.RawMessage
		err   error
	)
	value = unstring(value)
	switch value[0] {
	case '{':
		inner, err = p.open(value)
	case '[':
		err = json.Unmarshal(value, &inner)
	case '"':
		inner, err = events(value)
	}
	if err != nil {
		return err
	}
	for _, part := range inner {
		if err := p.search(part, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// open keeps an object that is an answer, and returns what it may wrap.
func (p *preparedAnswer) open(object json.RawMessage) (inner []json.RawMessage, _ error) {
	members, err := text.DecodeMembers(object)
	if err != nil {
		return nil, err
	}
	isAnswer := false
	for key, value := range members {
		switch strings.ToLower(strings.ReplaceAll(key, "_", "")) { // Python's clients write is_error
		case "iserror", "error":
			if mark := string(unstring(value)); mark != "false" && mark != "null" && mark != `""` {
				return nil, errors.New("it is marked as an error; call prepare_purchase again")
			}
		case "result", "content", "structuredcontent", "text":
			inner, p.wrapped = append(inner, value), true
		case "transaction", "refused":
			isAnswer = true
		}
	}
	switch {
	case !isAnswer:
	case p.bare == nil:
		p.bare = bytes.Clone(object)
	case !sameJSON(p.bare, object):
		return nil, errors.New("it holds two different answers; send only the one that you would sign")
	}
	return inner, nil
}

func sameJSON(a, b []byte) bool {
	a, errA := jcs.Transform(a)
	b, errB := jcs.Transform(b)
	return errA == nil && errB == nil && bytes.Equal(a, b)
}

// events returns the messages of an event stream's text. Prose has none.
func events(quoted json.RawMessage) (messages []json.RawMessage, _ error) {
	var stream, data string
	if err := json.Unmarshal(quoted, &stream); err != nil {
		return nil, err
	}
	cutShort := errors.New("some JSON in it is cut short; send it whole")
	if strings.HasPrefix(strings.TrimSpace(stream), "{") {
		return nil, cutShort
	}
	for line := range strings.Lines(strings.TrimPrefix(stream, "\ufeff") + "\n\n") {
		line = strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(line, "data:"):
			data = strings.TrimSpace(data + "\n" + line[len("data:"):])
		case line != "" || data == "":
		case !json.Valid([]byte(data)):
			return nil, cutShort
		default:
			messages, data = append(messages, json.RawMessage(data)), ""
		}
	}
	return messages, nil
}
