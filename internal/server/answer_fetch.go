package server

import (
	"strings"

	"github.com/pinbuy/pinbuy/pin"
)

// ForFetch puts the next step in the terms of the fetch tool, which has no menu.
func (p Answer) ForFetch() Answer {
	if p.Refusal != nil && p.Earlier == nil {
		switch p.Refusal.Field {
		case pin.FieldRequest, pin.FieldApproval, pin.FieldFrozen, pin.FieldBlockhash:
		case pin.FieldPrice, pin.FieldBudget:
			p.Next = "It costs more than you may spend; see get_budget. Tell the user."
		default:
			p.Next = "This URL cannot be fetched. Try another under a new id, or tell the user."
		}
	}
	p.Next = strings.NewReplacer("Call buy", "Call fetch", "call buy", "call fetch", "buys again", "pays again").Replace(p.Next)
	return p
}
