package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/pinbuy/pinbuy/internal/text"
)

// An object is a JSON object in the order written, so that a rewrite keeps
// what the owner added and where.
type object []member

type member struct {
	key   string
	value json.RawMessage
}

func parseDocument(saved []byte) (object, error) {
	// The JSON decoder would publish U+FFFD in place of each such byte.
	if !utf8.Valid(saved) {
		return nil, errors.New("the file is not UTF-8; save it again as UTF-8")
	}
	if len(bytes.TrimSpace(saved)) == 0 {
		return nil, errors.New("the file is empty; remove it and run `buyer store init NAME`")
	}
	if err := text.JSONSyntax(saved); err != nil {
		return nil, err
	}
	return parseObject(saved)
}

func parseObject(raw []byte) (object, error) {
	dec := json.NewDecoder(bytes.NewReader(raw))
	if open, err := dec.Token(); err != nil || open != json.Delim('{') {
		return nil, errors.New("expected an object in { }")
	}
	var o object
	seen := map[string]bool{}
	for dec.More() {
		key, err := dec.Token()
		if err != nil {
			return nil, err
		}
		m := member{key: fmt.Sprint(key)}
		if err := dec.Decode(&m.value); err != nil {
			return nil, err
		}
		// Of two prices, a decoder would silently take the last.
		if seen[fold(m.key)] {
			return nil, fmt.Errorf("%s is set twice; keep one", text.Quote(m.key))
		}
		seen[fold(m.key)] = true
		o = append(o, m)
	}
	return o, nil
}

// fold makes "Telegram channel" and "telegramChannel" mean telegram_channel,
// which would otherwise pass for extra keys and be ignored.
func fold(key string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("_- \t\u00a0", r) {
			return -1
		}
		return r
	}, strings.ToLower(key))
}

func (o object) index(key string) int {
	return slices.IndexFunc(o, func(m member) bool { return fold(m.key) == fold(key) })
}

func (o object) get(key string) json.RawMessage {
	if at := o.index(key); at >= 0 {
		return o[at].value
	}
	return json.RawMessage("null")
}

// text returns a string, which is empty if the key is missing or null.
func (o object) text(key string) (s string, err error) {
	if json.Unmarshal(o.get(key), &s) != nil {
		return "", fmt.Errorf("%q must be text in double quotes", key)
	}
	return s, nil
}

// scalar returns a value as typed, with or without quotes.
func (o object) scalar(key string) string {
	if s, err := o.text(key); err == nil {
		return strings.TrimSpace(norm.NFKC.String(s))
	}
	return string(o.get(key))
}

// amount refuses every separator, since 1.500 is a thousand times 1.5 in half the world.
func (o object) amount(key string) (uint64, error) {
	typed := o.scalar(key)
	// A script writes 750000.0 for raw units, but a person who writes 2.0 means tokens.
	digits, point := strings.CutSuffix(typed, ".0")
	n, err := strconv.ParseUint(digits, 10, 64)
	if err != nil || point && n < 1000 {
		return 0, fmt.Errorf("%q is %s; write digits only, in the token's smallest unit (1.5 of a 6-decimal token is 1500000)", key, text.Quote(typed))
	}
	return n, nil
}

func (o object) list(key string) (items []json.RawMessage, err error) {
	if json.Unmarshal(o.get(key), &items) != nil || items == nil {
		return nil, fmt.Errorf("%q must be a list in [ ]", key)
	}
	return items, nil
}

// MarshalJSON implements json.Marshaler.
func (o object) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(o))
	for i, m := range o {
		key, err := text.JSON(m.key)
		if err != nil {
			return nil, err
		}
		members[i] = slices.Concat(key, []byte(":"), m.value)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}
