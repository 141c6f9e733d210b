package server

import (
	"regexp"
	"slices"
	"sync"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

const withheld = "the cause is on the server; its operator can read it in the log"

// disclose logs an outcome, and returns it without the operator's file names.
func (c *call) disclose(o buyer.Outcome) buyer.Outcome {
	c.noteOutcome(o)
	o.Steps, o.Warnings, o.Mismatches = slices.Clone(o.Steps), slices.Clone(o.Warnings), slices.Clone(o.Mismatches)
	o.Detail, o.Remedy = c.withhold(o.Detail), ""
	for i := range o.Warnings {
		o.Warnings[i] = c.withhold(o.Warnings[i])
	}
	for i := range o.Mismatches {
		o.Mismatches[i] = c.discloseRefusal(o.Mismatches[i])
		o.Refusal = &o.Mismatches[0]
	}
	for i := range o.Steps {
		step := &o.Steps[i]
		switch {
		case step.OK:
		case o.Refusal != nil:
			step.Detail = o.Refusal.Error()
		default:
			step.Detail = c.withhold(step.Detail)
		}
	}
	return o
}

func (c *call) discloseRefusal(r pin.Refusal) pin.Refusal {
	if r.Field == pin.FieldKey { // both values and the note can name the key's file
		c.note("error", r.Error()+"; "+r.Advice())
		r.Asked, r.Found, r.Note = pin.Text("a usable wallet key"), pin.Text("none"), withheld
	}
	r.Note, r.Remedy = c.withhold(r.Note), ""
	return r
}

var absolutePath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[\s("'])(/|[A-Za-z]:\\|\\\\)[^\s"']`) })

// withhold moves a message that names a file to the log. It takes the whole
// message, because nothing marks the end of a path that holds spaces. URLs need
// no such care: the node's and Gecko's clients name only their host.
func (c *call) withhold(message string) string {
	if !absolutePath().MatchString(message) {
		return message
	}
	c.note("error", message)
	return withheld
}

func (c *call) noteOutcome(o buyer.Outcome) {
	c.note("id", text.Cut(o.ID, 128))
	c.note("kind", string(o.Kind))
}

// discloseOffers keeps the reasons that are refusals, as for an outcome.
func (c *call) discloseOffers(offers []buyer.Offer) []buyer.Offer {
	for i := range offers {
		offer := &offers[i]
		if !offer.Payable {
			c.note("error", offer.Reason)
			offer.Reason = withheld
		}
		offer.Remedy = ""
	}
	return offers
}
