package pin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/internal/text"
)

// This file words the refusals. Nothing in it can turn one into a purchase.

const example = `say what to buy, like "one espresso" or "two cookies, up to 5 USDC in total"`

func (r reader) notAnOrder(note string) *Refusal {
	return refuse(FieldAsk, Text("an order for one product"), Name(r.ask), note)
}

func (r reader) noCount(note string) *Refusal {
	return refuse(FieldQuantity, Text(fmt.Sprintf("one whole count from 1 to %d", maxQuantity)), Name(r.ask), note)
}

// explain names the likeliest reason why a sentence has stray words.
func (r reader) explain(s sentence) *Refusal {
	var said []string
	for _, w := range s.stray {
		said = append(said, r.ask[w.start:w.end])
	}
	unread := text.Quote(strings.Join(said, " "))
	another := slices.ContainsFunc(r.mentions, func(m mention) bool {
		return (m.to <= s.from || m.from >= s.to) && slices.Contains(s.stray, r.words[m.from])
	})
	// A stray word that touches the name describes the product: "decaf espresso".
	describes := s.from > 0 && !r.words[s.from].pause && slices.Contains(s.stray, r.words[s.from-1]) ||
		s.to < len(r.words) && !r.words[s.to].pause && slices.Contains(s.stray, r.words[s.to])
	switch {
	case anyIn(s.stray, currencies):
		return refuse(FieldAsk, Text("USDC, the token that the buyer pays in"), Name(r.ask),
			"no other currency is paid or converted; write amounts in USDC, and choose the token with --mint")
	case anyIn(s.stray, negations):
		return r.notAnOrder("the request has a negation or an exception in " + unread + "; say only what to buy")
	case anyIn(s.stray, questions):
		return r.notAnOrder("this is a question or a condition; see prices with `buyer menu`, or " + example)
	case another:
		return r.notAnOrder("the request names more than one product; make one request for each")
	case anyIn(s.stray, "table|mesa"):
		return r.notAnOrder("the table is not read from the words; give it with --table")
	case anyIn(s.stray, tokens):
		return r.notAnOrder("could not read " + unread + ` as a cap; write one like "up to 2.5 USDC"`)
	case anyIn(s.stray, vagueness), slices.ContainsFunc(s.stray, isQuantity) && !onlyDescribes(s):
		return r.noCount("could not read " + unread + ` as a count; put one whole number before the name, or "x2" after it`)
	case anyIn(s.stray, choices):
		return r.notAnOrder("the request offers a choice; name one product")
	case describes:
		return r.notSold("no product on the menu accounts for " + unread + "; name one as the menu does")
	}
	return r.notAnOrder("did not understand " + unread + "; " + example)
}

// onlyDescribes reports whether the stray words are a sound count followed by
// words that are no count, as in "two decaf espressos".
func onlyDescribes(s sentence) bool {
	rest := cursor(s.stray)
	_, counted := rest.count()
	return counted && len(s.counts) == 0 && len(rest) > 0 && !slices.ContainsFunc(rest, isQuantity)
}

// noProduct explains a request that names nothing on the menu.
func (r reader) noProduct() *Refusal {
	rest := cursor(r.words)
	for len(rest) > 0 {
		if !rest.take(slices.Concat(pleas, politeQuestions, courtesies, openings)...) {
			return r.notSold("the words are not the whole name of any product; name one as the menu does")
		}
	}
	return r.notAnOrder("the request orders nothing; " + example)
}

// notSold refuses on product, offering the products that share most words with
// the request: the whole menu if none shares any.
func (r reader) notSold(note string) *Refusal {
	shared, most := map[string]int{}, 0
	for _, p := range r.menu.Products {
		n := 0
		for _, w := range split(p.Name) {
			if slices.ContainsFunc(r.words, func(said word) bool { return sameWord(said, w) }) && !isQuantity(w) {
				n++
			}
		}
		shared[p.Name], most = n, max(most, n)
	}
	return refuse(FieldProduct, Name(r.ask), Names(r.names(func(p Product) bool { return shared[p.Name] == most })), note)
}
