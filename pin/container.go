package pin

import (
	"slices"
	"strings"
)

// singularContainer returns the singular of a container word, or the zero word.
func singularContainer(w word) word {
	if w.in(container) {
		return w
	}
	if !w.plural() {
		return word{}
	}
	for _, ending := range [...]struct{ many, one string }{{"s", ""}, {"es", ""}, {"ies", "y"}, {"ves", "f"}, {"oes", "ao"}} {
		if stem, ok := strings.CutSuffix(w.text, ending.many); ok && wordOf(stem+ending.one).in(container) {
			return wordOf(stem + ending.one)
		}
	}
	return word{}
}

func isContainer(w word) bool { return singularContainer(w).text != "" }

// comesIn reports whether one container is one unit of the product: a cup of
// coffee is, and neither a pot of coffee nor a bag of espresso.
func (m *mention) comesIn(c word) bool {
	return c.in(serving) || c.in(single) || m.has(c) || m.heldBy(c)
}

// heldBy reports whether the name has a word that a container or a kind is known to hold.
func (m *mention) heldBy(c word) bool {
	contents := m.words
	if anyIn(contents, food) {
		contents = slices.DeleteFunc(slices.Clone(contents), func(w word) bool { return !w.in(food) })
	}
	return slices.ContainsFunc(c.term.begun(), func(g group) bool { return anyIn(contents, list(g.list.text)+holds) })
}

// otherSize reports whether the words left out of a name state another
// container or size than the request does, as "Wine (bottle)" does for "a glass
// of wine" and "Pizza (slice)" for "a pizza". The container may be the zero word.
func (m *mention) otherSize(c word) bool {
	if c.text == "" {
		return anyIn(m.omitted, fraction) && !slices.ContainsFunc(m.omitted, isQuantity)
	}
	return !c.in(serving) && slices.ContainsFunc(m.omitted, func(w word) bool {
		return (isContainer(w) || w.in(strength) || w.in(bulk) && c.in(helping)) && !sameWord(c, w)
	})
}

// beyond returns what another product's name has besides the words that were
// said of this one, and nothing unless it has them all.
func (m *mention) beyond(other *entry) []word {
	said := entry{words: m.words[:len(m.words)-len(m.omitted)]}
	if slices.ContainsFunc(said.words, func(w word) bool { return !other.has(w) }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(other.words), said.has)
}
