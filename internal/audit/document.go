package audit

// This file reads a JSON document as values by dotted path, such as
// "before.slot", so that neither layout nor order counts in a comparison.

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/internal/text"
)

// A Document holds each value in one spelling: a string in quotes, a number in
// digits, and a list or an object as those words. An absent value is "".
type Document map[string]string

// DocumentOf returns the fields that v has as JSON.
func DocumentOf[T any](v T) (Document, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return ParseDocument(data)
}

// ParseDocument reads one document.
func ParseDocument(data []byte) (Document, error) {
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("it is not JSON (%w)", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	f := Document{}
	return f, f.read(decoder, "")
}

func (f Document) read(decoder *json.Decoder, path string) error {
	const maxPath = 500
	if len(path) > maxPath {
		return errors.New("it is nested too deeply")
	}
	// A parser keeps the last of two values, and a person reads the first.
	if _, twice := f[path]; twice {
		return fmt.Errorf("it gives %s twice", text.Quote(path))
	}
	token, err := decoder.Token()
	if err != nil {
		return err
	}
	switch token := token.(type) {
	case nil:
		f[path] = "null"
	case string:
		// Some tools save a time in the local zone, and 5 as 5.0.
		if at, err := time.Parse(time.RFC3339, token); err == nil {
			token = at.UTC().Format(time.RFC3339Nano)
		}
		f[path] = strconv.Quote(token)
	case json.Number:
		f[path] = strings.TrimSuffix(token.String(), ".0")
	case json.Delim:
		return f.readMembers(decoder, path, token == '{')
	default:
		f[path] = fmt.Sprint(token)
	}
	return nil
}

func (f Document) readMembers(decoder *json.Decoder, path string, named bool) error {
	if f[path] = "a list"; named {
		f[path] = "an object"
	}
	for i := 0; decoder.More(); i++ {
		key := strconv.Itoa(i)
		if named {
			name, err := decoder.Token()
			if err != nil {
				return err
			}
			key = strings.ReplaceAll(fmt.Sprint(name), ".", `\x2e`)
		}
		if err := f.read(decoder, strings.TrimPrefix(path+"."+key, ".")); err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}

// Text returns the string at a path, or "".
func (f Document) Text(path string) string {
	s, _ := strconv.Unquote(f[path])
	return s
}
