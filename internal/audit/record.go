package audit

import (
	"bytes"
	"context"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
	"github.com/pinbuy/pinbuy/verify"
)

// checkBytes confirms that the pin's buyer signed the pinned purchase and
// nothing else, so that another transaction cannot stand in for it.
func checkBytes(r payment.State) (findings []Finding) {
	if r.Signed == nil {
		return nil
	}
	tx, err := solana.TransactionFromBytes(r.Signed.Bytes)
	if err != nil || r.Pin == nil || len(tx.Message.Instructions) == 0 {
		return finding(problemBytes, "the record lacks a pin or a readable transaction")
	}
	report := verify.Inspect(*r.Pin, r.Signed.Bytes, nil)
	if r.PriceLocked() {
		report = verify.InspectLocked(*r.Pin, r.Signed.Bytes, r.Signed.Before.BuyerRaw)
	}
	// The fee cap of the day is not recorded; the chain gives the fee paid.
	mismatches := slices.DeleteFunc(report.Mismatches, func(m pin.Refusal) bool { return m.Field == pin.FieldFee })
	for _, m := range mismatches {
		findings = append(findings, finding(problemBytes, "the signed bytes differ from the pin on %s", m.Error())...)
	}
	// The buyer signs last. Before it, an x402 seller's facilitator has yet to.
	if len(findings) == 0 && (tx.Signatures[len(tx.Signatures)-1] != r.Signed.Signature || !r.Signed.Signature.Verify(r.Pin.Buyer, program.Message(r.Signed.Bytes))) {
		return finding(problemBytes, "%s is not the signature of buyer %s on the saved bytes", r.Signed.Signature, r.Pin.Buyer)
	}
	if len(findings) > 0 {
		return findings
	}
	return checkGuard(r)
}

// checkGuard confirms that a purchase which needed a guard has the buyer's own, for its pin.
func checkGuard(r payment.State) []Finding {
	guard := r.Signed.Guard
	if guard == nil && r.Guarded {
		return finding(problemBytes, "the record lacks the purchase's guard")
	}
	if guard == nil {
		return nil
	}
	if err := verify.InspectGuard(*r.Pin, r.Signed.Bytes, guard.Bytes); err != nil {
		return finding(problemBytes, "the guard differs from the pin on %s", err.Error())
	}
	isSigned := bytes.HasPrefix(guard.Bytes[1:], guard.Signature[:]) &&
		guard.Signature.Verify(r.Pin.Buyer, program.Message(guard.Bytes))
	if !isSigned || guard.AllowanceRaw != r.TotalRaw() {
		return finding(problemBytes, "the record of the guard does not fit its saved bytes")
	}
	return nil
}

// sponsored reports whether another pays the fee. The transaction is then named
// by that one's signature, which the buyer learns only from the chain.
func sponsored(r payment.State) bool { return r.Signed != nil && r.Signed.Sponsored() }

// checkBooks confirms that a record agrees with itself, above all that the
// daily total counts what was paid.
func checkBooks(r payment.State) []Finding {
	if r.Source != receipt.Recorded && string(r.Source) != string(r.Asked.Network) {
		return finding(problemMislabelled, "the journal marks it %s, but it was asked on %s", r.Source, r.Asked.Network)
	}
	if r.End == nil {
		return nil
	}
	made, kind := r.End.Receipt, r.End.Kind
	var due uint64
	switch {
	case (made != nil) != (kind == buyer.Landed || kind == buyer.Mismatch), made != nil && made.Reconciled != (kind == buyer.Landed):
		return finding(problemBooks, "it ended %s, which its receipt, or the lack of one, contradicts", kind)
	case (made != nil || r.End.Abandoned) && (r.Pin == nil || r.Signed == nil):
		return finding(problemBooks, "it ended %s with no pin or no signed bytes", kind)
	case made != nil && (made.PinDigest != r.Pin.Digest() || made.Signature != r.Signed.Signature && !sponsored(r) || made.Source != r.Source):
		return finding(problemBooks, "its receipt belongs to another pin, signature or source")
	case made != nil:
		due = made.PaidRaw()
	case r.End.Abandoned:
		due, _ = r.Pin.TotalRaw()
	}
	if r.End.SpentRaw != due {
		return finding(problemBooks, "the daily total counts %d for it, not %d", r.End.SpentRaw, due)
	}
	return nil
}

// checkApproval verifies a record's votes under the bundle of their day, and
// that they are about this purchase rather than borrowed from another.
func checkApproval(j *journal.Journal, r payment.State) []Finding {
	if r.Approval == nil {
		return nil
	}
	c, err := policy.ParseCase(r.Approval)
	if err != nil {
		return finding(problemApproval, "%v", err)
	}
	signed := r.Signed != nil
	if c.Subject.Request != r.Key.String() || signed && (r.Pin == nil || *r.Pin != c.Subject.Pin) {
		return finding(problemApproval, "its approval is for another request or pin")
	}
	if signed && r.At.After(c.Subject.Expires) {
		return finding(problemApproval, "it was pinned after its approval had expired")
	}
	bundle, err := policy.CasesIn(j).Bundle(context.Background(), c)
	if err == nil {
		err = c.Verify(bundle, signed)
	}
	if err != nil {
		return finding(problemApproval, "%v", err)
	}
	return nil
}
