package web

import (
	"context"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// firstPage is short because a payment is nearly always among a wallet's latest.
const firstPage = 20

// A finder looks for a payment by its message, which is its only identity: a
// balance, an amount or a memo could be another payment's.
type finder struct {
	others map[otherPayment]bool
}

// An otherPayment is a transaction that a node has shown not to be ours. Each
// node answers for itself, or a witness would repeat our own node's word.
type otherPayment struct {
	host      payment.Host
	signature solana.Signature
}

// Find tries the signature that the seller gave, and then every transaction of
// the buyer's token account since the signing.
func (f *finder) Find(ctx context.Context, node payment.Node, s payment.State) (payment.Sighting, error) {
	// A hint that leads nowhere, for whatever reason, leaves the search to decide.
	if hint := s.Reply.Signature; !hint.IsZero() && !f.others[otherPayment{node.Host(), hint}] {
		switch status, err := node.Status(ctx, hint); {
		case err != nil || !status.Seen:
		case !status.Final:
			// Its bytes can be compared once it is final. Until then it is only a reason to wait.
			return payment.Sighting{Status: receipt.Status{Seen: true, Slot: status.Slot}, Signature: hint}, nil
		default:
			if ours, _ := f.isOurs(ctx, node, s, hint); ours {
				return payment.Sighting{Status: status, Signature: hint}, nil
			}
		}
	}
	return f.search(ctx, node, s)
}

// search answers "not seen" only after a complete listing that lacks the payment.
func (f *finder) search(ctx context.Context, node payment.Node, s payment.State) (payment.Sighting, error) {
	// A listing names no slot, so the node is held to one that it has just named.
	horizon, err := node.Horizon(ctx)
	if err != nil {
		return payment.Sighting{}, err
	}
	source, signedAt, nonce := s.Pin.Source(), min(s.Signed.Slot, s.Signed.Before.Slot), nonceOf(s)
	notSeen := payment.Sighting{Status: receipt.Status{NodeSlot: horizon.Slot}, FromHistory: true}
	for page := (receipt.Page{Final: true, MinSlot: horizon.Slot, Limit: firstPage}); ; {
		mentions, err := node.Signatures(ctx, source, page)
		if err != nil {
			return payment.Sighting{}, err
		}
		for _, m := range mentions {
			if m.Slot < signedAt {
				return notSeen, nil
			}
			if m.Memo != "" && !strings.Contains(m.Memo, nonce) { // a memo can rule a transaction out, never in
				continue
			}
			if ours, err := f.isOurs(ctx, node, s, m.Signature); ours || err != nil {
				status := receipt.Status{NodeSlot: horizon.Slot, Seen: ours, Confirmed: true, Final: true, Slot: m.Slot, Error: m.Error}
				return payment.Sighting{Status: status, Signature: m.Signature, FromHistory: true}, err
			}
		}
		if len(mentions) < page.Limit {
			return notSeen, nil
		}
		page.Before, page.Limit = mentions[len(mentions)-1].Signature, receipt.MaxPage
	}
}

// isOurs compares a final transaction with the signed bytes.
func (f *finder) isOurs(ctx context.Context, node payment.Node, s payment.State, signature solana.Signature) (bool, error) {
	key := otherPayment{node.Host(), signature}
	if f.others[key] {
		return false, nil
	}
	tx, err := node.Transaction(ctx, signature)
	if err != nil || s.Signed.Matches(tx.Bytes) {
		return err == nil, err
	}
	if f.others == nil {
		f.others = map[otherPayment]bool{}
	}
	f.others[key] = true
	return false, nil
}

// nonceOf returns a payment's random memo, or "" if it carries the seller's. The
// memo is the last instruction of a legacy message, so its text ends the bytes.
func nonceOf(s payment.State) string {
	if fixed, err := program.TermsOf(*s.Pin); err != nil || fixed.Memo != "" || s.Pin.Rail == pin.RailMPP {
		return ""
	}
	return string(s.Signed.Bytes[max(0, len(s.Signed.Bytes)-program.NonceDigits):])
}
