package words

import (
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/internal/text"
)

// A Problem says which part of a request could not be read.
type Problem uint8

// The problems.
const (
	NotAnOrder Problem = iota
	BadProduct
	BadCount
	BadCap
	BadTable
	OtherCurrency
)

// A Refusal says why a request has no one meaning. Cause and Advice are safe to print.
type Refusal struct {
	Problem       Problem
	Cause, Advice string

	// Only a BadProduct has these.
	Candidates  []string // the names that the words could mean, or else the whole menu
	Suggestions []string // up to three of them, the likeliest first
	Mended      string   // the request without its typos, which may still be no order
}

const example = `say what to buy, like "one espresso" or "two teas and a cookie for table 4"`

func notAnOrder(cause, advice string) *Refusal {
	return &Refusal{Problem: NotAnOrder, Cause: cause, Advice: advice}
}

func notUnderstood(quoted string) *Refusal { return notAnOrder("did not understand "+quoted, example) }

func badCount(cause, advice string) *Refusal {
	return &Refusal{Problem: BadCount, Cause: cause, Advice: advice}
}

func badCap(cause, advice string) *Refusal {
	return &Refusal{Problem: BadCap, Cause: cause, Advice: advice}
}

// among refuses the product, with the candidates in the menu's order.
func (r *reader) among(candidates []*entry, cause, advice string) *Refusal {
	var names []string
	for i := range r.entries {
		if slices.Contains(candidates, &r.entries[i]) {
			names = append(names, r.entries[i].name)
		}
	}
	return &Refusal{
		Problem: BadProduct, Cause: cause, Advice: advice,
		Candidates: names, Suggestions: names[:min(len(names), maxSuggestions)],
	}
}

func (r *reader) tie(tied []*entry) *Refusal {
	return r.among(tied, "the words can be read in more than one way", "give a count and then one exact name in quotes")
}

func (r *reader) notSoldAs(it *item, cause, advice string) *Refusal {
	return r.among([]*entry{it.entry}, cause, advice)
}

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
		if _, counted := rest.count(); counted && len(rest) > 0 && !slices.ContainsFunc(rest, isQuantity) &&
			!anyIn(rest, choice) {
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
		return r.notSold(words, "no product on the menu is named by "+unread)
	case anyIn(words, currency):
		return &Refusal{
			Problem: OtherCurrency, Cause: "could not read " + unread + ": no other currency is paid or converted",
			Advice: "write amounts in USDC, which stands for whichever token the buyer pays in",
		}
	case anyIn(words, negation):
		return notAnOrder("the request has a negation or an exception in "+unread, "say only what to buy")
	case anyIn(words, question):
		return notAnOrder(unread+" makes this a question or a condition", "see the menu for prices, or "+example)
	case anyIn(words, table):
		return notAnOrder("could not read "+unread+" as a table", `write one like "for table 7"`)
	case anyIn(words, token):
		return notAnOrder("could not read "+unread+" as a cap", `write one like "up to 2.5 USDC"`)
	case anyIn(words, vague), slices.ContainsFunc(words, isQuantity):
		return badCount("could not read "+unread+" as a count", `put one whole number before the name, or "x2" after it`)
	case anyIn(words, choice):
		return notAnOrder(unread+" offers a choice", "say only what to buy")
	case describes || len(r.typos(words)) > 0:
		return r.notSold(words, "no product on the menu accounts for "+unread)
	}
	return notUnderstood(unread)
}
