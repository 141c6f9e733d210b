package server

// This file puts an outcome in a caller's terms: what became of the money,
// and what to do next with the tools that the caller has.

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/pin"
)

// A Lead is what a caller must not miss, and so comes first in every form.
type Lead struct {
	Money    string   `json:"money" jsonschema:"What became of the money."`
	Next     string   `json:"next" jsonschema:"What to do now."`
	Approved bool     `json:"approved,omitempty" jsonschema:"It awaited approval and now has it: repeat the buy call to pay."`
	Earlier  *Earlier `json:"earlier,omitempty" jsonschema:"Present if this call was turned away and its id already names a purchase."`
}

// Earlier is the purchase that an id stands for.
type Earlier struct {
	Kind    buyer.Kind `json:"kind" jsonschema:"How that purchase stands."`
	Ask     string     `json:"ask" jsonschema:"What it asked for."`
	PaidRaw uint64     `json:"paid_raw,omitempty" jsonschema:"What it paid, in the mint's smallest unit."`
}

// An Answer is a whole outcome behind its lead.
type Answer struct {
	Lead
	buyer.Outcome
}

// MarshalJSON joins the two objects; the outcome's own method would drop the lead.
func (p Answer) MarshalJSON() ([]byte, error) {
	lead, err := json.Marshal(p.Lead)
	if err != nil {
		return nil, err
	}
	outcome, err := json.Marshal(p.Outcome)
	if err != nil {
		return nil, err
	}
	return slices.Concat(lead[:len(lead)-1], []byte(","), outcome[1:]), nil
}

const (
	nothingPaid  = "Nothing was paid."
	repeat       = "buy again with the same id and arguments"
	safeToRepeat = "It is safe to call " + repeat + "."
)

// AnswerOf explains an outcome.
func AnswerOf(o buyer.Outcome) Answer {
	l := Lead{Money: nothingPaid}
	switch o.Kind {
	case buyer.Landed:
		l.Money, l.Next = "Paid "+paid(o)+".", "Done. Only a new id buys again."
	case buyer.Mismatch:
		l.Money, l.Next = "Paid "+paid(o)+", but not as asked.", "Do not buy again. Tell the user to take it up with the store."
	case buyer.Undelivered:
		l.Money, l.Next = "Paid "+paid(o)+", but the seller did not deliver.", "A new id would pay again. The same id asks once more, at no cost."
	case buyer.Free:
		l.Next = "Done. The seller asked for no payment."
		if o.Response != nil && o.Response.Status >= http.StatusBadRequest {
			l.Next = "The seller answered with an error: see response."
		}
	case buyer.Refused, buyer.GeckoRefused:
		l.Next = Remedy(o.Refusal)
	case buyer.Unavailable, buyer.Expired:
		l.Next = safeToRepeat
	case buyer.Failed:
		l.Money, l.Next = fmt.Sprintf("No tokens were paid, only a fee of %d lamports.", o.FeeLamports), safeToRepeat
	case buyer.AwaitingApproval:
		l.Money, l.Next = "Nothing is paid yet: it needs approval.", "Tell the user. When get_purchase says approved, call "+repeat+"."
	default: // a kind that is not known is not known to have cost nothing
		l.Money, l.Next = "Not known yet: it may still be paid.", "Call "+repeat+" to settle it. A new id could pay twice."
	}
	switch {
	case o.Abandoned:
		l.Money, l.Next = "Not known: it may have been paid.", "The operator gave up on it. Ask them before you buy it again."
	case o.Stored && o.Receipt != nil:
		l.Money = "Already paid " + paid(o) + ", by an earlier call. This call paid nothing more."
	}
	return Answer{l, o}
}

// Approved explains an outcome that awaited approval and now has it.
func Approved(o buyer.Outcome) Answer {
	return Answer{Lead{Money: "Nothing is paid yet, but it is approved.", Next: "Call " + repeat + " to pay.", Approved: true}, o}
}

// Lapsed explains an outcome whose call for approval has expired or no longer applies.
func Lapsed(o buyer.Outcome) Answer {
	return Answer{Lead{Money: nothingPaid, Next: "Its call for approval has lapsed. If it is still wanted, call " + repeat + "."}, o}
}

// TurnedAway explains the refusal of a call whose id names an earlier purchase.
// Alone, that refusal would read as if the id had paid nothing.
func TurnedAway(o, earlier buyer.Outcome) Answer {
	p := AnswerOf(o)
	p.Earlier = &Earlier{earlier.Kind, earlier.Ask, PaidRaw(earlier)}
	switch {
	case earlier.Receipt != nil:
		p.Money = "This id already paid " + paid(earlier) + ". This call paid nothing more."
		p.Next = "If this was a retry, stop: it is bought. For a separate purchase, use a new id."
		if earlier.Kind != buyer.Landed {
			p.Next = "It did not end well: see get_purchase. A new id would pay again."
		}
	case earlier.Abandoned:
		p.Money, p.Next = "This id may have paid earlier. This call paid nothing more.", AnswerOf(earlier).Next
	case earlier.Kind == buyer.Pending:
		p.Money = "This id's earlier purchase may still be paid. This call paid nothing more."
		p.Next = "Settle it: call buy with this id and its first arguments. A new id could pay twice."
	}
	return p
}

// PaidRaw reads the amount from the receipt, and so from the chain.
func PaidRaw(o buyer.Outcome) uint64 {
	if o.Receipt == nil {
		return 0
	}
	return o.Receipt.PaidRaw()
}

func paid(o buyer.Outcome) string { return Amount(PaidRaw(o), o.Pin.Decimals) }

// Amount writes an amount in both of its units, such as "1.5 tokens (1500000 raw)".
func Amount(raw uint64, decimals uint8) string {
	amount, noun := pin.FormatAmount(raw, decimals), "tokens"
	if amount == "1" {
		noun = "token"
	}
	return fmt.Sprintf("%s %s (%d raw)", amount, noun, raw)
}
