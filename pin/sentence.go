package pin

import (
	"fmt"
	"slices"
	"strings"
)

// A sentence is the request's other words, read around one mention:
//
//	asides and openings, [count] [container of] NAME [x count], asides
type sentence struct {
	mention
	counts    []uint64
	counted   []word // the words of the count before the name
	container word   // in the singular; zero if there is none
	limits    []limit
	several   bool   // the container was a plural
	polite    bool   // a question mark is good manners, not a question
	stray     []word // what no rule accounts for
}

func parse(words []word, m mention) sentence {
	s := sentence{mention: m}
	c := cursor(words[:m.from])
	for len(c) > 0 {
		switch {
		case s.measure(words[m.from-len(c) : m.from+1]):
			c = nil
		case s.aside(&c, false), c.take(openings...):
		default:
			s.stray, c = append(s.stray, c[0]), c[1:]
		}
	}
	for c = words[m.to:]; len(c) > 0; {
		if !s.aside(&c, true) && !s.multiplier(&c) {
			s.stray, c = append(s.stray, c[0]), c[1:]
		}
	}
	return s
}

// aside consumes a cap, a way to pay or a courtesy.
func (s *sentence) aside(c *cursor, afterName bool) bool {
	if l, ok := c.limit(afterName); ok {
		s.limits = append(s.limits, l)
		return true
	}
	if c.take(pleas...) || !afterName && c.take(politeQuestions...) {
		s.polite = true
		return true
	}
	return c.take(payments...) || c.take(courtesies...)
}

// measure reads a count and a container if they lead straight into the name,
// whose first word is the last of all.
func (s *sentence) measure(all cursor) bool {
	c := all[:len(all)-1]
	if slices.ContainsFunc(all[1:], func(w word) bool { return w.pause }) {
		return false
	}
	// "twenty five dollar cards" is not twenty of "5 dollar card".
	if _, ok := all.cardinal(); ok && len(all) == 0 && s.fit != verbatim {
		return false
	}
	start := c
	times := c.take("x")
	n, hasCount := c.count()
	counted := start[:len(start)-len(c)]
	marked := hasCount && c.take("x|more|pcs")
	// An article never follows a bare count: "seize the lattes" is not sixteen.
	if !hasCount || c.take(of) || marked {
		c.take(the)
	}
	var container word
	several := false
	if c.take("single") {
		container.text = "single"
	} else if len(c) > 1 && isContainer(c[0]) && c[1].in(of) {
		container.text = containerName(c[0])
		several, c = c[0].text != container.text, c[2:]
		c.take(the)
	}
	if len(c) > 0 || times && !hasCount {
		return false
	}
	if hasCount {
		s.counts = append(s.counts, n)
	}
	s.counted, s.container, s.several = counted, container, several
	return true
}

// multiplier consumes a count after the name. It needs a marker, since the
// bare number in "module 4" or "tip 2" is no count.
func (s *sentence) multiplier(c *cursor) bool {
	rest := *c
	marked := rest.take("x|qty|quantity|times")
	n, ok := rest.cardinal()
	if !ok || !marked && !rest.then("x|times|units|pcs") {
		return false
	}
	s.counts, *c = append(s.counts, n), rest
	return true
}

func isContainer(w word) bool { return containerName(w) != "" }

// containerName returns the singular of a container word, or "".
func containerName(w word) string {
	for name := range strings.SplitSeq(containers, "|") {
		if w.text == name || w.pluralOf(name) {
			return name
		}
	}
	return ""
}

// otherContainer reports whether the name states another container or size
// than the request does, as "Wine (bottle)" does for "a glass of wine" and
// "Pizza (slice)" for "a pizza".
func (s *sentence) otherContainer() bool {
	if s.container.text == "" {
		return anyIn(s.omitted, fractions) && !slices.ContainsFunc(s.omitted, isQuantity)
	}
	return !s.container.in(servings) && slices.ContainsFunc(s.omitted, func(w word) bool {
		return (isContainer(w) || w.in(shots) || w.in(bulk) && s.container.in(helpings)) && !sameWord(s.container, w)
	})
}

// alsoFits reports whether a name has the container and the product that were
// said, as "Pizza Slice" has for "a slice of pizza".
func (s *sentence) alsoFits(name []word) bool {
	has := func(w word) bool { return slices.ContainsFunc(name, func(n word) bool { return sameWord(w, n) }) }
	lacks := func(w word) bool { return !has(w) }
	return s.container.text != "" && has(s.container) && !slices.ContainsFunc(s.name[:len(s.name)-len(s.omitted)], lacks) &&
		!slices.ContainsFunc(s.name, func(w word) bool { return sameWord(s.container, w) })
}

// quantity returns the number of units, or why there is no one such number.
func (s *sentence) quantity() (uint64, string) {
	n, stated := uint64(1), len(s.counts) > 0
	if stated {
		n = s.counts[0]
	}
	named := s.name[:len(s.name)-len(s.omitted)]
	pluralName := slices.ContainsFunc(named, word.plural)
	loose := s.container.text == ""
	// Six wings are not six of "Wings (6 pieces)", but two bags of "Beans (250 g)" are two.
	multipack := slices.ContainsFunc(s.omitted, isQuantity) && !s.container.in(servings) &&
		(pluralName && loose || anyIn(s.omitted, "x|pc|pcs|pieces|slices|pack|ct|count|"+dozen))
	switch {
	case len(s.counts) > 1:
		return 0, "the count is given twice; give it once"
	case n == 0 || n > maxQuantity:
		return 0, fmt.Sprintf("give a count from 1 to %d", maxQuantity)
	case !stated && (s.pluralised || s.several):
		return 0, "a plural does not say how many; put a count before it"
	case !loose && s.pluralised, s.container.in(packs) && !pluralName && !anyIn(s.name, s.container.text):
		return 0, "the menu does not say how many that holds; give a count of the product itself"
	case anyIn(s.counted, pairs) && pluralName && loose:
		return 0, "a pair could be one unit of this product or two; give the count in digits"
	case len(s.counted) == 1 && anyIn(s.counted, "once|seize|cent") && !s.pluralised && !pluralName && !s.several:
		return 0, "that word is a number in one language and not in another; give the count in digits"
	case multipack && (n > 1 || s.singularised || stated && loose && !pluralName && anyIn(s.omitted, "pack|"+dozen)):
		return 0, "the product's name has a count of its own; give the count and then the whole name"
	}
	return n, ""
}

func isQuantity(w word) bool {
	_, spelled := w.value()
	return spelled || w.numeral() || w.in(dozen+"|"+pairs)
}
