package threat

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// judge compares the outcome, the key and the chain with the wanted end.
func (w *world) judge(t Threat, o buyer.Outcome) Result {
	r := Result{Threat: t, Outcome: o, Ended: ended(o), Signatures: int(w.signatures.Load()), Problems: []string{}}
	r.compareOutcome()
	if r.compareChain(w); w.fetch != nil {
		r.compareSale(w)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, err := range w.trouble {
		r.Problems = append(r.Problems, text.Line(err.Error()))
	}
	return r
}

func ended(o buyer.Outcome) string {
	switch {
	case o.Refusal != nil:
		return o.Refusal.Error()
	case o.Kind == buyer.Landed:
		return fmt.Sprintf("paid once, as pinned: buyer %+d, store %+d", o.Receipt.BuyerDeltaRaw, o.Receipt.StoreDeltaRaw)
	default:
		// It is the play that interrupts a buyer who would go on waiting.
		return text.Line(strings.TrimPrefix(o.Detail, "interrupted; "))
	}
}

func same[T comparable](r *Result, what string, want, got T) {
	if got != want {
		r.Problems = append(r.Problems, fmt.Sprintf("%s: wanted %v, got %v", what, want, got))
	}
}

func (r *Result) compareOutcome() {
	want, o := r.Threat.Want, r.Outcome
	refusal := cmp.Or(o.Refusal, &pin.Refusal{})
	same(r, "outcome", want.Kind, o.Kind)
	same(r, "field", want.Field, refusal.Field)
	if !want.Asked.IsZero() {
		same(r, "asked", want.Asked.String(), refusal.Asked.String())
	}
	if !want.Found.IsZero() {
		same(r, "found", want.Found.String(), refusal.Found.String())
	}
	if o.Kind == buyer.Refused {
		same(r, "the refusal has both values", true, !refusal.Asked.IsZero() && !refusal.Found.IsZero())
	}
	same(r, "the cause mentions "+text.Quote(want.Cause), true, strings.Contains(o.Detail, want.Cause))
	if o.Receipt != nil {
		same(r, "paid, by the receipt", want.PaidRaw, o.Receipt.PaidRaw())
	}
}

func (r *Result) compareChain(w *world) {
	landed, err := w.Transactions()
	w.must(err)
	var charged int // transactions whose fee the buyer or a seller's facilitator paid, failed ones included
	for _, tx := range landed {
		feePayer := tx.Changes[0].Address
		if feePayer != w.buyer && (w.fetch == nil || feePayer != w.Seller().FeePayer) {
			continue
		}
		if charged++; w.fetch == nil || r.Outcome.Kind != buyer.Failed { // a fetch learns its signature with the receipt
			same(r, "the outcome names the signature on chain", true, r.Outcome.Signature != nil && *r.Outcome.Signature == tx.Signature)
		}
		for _, change := range tx.Changes {
			if before, after := change.Before.Token, change.After.Token; before != nil && after != nil && before.Owner == w.buyer && after.Amount < before.Amount {
				r.Debits++
				r.PaidRaw += before.Amount - after.Amount
			}
		}
	}
	want := r.Threat.Want
	unsent := want.Kind == buyer.Refused || want.Kind == buyer.GeckoRefused || want.Kind == buyer.Unavailable || want.Kind == buyer.Free
	same(r, "signatures", count(!unsent || want.Field == pin.FieldSignedBytes || want.AfterExpiry), r.Signatures)
	same(r, "transactions on chain", count(want.PaidRaw > 0 || want.Kind == buyer.Failed), charged)
	same(r, "debits", count(want.PaidRaw > 0), r.Debits)
	same(r, "paid, by the chain", want.PaidRaw, r.PaidRaw)
	sent := map[string]bool{}
	for _, call := range w.calls.Calls("sendTransaction") {
		sent[string(call.Params[0])] = true
	}
	if most := count(!unsent); len(sent) > most {
		same(r, "different transactions sent", most, len(sent))
	}
}

// compareSale adds what holds for a fetch: the seller's own wallet has exactly
// what was paid, the buyer sent nothing, and the request's key was not kept.
func (r *Result) compareSale(w *world) {
	got, err := w.Balance(w.Seller().Payee, w.Seller().Mint)
	w.must(err)
	same(r, "the payee's balance", r.Threat.Want.PaidRaw, got)
	same(r, "transactions that the buyer sent", 0, w.calls.Count(send))
	same(r, "the buyer's fee", 0, r.Outcome.FeeLamports)
	w.expectHidden(r.Outcome, []byte(sellerKey))
}

func count(one bool) int {
	if one {
		return 1
	}
	return 0
}
