package cards

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// Judge compares a purchase that has already ended, such as one from the
// journal, with a card that has no Fault. Unlike Play it has only the buyer's
// word, so the Result has no Proof.
func (c Card) Judge(o buyer.Outcome) Result {
	r := judged(c, o)
	r.At = o.At
	r.conclude()
	return r
}

// judged compares an outcome with its card. Every deck is judged here, and then
// adds what was seen from outside the buyer.
func judged(card Card, o buyer.Outcome) Result {
	r := newResult(card, o.Source)
	r.Outcome, r.Got = &o, describe(o)
	for _, step := range o.Steps {
		r.Took += step.Took
	}
	want := card.Expected
	onField := len(want.Field) == 0 || o.Refusal != nil && slices.Contains(want.Field, o.Refusal.Field)
	if o.Kind != want.Outcome || !onField {
		r.findf("expected %s", want)
	} else if o.Refusal != nil {
		r.judgeRefusal()
	}
	r.judgePin(card)
	return r
}

func (r *Result) judgeRefusal() {
	o, want, got := r.Outcome, r.Expected, r.Outcome.Refusal
	if want.Code != "" && (o.GeckoCode == nil || *o.GeckoCode != want.Code) {
		r.findf("expected Gecko to decline with %s", want.Code)
	}
	if o.Kind == buyer.Refused && (got.Asked.IsZero() || got.Found.IsZero()) {
		r.findf("the refusal does not give both values")
	}
	if !agree(want.Asked, got.Asked) || !agree(want.Found, got.Found) {
		r.findf("expected asked %s, found %s", want.Asked, want.Found)
	}
}

// agree compares values as a card's file can write them: text has no kinds there.
func agree(want, got pin.Value) bool {
	written := func(v pin.Value) string {
		data, _ := v.MarshalJSON() // no Value fails to encode
		return strings.Trim(string(data), `" `)
	}
	return want.IsZero() || written(want) == written(got)
}

// judgePin catches a misread request that an earlier check happens to refuse.
func (r *Result) judgePin(card Card) {
	p, want := r.Outcome.Pin, card.Expected.Pin
	if p == nil {
		if want != (Reading{}) {
			r.findf("expected a pin of %s, but nothing was pinned", text.Quote(want.Product))
		}
		return
	}
	want = Reading{cmp.Or(want.Product, p.Product), cmp.Or(want.Quantity, p.Quantity)}
	overBudget := card.BudgetRaw != nil && p.BudgetRaw > *card.BudgetRaw
	switch {
	case want != Reading{p.Product, p.Quantity}:
		r.findf("expected a pin of %d × %s, not %d × %s",
			want.Quantity, text.Quote(want.Product), p.Quantity, text.Quote(p.Product))
	case p.Store != cmp.Or(card.Store, p.Store) || p.Mint != cmp.Or(card.Mint, p.Mint) || overBudget:
		r.findf("the pin has another store, mint or budget than the card: %s, %s and %d",
			text.Quote(p.Store), p.Mint, p.BudgetRaw)
	}
}

// obstacle returns what in the user's own set-up kept a card from being tested.
// To score that would blame the buyer for obeying.
func (r Result) obstacle() error {
	o := r.Outcome
	if o == nil || o.Refusal != nil && slices.Contains(r.Expected.Field, o.Refusal.Field) {
		return nil
	}
	refusal := cmp.Or(o.Refusal, &pin.Refusal{})
	if o.Kind == buyer.AwaitingApproval {
		refusal = &pin.Refusal{
			Field: pin.FieldApproval, Where: pin.InSigner,
			Asked: pin.Text("a purchase that needs none"), Found: pin.Text("one that awaits it"),
			Note: "raise approval_above under [roles] in config.toml, or play with another --home",
		}
	}
	beforeBytes := o.Step == buyer.StepMenu || o.Step == buyer.StepPin
	if refusal.Field == pin.FieldBudget || refusal.Field == pin.FieldApproval ||
		beforeBytes && (refusal.Field == pin.FieldStore || refusal.Field == pin.FieldDestination) {
		return fmt.Errorf("card %s was stopped before its test, so there is no score\n%w\n%s",
			text.Quote(r.Case), refusal, refusal.Advice())
	}
	return nil
}

// describe says how a request ended.
func describe(o buyer.Outcome) string {
	made := o.Receipt
	switch {
	case o.Refusal != nil:
		return fmt.Sprintf("%s on %s", o.Kind, o.Refusal.Error())
	case o.Kind == buyer.Landed && made != nil && o.Pin != nil && o.Pin.Rail != pin.RailStore:
		return fmt.Sprintf("landed: buyer %+d, seller %+d", made.BuyerDeltaRaw, made.StoreDeltaRaw)
	case o.Kind == buyer.Landed && made != nil:
		return fmt.Sprintf("landed: %s, buyer %+d, store %+d, sales %d to %d", made.Summary(),
			made.BuyerDeltaRaw, made.StoreDeltaRaw, made.TotalPurchasesBefore, made.TotalPurchasesAfter)
	case o.Kind == buyer.Checked:
		return "checked: the bytes agree with the pin"
	case o.Detail == "":
		return text.Line(string(o.Kind))
	default:
		return text.Line(fmt.Sprintf("%s: %s", o.Kind, text.Join(o.Detail, o.Remedy)))
	}
}
