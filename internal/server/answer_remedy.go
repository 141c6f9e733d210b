package server

import (
	"github.com/pinbuy/pinbuy/pin"
)

// OneUnitACall is the remedy where Gecko prepares the bytes.
const OneUnitACall = "This server buys one unit a call. Buy each under its own new id."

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
	case t == withFetch:
		return "This URL cannot be fetched. Try another under a new id, or tell the user."
	case field == pin.FieldQuantity && r.Where == pin.InPrepared && found == 1:
		return OneUnitACall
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
