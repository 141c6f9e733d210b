package server

import (
	"slices"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// This file decides what a caller may read. The operator's remedies and warnings,
// and whatever is marked private where it is made, go to the log instead.

const withheld = "the cause is on the server; its operator can read it in the log"

// disclose logs an outcome, and returns the part of it that is for its caller.
func (c *call) disclose(o buyer.Outcome) buyer.Outcome {
	c.noteOutcome(o)
	for _, warning := range o.Warnings {
		c.note("warning", warning)
	}
	if o.Remedy != "" {
		c.note("remedy", o.Remedy)
	}
	if o.Private {
		c.note("error", o.Detail)
		o.Detail = withheld
	}
	o.Warnings, o.Remedy = nil, ""
	o.Steps, o.Mismatches = slices.Clone(o.Steps), slices.Clone(o.Mismatches)
	for i := range o.Mismatches {
		o.Mismatches[i] = c.discloseRefusal(o.Mismatches[i])
		o.Refusal = &o.Mismatches[0]
	}
	for i := range o.Steps { // a step that failed repeats the cause
		step := &o.Steps[i]
		switch {
		case step.OK:
		case o.Refusal != nil:
			step.Detail = o.Refusal.Error()
		default:
			step.Detail = o.Detail
		}
	}
	return o
}

func (c *call) discloseRefusal(r pin.Refusal) pin.Refusal {
	if r.Field == pin.FieldKey { // both values and the note can name the key's file
		c.note("error", text.Join(r.Error(), r.Note))
		r.Asked, r.Found, r.Note = pin.Text("a usable wallet key"), pin.Text("none"), withheld
	}
	if r.Remedy != "" {
		c.note("remedy", r.Remedy)
	}
	r.Remedy = ""
	return r
}

func (c *call) noteOutcome(o buyer.Outcome) {
	c.note("id", text.Cut(o.ID, 128))
	c.note("kind", string(o.Kind))
}

// discloseOffers keeps the reasons that are refusals, as for an outcome.
func (c *call) discloseOffers(offers []buyer.Offer) []buyer.Offer {
	for i := range offers {
		offer := &offers[i]
		if !offer.Payable && (offer.Field == "" || offer.Field == pin.FieldKey) {
			c.note("error", offer.Reason)
			offer.Reason = withheld
		}
		offer.Remedy = ""
	}
	return offers
}
