package verify

import (
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/pin"
)

// A Report gives a verdict on each field, or lists it as unchecked. Its lists
// follow the order of the pin.Field constants.
type Report struct {
	Lines      []Line        `json:"lines"`
	Mismatches []pin.Refusal `json:"mismatches"` // the first is the refusal
	Unchecked  []pin.Field   `json:"unchecked"`
}

// A Line is one field that was checked, with both of its values.
type Line struct {
	Field pin.Field `json:"field"`
	Asked pin.Value `json:"asked"`
	Found pin.Value `json:"found"`
	OK    bool      `json:"ok"`
}

// String returns the field and what was found, and what was asked if they
// disagree. It is safe to print.
func (l Line) String() string {
	if l.OK {
		return fmt.Sprintf("%s: %s", l.Field, l.Found)
	}
	return fmt.Sprintf("%s: asked %s, found %s", l.Field, l.Asked, l.Found)
}

var order = [...]pin.Field{
	pin.FieldWire, pin.FieldProgram, pin.FieldInstructions, pin.FieldSigners, pin.FieldBuyer, pin.FieldStore,
	pin.FieldProduct, pin.FieldPrice, pin.FieldMint, pin.FieldQuantity, pin.FieldDestination, pin.FieldTable,
	pin.FieldAccounts, pin.FieldFee, pin.FieldTokenAccount, pin.FieldFunds, pin.FieldBlockhash, pin.FieldSimulation,
}

// A verdictSet holds one verdict for each field: its first disagreement, which
// nothing overwrites, or else its latest agreement.
type verdictSet [len(order)]verdict

type verdict struct {
	pin.Refusal
	refused bool
}

func (s *verdictSet) record(v verdict) {
	if slot := &s[slices.Index(order[:], v.Field)]; !slot.refused {
		*slot = v
	}
}

func (s *verdictSet) pass(field pin.Field, asked, found pin.Value) {
	s.record(verdict{Refusal: pin.Refusal{Field: field, Asked: asked, Found: found}})
}

func (s *verdictSet) refuse(field pin.Field, asked, found pin.Value, where pin.Where, note string) {
	s.compare(false, field, asked, found, where, note)
}

// compare refuses on a field unless its two values are the same.
func (s *verdictSet) compare(same bool, field pin.Field, asked, found pin.Value, where pin.Where, note string) {
	s.record(verdict{pin.Refusal{Field: field, Asked: asked, Found: found, Where: where, Note: note}, !same})
}

func (s *verdictSet) sameAddress(field pin.Field, asked, found solana.PublicKey, where pin.Where, note string) {
	s.compare(asked == found, field, pin.Address(asked), pin.Address(found), where, note)
}

func (s *verdictSet) sameName(field pin.Field, asked, found string, where pin.Where, note string) {
	s.compare(asked == found, field, pin.Name(asked), pin.Name(found), where, note)
}

func (s *verdictSet) sameNumber(field pin.Field, asked, found uint64, note string) {
	s.compare(asked == found, field, pin.Number(asked), pin.Number(found), pin.InPrepared, note)
}

func (s *verdictSet) report() Report {
	r := Report{Lines: make([]Line, 0, len(s)), Mismatches: []pin.Refusal{}, Unchecked: []pin.Field{}}
	for i := range s {
		v := &s[i]
		if v.Field == "" {
			r.Unchecked = append(r.Unchecked, order[i])
			continue
		}
		r.Lines = append(r.Lines, Line{Field: v.Field, Asked: v.Asked, Found: v.Found, OK: !v.refused})
		if v.refused {
			r.Mismatches = append(r.Mismatches, v.Refusal)
		}
	}
	return r
}
