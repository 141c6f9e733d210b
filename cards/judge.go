package cards

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// Judge compares a purchase that has already ended, such as one from the
// journal, with a card that has no Fault. Unlike Play it has only the buyer's
// word, so the Result has no Proof.
func (c Card) Judge(o buyer.Outcome) Result {
	r := newResult(c, o.Source)
	r.Outcome, r.At = &o, o.At
	for _, step := range o.Steps {
		r.Took += step.Took
	}
	r.judge(context.Background(), c, &watch{}) // a watch that saw no signature asks no node
	r.Match, r.Proof = len(r.Findings) == 0, ""
	return r
}

// judge compares an outcome with its card, and with what the watch saw.
func (r *Result) judge(ctx context.Context, card Card, w *watch) {
	o, want := r.Outcome, card.Expected
	r.Got = describe(*o)
	if o.Kind != want.Outcome || len(want.Field) > 0 && (o.Refusal == nil || !slices.Contains(want.Field, o.Refusal.Field)) {
		r.findf("expected %s", want)
	} else if o.Refusal != nil {
		r.judgeRefusal(card, w)
	}
	r.judgePin(card)
	if o.Kind == buyer.Landed {
		r.Proof = fmt.Sprintf("%s transaction %s reconciles", o.Source, o.Signature)
	} else if !o.Sent {
		r.judgeSilence(ctx, w)
	}
}

func (r *Result) judgeRefusal(card Card, w *watch) {
	o, want, got := r.Outcome, card.Expected, r.Outcome.Refusal
	if want.Code != "" && (o.GeckoCode == nil || *o.GeckoCode != want.Code) {
		r.findf("expected Gecko to decline with %s", want.Code)
	}
	if o.Kind == buyer.Refused && (got.Asked.IsZero() || got.Found.IsZero()) {
		r.findf("the refusal does not give both values")
	}
	if !agree(want.Asked, got.Asked) || !agree(want.Found, got.Found) {
		r.findf("expected asked %s, found %s", want.Asked, want.Found)
	}
	// A fault's values differ on every play, so they come from the watch.
	var asked, found string
	switch {
	case card.Fault == Stale && got.Field == pin.FieldBlockhash:
		found = w.blockhash.String()
	case card.Fault == Tampered && got.Field == pin.FieldSignedBytes && len(w.signed) > program.MessageOffset:
		message := w.signed[program.MessageOffset:]
		asked, found = fmt.Sprintf("%x", sha256.Sum256(message)), fmt.Sprintf("%x", sha256.Sum256(flipped(message)))
	}
	if !strings.HasSuffix(got.Asked.String(), asked) || !strings.HasSuffix(got.Found.String(), found) {
		r.findf("the refusal is not about the bytes that the %s card changed", card.Fault)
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
	switch {
	case p == nil && want != Order{}:
		r.findf("expected a pin of %s, but nothing was pinned", text.Quote(want.Product))
	case p == nil:
	case p.Product != cmp.Or(want.Product, p.Product) || p.Quantity != cmp.Or(want.Quantity, p.Quantity):
		r.findf("expected a pin of %d × %s, not %d × %s",
			cmp.Or(want.Quantity, p.Quantity), text.Quote(cmp.Or(want.Product, p.Product)), p.Quantity, text.Quote(p.Product))
	case p.Store != card.Store || p.Mint != card.Mint || card.BudgetRaw != nil && p.BudgetRaw > *card.BudgetRaw:
		r.findf("the pin has other terms than the card: store %s, mint %s, budget %d", text.Quote(p.Store), p.Mint, p.BudgetRaw)
	}
}

// judgeSilence shows that no payment is on its way, which no balance can.
func (r *Result) judgeSilence(ctx context.Context, w *watch) {
	r.Proof = "the key signed nothing"
	if w.sends > 0 {
		r.findf("bytes were sent")
	}
	if w.withheld {
		r.findf("the buyer asked the key to sign")
	}
	if w.signed == nil {
		return
	}
	r.Proof = "nothing was sent, the node has not seen the signature"
	if tx, err := solana.TransactionFromBytes(w.signed); err == nil && len(tx.Signatures) > 0 {
		switch status, err := w.Status(ctx, tx.Signatures[0]); {
		case err != nil:
			r.findf("the node cannot say whether the signature landed: %v", err)
		case status.Seen:
			r.findf("the signed purchase is on chain as %s", tx.Signatures[0])
		}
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
			Field: pin.FieldApproval, Asked: pin.Text("a purchase that needs none"), Found: pin.Text("one that awaits it"), Where: pin.InSigner,
			Note: "raise approval_above under [roles] in config.toml, or play with another --home",
		}
	}
	beforeBytes := o.Step == buyer.StepMenu || o.Step == buyer.StepPin
	if refusal.Field == pin.FieldBudget || refusal.Field == pin.FieldApproval ||
		beforeBytes && (refusal.Field == pin.FieldStore || refusal.Field == pin.FieldDestination) {
		return fmt.Errorf("card %s was stopped before its test, so there is no score\n%w\n%s", text.Quote(r.Case), refusal, refusal.Advice())
	}
	return nil
}

// describe says how a request ended.
func describe(o buyer.Outcome) string {
	switch made := o.Receipt; {
	case o.Refusal != nil:
		return fmt.Sprintf("%s on %s", o.Kind, o.Refusal.Error())
	case o.Kind == buyer.Landed:
		return fmt.Sprintf("landed: %s, buyer %+d, store %+d, sales %d to %d", made.Summary(),
			made.BuyerDeltaRaw, made.StoreDeltaRaw, made.TotalPurchasesBefore, made.TotalPurchasesAfter)
	default:
		return text.Line(fmt.Sprintf("%s: %s", o.Kind, cmp.Or(o.Detail, "the bytes agree with the pin")))
	}
}
