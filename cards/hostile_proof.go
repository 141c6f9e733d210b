package cards

import (
	"fmt"
	"slices"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// judge compares a hostile card's outcome with the card. It does not take the
// buyer's word: it also counts the key's signatures and the chain's debits.
func (w *world) judge(card Card, o buyer.Outcome) Result {
	r := judged(card, o)
	r.Source, r.Ask = receipt.Sandbox, o.Ask
	if o.Receipt != nil {
		same(&r, "paid, by the receipt", card.Expected.paidRaw, o.Receipt.PaidRaw())
	}
	debits, paidRaw := w.compareChain(&r)
	w.compareKey(&r)
	w.compareGuards(&r)
	if w.fetch != nil {
		w.compareSale(&r)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, err := range w.trouble {
		r.findf("%v", err)
	}
	r.Outcome.IntentPath, r.Outcome.RecordPath = nil, nil // they go with the home
	r.Proof = fmt.Sprintf("signatures %d, debits on chain %d, paid %d", w.signatures.Load(), debits, paidRaw)
	if o.Kind == buyer.Failed && o.FeeLamports > 0 {
		r.Proof += fmt.Sprintf(", and %d lamports in fees", o.FeeLamports)
	}
	r.conclude()
	return r
}

func same[T comparable](r *Result, what string, want, got T) {
	if got != want {
		r.findf("%s: wanted %v, got %v", what, want, got)
	}
}

// compareChain reads every transaction on the chain, and returns those that
// took the buyer's tokens with what they took.
func (w *world) compareChain(r *Result) (debits int, paidRaw uint64) {
	landed, err := w.Transactions()
	w.must(err)
	var charged int // transactions whose fee the buyer or a seller's facilitator paid, failed ones included
	for _, tx := range landed {
		feePayer := tx.Changes[0].Address
		if feePayer != w.buyer && (w.fetch == nil || feePayer != w.Seller().FeePayer) {
			continue
		}
		if fault.IsGuard(tx.Bytes) || fault.IsRevoke(tx.Bytes) {
			continue // compareGuards has them
		}
		charged++
		if w.fetch == nil || r.Outcome.Kind != buyer.Failed { // a fetch learns its signature with the receipt
			named := r.Outcome.Signature != nil && *r.Outcome.Signature == tx.Signature
			same(r, "the outcome names the signature on chain", true, named)
		}
		for _, change := range tx.Changes {
			before, after := change.Before.Token, change.After.Token
			if before != nil && after != nil && before.Owner == w.buyer && after.Amount < before.Amount {
				debits++
				paidRaw += before.Amount - after.Amount
			}
		}
	}
	want := r.Expected
	same(r, "transactions on chain", count(want.paidRaw > 0 || want.Outcome == buyer.Failed), charged)
	same(r, "debits", count(want.paidRaw > 0), debits)
	same(r, "paid, by the chain", want.paidRaw, paidRaw)
	return debits, paidRaw
}

// compareKey counts what the key signed, and what the node was sent.
func (w *world) compareKey(r *Result) {
	want := r.Expected
	sends := !slices.Contains([]buyer.Kind{buyer.Refused, buyer.GeckoRefused, buyer.Unavailable, buyer.Free}, want.Outcome)
	signs := sends || slices.Contains(want.Field, pin.FieldSignedBytes) || want.afterExpiry
	same(r, "signatures", count(signs), int(w.signatures.Load()))
	sent := map[string]bool{}
	for _, call := range w.paymentSends() {
		sent[string(call.Params[0])] = true
	}
	if most := count(sends); len(sent) > most {
		same(r, "different transactions sent", most, len(sent))
	}
}

// compareSale adds what holds for a fetch: the seller's own wallet has exactly
// what was paid, the buyer sent nothing, and the request's key was not kept.
func (w *world) compareSale(r *Result) {
	got, err := w.Balance(w.Seller().Payee, w.Seller().Mint)
	w.must(err)
	same(r, "the payee's balance", r.Expected.paidRaw, got)
	same(r, "transactions that the buyer sent", 0, w.calls.Count(send))
	same(r, "the buyer's fee", 0, r.Outcome.FeeLamports)
	w.expectHidden(*r.Outcome, []byte(sellerKey))
}

func count(one bool) int {
	if one {
		return 1
	}
	return 0
}
