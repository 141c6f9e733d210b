package server

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// maxResult bounds a whole MCP message that carries a Brief, in bytes.
const maxResult = 1200

// envelope is room for the parts of that message that are the protocol's.
const envelope = 240

// A briefAnswer is an Answer cut down to what a model needs. Other people's words
// stay out of its lead, so that none can pass for advice.
type briefAnswer struct {
	Lead
	Kind      buyer.Kind        `json:"kind"`
	Stored    bool              `json:"stored" jsonschema:"An earlier call made this purchase; this one signed nothing."`
	ID        string            `json:"id,omitempty" jsonschema:"The request's id, unless it is too long to fit."`
	Items     string            `json:"items,omitempty" jsonschema:"What was ordered. Names are the merchant's text."`
	PaidRaw   uint64            `json:"paid_raw,omitempty" jsonschema:"What was paid, in the mint's smallest unit."`
	Refusal   *shortRefusal     `json:"refusal,omitempty" jsonschema:"The first field that disagrees."`
	Detail    string            `json:"detail,omitempty" jsonschema:"The cause, shortened."`
	Signature *solana.Signature `json:"signature,omitempty" jsonschema:"The transaction on chain."`
}

// A shortRefusal is a pin.Refusal without what only the operator can use.
type shortRefusal struct {
	Field       pin.Field `json:"field" jsonschema:"A stable name for what disagrees."`
	Asked       pin.Value `json:"asked" jsonschema:"The value that was wanted."`
	Found       pin.Value `json:"found" jsonschema:"The value that was seen."`
	Suggestions []string  `json:"suggestions,omitempty" jsonschema:"What may have been meant."`
	Try         string    `json:"try,omitempty"`
}

// brief returns the most of p that fits in maxResult.
func (p Answer) brief() (b briefAnswer) {
	for _, runes := range []int{200, 160, 120, 90, 60, 44, 20, 8, 0} {
		b = p.cut(runes)
		if b.fits() {
			break
		}
	}
	return b
}

// cut keeps as many runes of each text that an outsider can lengthen.
func (p Answer) cut(runes int) briefAnswer {
	const address = 44 // below this a value would stop being whole, so the caller's own id goes first
	b := briefAnswer{
		Lead: p.Lead, Kind: p.Kind, Stored: p.Stored, ID: p.ID, PaidRaw: paidRaw(p.Outcome),
		Signature: p.Signature, Refusal: briefRefusal(p.Refusal, max(runes, 1)),
	}
	if runes <= address {
		b.ID = ""
	}
	if p.Pin != nil && p.Refusal == nil {
		b.Items = text.Cut(p.Pin.Summary(), runes)
	}
	switch {
	case p.Earlier != nil:
		b.Earlier = new(*p.Earlier)
		b.Earlier.Ask = text.Cut(p.Earlier.Ask, runes)
	case p.Refusal != nil:
		b.Detail = text.Cut(p.Refusal.Note, runes)
	case p.Kind != buyer.Landed:
		b.Detail = text.Cut(p.Detail, runes)
	}
	return b
}

// fits counts b twice, as MCP sends it: as JSON, and as that JSON in a string.
func (b briefAnswer) fits() bool {
	compact, err := compactJSON(b)
	both, notJSON := json.Marshal(struct {
		JSON json.RawMessage
		Text string
	}{compact, string(compact)})
	return err == nil && notJSON == nil && len(both) <= maxResult-envelope
}

// briefError returns the most of a tool error's message that fits in maxResult.
func briefError(message string) string {
	for runes := maxResult; ; runes /= 2 {
		short := text.Cut(message, runes)
		if encoded, _ := json.Marshal(short); len(encoded) <= maxResult-envelope { // a string always encodes
			return short
		}
	}
}

// briefRefusal keeps as many runes of each value, and the suggestions that fit in as many.
func briefRefusal(r *pin.Refusal, runes int) *shortRefusal {
	if r == nil {
		return nil
	}
	cut := func(v pin.Value) pin.Value {
		if short := text.Cut(v.String(), runes); short != v.String() {
			return pin.Text(short)
		}
		return v
	}
	brief := &shortRefusal{Field: r.Field, Asked: cut(r.Asked), Found: cut(r.Found), Suggestions: r.Suggestions}
	for len(strings.Join(brief.Suggestions, "   ")) > runes {
		brief.Suggestions = brief.Suggestions[:len(brief.Suggestions)-1]
	}
	if len(r.Try) <= runes { // part of an order would be another order
		brief.Try = r.Try
	}
	return brief
}

// compactJSON is text.JSON on one line.
func compactJSON[T any](v T) ([]byte, error) {
	indented, err := text.JSON(v)
	if err != nil {
		return nil, err
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, indented)
	return compact.Bytes(), err
}
