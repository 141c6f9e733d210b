package pin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/internal/text"
)

// This file words the refusals. Nothing in it can turn one into a purchase.

const example = `say what to buy, like "one espresso" or "two teas and a cookie for table 4"`

func (r *reader) notAnOrder(note string) *Refusal {
	return refuse(FieldAsk, Text("one plain order"), Name(r.ask), note)
}

func (r *reader) notUnderstood(quoted string) *Refusal {
	return r.notAnOrder("did not understand " + quoted + "; " + example)
}

func (r *reader) noCount(note string) *Refusal {
	return refuse(FieldQuantity, Text(fmt.Sprintf("one whole count from 1 to %d", maxQuantity)), Name(r.ask), note)
}

func (r *reader) noCap(note string) *Refusal {
	return refuse(FieldAsk, Text("one exact cap above zero"), Name(r.ask), note)
}

// among refuses on product, with the candidates in the menu's order.
func (r *reader) among(candidates []*entry, note string) *Refusal {
	var names []string
	for i := range r.entries {
		if slices.Contains(candidates, &r.entries[i]) {
			names = append(names, r.entries[i].Name)
		}
	}
	refusal := refuse(FieldProduct, Name(r.ask), Names(names), note)
	refusal.Suggestions = names[:min(len(names), maxSuggestions)]
	return refusal
}

func (r *reader) tie(tied []*entry) *Refusal {
	return r.among(tied, "the words can be read in more than one way; give a count and then one exact name in quotes")
}

func (r *reader) notSoldAs(it *item, note string) *Refusal { return r.among([]*entry{it.entry}, note) }

func (r *reader) quote(from, to int) string {
	return text.Quote(r.ask[r.words[from].start:r.words[to-1].end])
}

// explain names the stray words, and the likeliest reason why they are.
func (r *reader) explain(strays []int) *Refusal {
	var words []word
	var quoted []string
	describes := false // a stray word touches a name, "decaf espresso", or stands where one would
	for len(strays) > 0 {
		from, to := strays[0], strays[0]+1
		for strays = strays[1:]; len(strays) > 0 && strays[0] == to && !r.words[to].pause; strays = strays[1:] {
			to++
		}
		// The count in "two decaf espressos" is not at fault.
		rest := cursor(r.words[from:to])
		if _, counted := rest.count(); counted && len(rest) > 0 && !slices.ContainsFunc(rest, isQuantity) && !anyIn(rest, choice) {
			from, describes = to-len(rest), true
		}
		words, quoted = append(words, r.words[from:to]...), append(quoted, r.quote(from, to))
		describes = describes || slices.ContainsFunc(r.mentions, func(m *mention) bool {
			return m.from == to && !r.words[to].pause || m.to == from && !r.words[from].pause
		})
	}
	unread := text.Line(strings.Join(quoted, ", "))
	switch {
	case len(r.mentions) == 0:
		return r.notSold(words, "no product on the menu is named by "+unread+"; name one as the menu does")
	case anyIn(words, currency):
		return refuse(FieldAsk, Text("USDC, the token that the buyer pays in"), Name(r.ask),
			"could not read "+unread+": no other currency is paid or converted; write amounts in USDC, and choose the token with --mint")
	case anyIn(words, negation):
		return r.notAnOrder("the request has a negation or an exception in " + unread + "; say only what to buy")
	case anyIn(words, question):
		return r.notAnOrder(unread + " makes this a question or a condition; see prices with `buyer menu`, or " + example)
	case anyIn(words, table):
		return r.notAnOrder("could not read " + unread + ` as a table; write one like "for table 7"`)
	case anyIn(words, token):
		return r.notAnOrder("could not read " + unread + ` as a cap; write one like "up to 2.5 USDC"`)
	case anyIn(words, vague), slices.ContainsFunc(words, isQuantity):
		return r.noCount("could not read " + unread + ` as a count; put one whole number before the name, or "x2" after it`)
	case anyIn(words, choice):
		return r.notAnOrder(unread + " offers a choice; say only what to buy")
	case describes || len(r.typos(words)) > 0:
		return r.notSold(words, "no product on the menu accounts for "+unread+"; name one as the menu does")
	}
	return r.notUnderstood(unread)
}
