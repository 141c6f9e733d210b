package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"

	"github.com/pinbuy/pinbuy/internal/text"
)

// An object is a JSON object of store.json, whose keys may be typed in any style.
type object map[looseKey]json.RawMessage

// A looseKey makes "Telegram channel" and "telegramChannel" mean telegram_channel,
// which would otherwise pass for extra keys and be ignored.
type looseKey string

func loosen(key string) looseKey {
	return looseKey(strings.NewReplacer("_", "", "-", "", " ", "", "\t", "", "\u00a0", "").Replace(strings.ToLower(key)))
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *looseKey) UnmarshalText(key []byte) error {
	*k = loosen(string(key))
	return nil
}

func parseDocument(saved []byte) (object, error) {
	if len(bytes.TrimSpace(saved)) == 0 {
		return nil, errors.New("the file is empty; remove it and run `buyer store init NAME`")
	}
	return parseObject(saved)
}

func parseObject(raw []byte) (object, error) {
	o, err := text.DecodeJSONFile[object](raw, false)
	if err == nil && o == nil {
		return nil, errors.New("expected an object in { }")
	}
	return o, err
}

func (o object) get(key string) json.RawMessage {
	if value, set := o[loosen(key)]; set {
		return value
	}
	return json.RawMessage("null")
}

// A span is where a value stands in its document.
type span struct{ start, end int64 }

// UnmarshalJSONFrom implements json/v2's UnmarshalerFrom.
func (s *span) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	value, err := d.ReadValue()
	*s = span{d.InputOffset() - int64(len(value)), d.InputOffset()}
	return err
}

// withMember returns an object with one member set. The others keep their value and their place.
func withMember(saved []byte, key, value string) (json.RawMessage, error) {
	spans, err := text.DecodeJSONFile[map[looseKey]span](saved, false)
	if err != nil {
		return nil, err
	}
	if old, set := spans[loosen(key)]; set {
		return slices.Concat(saved[:old.start], []byte(strconv.Quote(value)), saved[old.end:]), nil
	}
	members := saved[:bytes.LastIndexByte(saved, '}')]
	if len(spans) > 0 {
		members = append(slices.Clip(members), ',')
	}
	return fmt.Appendf(members, "%q: %q}", key, value), nil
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
