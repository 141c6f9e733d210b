package server

// This file puts an outcome in a caller's terms: what became of the money,
// and what to do next with the tools that the caller has.

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/pin"
)

// A Lead is what a caller must not miss, and so comes first in every form.
type Lead struct {
	Money    string           `json:"money" jsonschema:"What became of the money."`
	Next     string           `json:"next" jsonschema:"What to do now."`
	Approved bool             `json:"approved,omitempty" jsonschema:"It awaited approval and now has it: repeat its call to pay."`
	FreesAt  string           `json:"frees_at,omitempty" jsonschema:"It was over a daily total, which will have room for it at this time."`
	Earlier  *earlierPurchase `json:"earlier,omitempty" jsonschema:"Present if this call was turned away and its id already names a purchase."`
}

// earlierPurchase is the purchase that an id stands for.
type earlierPurchase struct {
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
func (p Answer) MarshalJSON() ([]byte, error) { return joinObjects(p.Lead, p.Outcome) }

// joinObjects returns one JSON object with the members of two, neither of which may be empty.
func joinObjects[A, B any](a A, b B) (json.RawMessage, error) {
	first, err := json.Marshal(a)
	if err != nil {
		return nil, err
	}
	second, err := json.Marshal(b)
	if err != nil {
		return nil, err
	}
	return slices.Concat(first[:len(first)-1], []byte(","), second[1:]), nil
}

const nothingPaid = "Nothing was paid."

// A payingTool is the tool with which a caller repeats a request.
type payingTool struct{ name, verb string }

var (
	withBuy   = payingTool{"buy", "buys"}
	withFetch = payingTool{"fetch", "pays"}
)

func toolOf(o buyer.Outcome) payingTool {
	if o.Rail == pin.RailX402 {
		return withFetch
	}
	return withBuy
}

func (t payingTool) repeat() string       { return t.name + " again with the same id and arguments" }
func (t payingTool) safeToRepeat() string { return "It is safe to call " + t.repeat() + "." }

// AnswerOf explains an outcome.
func AnswerOf(o buyer.Outcome) Answer {
	lead := Lead{Money: o.AboutMoney(), Next: nextStep(o, toolOf(o))}
	if o.Stored && o.Receipt != nil {
		lead.Money = "Already paid " + o.Paid() + ", by an earlier call. This call paid nothing more."
	}
	if o.Stored && o.Kind == buyer.Delivered {
		lead.Money = "Already signed for " + signedFor(o) + ", by an earlier call. This call paid nothing more."
	}
	return Answer{lead, o}
}

func signedFor(o buyer.Outcome) string { return pin.TokensAndRaw(o.Pin.PriceRaw, o.Pin.Decimals) }

// paidRaw is what the receipt shows or, while that is still to come for goods
// that have been delivered, what was signed for.
func paidRaw(o buyer.Outcome) uint64 {
	if o.Kind == buyer.Delivered {
		return o.Pin.PriceRaw
	}
	return o.PaidRaw()
}

// nextStep says what a caller can do about an outcome with the tool that it has.
func nextStep(o buyer.Outcome, with payingTool) string {
	switch o.Kind {
	case buyer.Landed:
		return "Done. Only a new id " + with.verb + " again."
	case buyer.Delivered:
		return "Done. The receipt follows by itself. Only a new id " + with.verb + " again."
	case buyer.Mismatch:
		return "Do not buy again. Tell the user to take it up with the store."
	case buyer.Undelivered:
		return "A new id would pay again. The same id asks once more, at no cost."
	case buyer.Free:
		if o.Response != nil && o.Response.Status >= http.StatusBadRequest {
			return "The seller answered with an error: see response."
		}
		return "Done. The seller asked for no payment."
	case buyer.Refused, buyer.GeckoRefused:
		return with.remedy(o.Refusal)
	case buyer.Unavailable, buyer.Expired, buyer.Failed:
		return with.safeToRepeat()
	case buyer.AwaitingApproval:
		return "Tell the user. When get_purchase says approved, call " + with.repeat() + "."
	default:
		if o.Abandoned {
			return "The operator gave up on it. Ask them before you buy it again."
		}
		if o.Response != nil && o.Response.Status >= http.StatusBadRequest {
			return "The seller has the payment, and answered with an error: see response. " +
				"A new id could pay twice, until get_purchase says expired."
		}
		return "Call " + with.repeat() + " to settle it. A new id could pay twice."
	}
}

// approvedAnswer explains an outcome that awaited approval and now has it.
func approvedAnswer(o buyer.Outcome) Answer {
	next := "Call " + toolOf(o).repeat() + " to pay."
	return Answer{Lead{Money: "Nothing is paid yet, but it is approved.", Next: next, Approved: true}, o}
}

// lapsedAnswer explains an outcome whose call for approval has expired or no longer applies.
func lapsedAnswer(o buyer.Outcome) Answer {
	next := "Its call for approval has lapsed. If it is still wanted, call " + toolOf(o).repeat() + "."
	return Answer{Lead{Money: nothingPaid, Next: next}, o}
}

// TurnedAway explains the refusal of a call whose id names an earlier purchase.
// Alone, that refusal would read as if the id had paid nothing.
func TurnedAway(o, earlier buyer.Outcome) Answer {
	p := AnswerOf(o)
	p.Earlier = &earlierPurchase{earlier.Kind, earlier.Ask, paidRaw(earlier)}
	switch {
	case earlier.Receipt != nil:
		p.Money = "This id already paid " + earlier.Paid() + ". This call paid nothing more."
		p.Next = "If this was a retry, stop: it is bought. For a separate purchase, use a new id."
		if earlier.Kind != buyer.Landed {
			p.Next = "It did not end well: see get_purchase. A new id would pay again."
		}
	case earlier.Kind == buyer.Delivered:
		p.Money = "This id has already signed for " + signedFor(earlier) + ". This call paid nothing more."
		p.Next = "If this was a retry, repeat the first arguments for the stored answer. For a separate request, use a new id."
	case earlier.Abandoned:
		p.Money, p.Next = "This id may have paid earlier. This call paid nothing more.", AnswerOf(earlier).Next
	case earlier.Kind == buyer.Pending:
		p.Money = "This id's earlier purchase may still be paid. This call paid nothing more."
		p.Next = "Settle it: call " + toolOf(earlier).name + " with this id and its first arguments. A new id could pay twice."
	}
	return p
}

// oneUnitACall is the remedy where Gecko prepares the bytes.
const oneUnitACall = "This server buys one unit a call. Buy each under its own new id."

// remedy says what a caller can do about a refusal. The refusal's own remedy is
// for the operator, whose flags and files the caller cannot reach. An id stays
// with the words first sent under it, so a changed request needs a new one.
func (t payingTool) remedy(r *pin.Refusal) string {
	if r == nil { // Gecko declined, and our own check cannot say why
		r = &pin.Refusal{}
	}
	asked, _ := r.Asked.Uint64()
	found, _ := r.Found.Uint64()
	switch field := r.Field; {
	case field == pin.FieldRequest && r.Where == pin.OnChain:
		return "If this was a retry, stop: it is bought. For a separate purchase, use a new id."
	case field == pin.FieldRequest:
		return "Use a new id for this request."
	case (field == pin.FieldPrice || field == pin.FieldBudget) && t == withFetch:
		return "It costs more than you may spend; see get_budget. Tell the user."
	case field == pin.FieldPrice || field == pin.FieldBudget:
		return "See get_budget and get_menu. Buy something that fits under a new id, or tell the user."
	case field == pin.FieldApproval:
		return "The operator's rules do not allow it. Tell the user, and do not try another id."
	case field == pin.FieldFrozen:
		return "The operator has stopped all purchases. Tell the user; do not retry until they say so."
	case field == pin.FieldBlockhash:
		return t.safeToRepeat()
	case t == withFetch && field == pin.FieldStore:
		return "Only the origins in found can be fetched. Use one of them, or tell the user."
	case t == withFetch:
		return "This URL cannot be fetched. Try another under a new id, or tell the user."
	case field == pin.FieldQuantity && r.Where == pin.InPrepared && found == 1:
		return oneUnitACall
	case field == pin.FieldQuantity && r.Where == pin.InPrepared && asked != 1:
		return "One call cannot buy that many. Split the order, and give each part a new id."
	case r.Where != pin.InMenu:
	case field == pin.FieldStore:
		return "Leave store out, or name another, and use a new id."
	case field == pin.FieldAsk || field == pin.FieldProduct || field == pin.FieldQuantity || field == pin.FieldTable:
		return "Call get_menu, then buy under a new id with items that name products exactly."
	}
	if r.Field == pin.FieldMint {
		return "It cannot be paid in this wallet's token. Choose another product from get_menu, under a new id."
	}
	return "No other arguments will mend this. Tell the user, who can ask the operator."
}
