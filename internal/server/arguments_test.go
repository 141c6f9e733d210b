package server

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
)

type line struct {
	Name  string `json:"name"`
	Count uint8  `json:"count,omitempty"`
}

type file struct {
	Extensible
	Price *uint64 `json:"price,omitempty"`
}

type orderArguments struct {
	ID    string  `json:"id"`
	Store *string `json:"store,omitempty"`
	Limit *uint64 `json:"limit,omitempty" blank:"kept"`
	Lines []line  `json:"lines,omitempty"`
	File  *file   `json:"file,omitempty"`
}

func TestWhatCanMeanOneThingIsRead(t *testing.T) {
	for sent, want := range map[string]string{
		`"id": "a", "store": null, "limit": null, "lines": null, "file": null`: `{"id":"a"}`,
		`"id": "a", "store": " ", "lines": "", "file": ""`:                     `{"id":"a"}`,
		`"id": "a", "lines": "[]", "file": {"price": "", "later": 1}`:          `{"id":"a","file":{}}`,
		`"id": 12345678901234567890123, "store": 7`:                            `{"id":"12345678901234567890123","store":"7"}`,
		`"id": "null", "limit": " 18446744073709551615"`:                       `{"id":"null","limit":18446744073709551615}`,
		`"id": "", "limit": "0"`:                                               `{"id":"","limit":0}`,
		`"id": "a", "limit": 1500000.0`:                                        `{"id":"a","limit":1500000}`,
		`"id": "a", "lines": "[{\"name\": 1984, \"count\": \"2\"}]"`:           `{"id":"a","lines":[{"name":"1984","count":2}]}`,
		`"id": "a", "lines": ["{\"name\": \"b\", \"count\": null}"]`:           `{"id":"a","lines":[{"name":"b"}]}`,
		`"id": "a", "lines": {"name": "b"}`:                                    `{"id":"a","lines":[{"name":"b"}]}`,
	} {
		sent = "{" + sent + "}"
		for _, form := range []string{sent, "\ufeff" + sent + "\r\n", strconv.Quote(sent), strconv.Quote(strconv.Quote(sent))} {
			value, err := readArguments[orderArguments]([]byte(form))
			if got, _ := json.Marshal(value); err != nil || string(got) != want {
				t.Errorf("%s: got %s (%v), want %s", form, got, err, want)
			}
		}
	}
	for _, none := range []string{``, `null`, `""`, `[]`, `"{}"`} {
		if _, err := readArguments[file]([]byte(none)); err != nil {
			t.Errorf("%s: %v", none, err)
		}
	}
}

func TestWhatCouldMeanTwoIsRejectedByName(t *testing.T) {
	rejected := map[string]string{
		`"store": "a"`: "id is missing", `"id": null`: "id is missing", `"id": 1.50`: "id cannot be 1.50", `"id": 1e3`: "id cannot", `"id": true`: "send a string",
		`"id": "a", "limt": 1`: `"limt" is unknown; the names are [id store limit lines file]`, `"id": "a", "limt": null`: "limt", `"id": "a", "Limit": 1`: "Limit",
		`"id": "a", "limit": 1, "limit": 9`: "set twice", `"id": "a", "limit": 1, "LIMIT": null`: "set twice", `"id": "a", "limit": 1, "\u006cimit": 9`: "set twice",
		`"id": "a", "file": "{\"price\": 1, \"price\": 9}"`: "in file, \"price\" is set twice", `"id": "a", "file": {"Price": 1}`: "Price",
		`"id": "a", "lines": [null]`: "lines[0] cannot be null", `"id": "a", "lines": "tea"`: "a JSON array",
		`"id": "a", "lines": [{"name": "b", "count": 256}]`: "lines[0].count cannot be 256; send a whole number from 0 to 255",
		`"id": "a"} {`: "one JSON object",
	}
	for amount := range strings.FieldsSeq(`"" "\t" "2.5" "2.0" "1e6" "1,000" "1_000" "+1" "0x10" "null" "５" 2.5 1.000 1e6 -1 true [1] {} 18446744073709551616 9007199254740993.0`) {
		rejected[`"id": "a", "limit": `+amount] = "limit cannot be " + amount
	}
	for sent, want := range rejected {
		for _, form := range []string{"{" + sent + "}", strconv.Quote("{" + sent + "}")} {
			if _, err := readArguments[orderArguments]([]byte(form)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %s", form, err, want)
			}
		}
	}
}
