package words

import (
	"fmt"
	"slices"
	"strings"
)

// longestMeasure bounds the words before a name that can be its count and container.
const longestMeasure = 12

// An item is a name with the words that say how much of it:
//
//	[count] [container of] NAME [kind] [x count] [too]
type item struct {
	*mention
	counted       []word // the words of the count before the name
	before, after *uint64
	container     word // in the singular; zero if there is none
	several       bool // the container was a plural
	definite      bool // "the latte" may be one that was already ordered
	added         bool // "another latte" and "a latte too" are not
	praised       bool // "a lovely latte"
}

// bare reports whether nothing but the name was said.
func (it *item) bare() bool {
	return it.before == nil && it.after == nil && it.container.text == "" && !it.definite
}

func (it *item) units() uint64 {
	switch {
	case it.before != nil:
		return *it.before
	case it.after != nil:
		return *it.after
	}
	return 1
}

// itemsAround returns every way to read the words around a mention as an item.
func (r *reader) itemsAround(m *mention) []piece {
	var found []piece
	for from := m.from; from >= max(0, m.from-longestMeasure); from-- {
		if it, ok := measure(m, r.words[from:m.from+1]); ok {
			add := func(it item, rest cursor) {
				to := len(r.words) - len(rest)
				found = append(found, piece{from: from, to: to, item: &it})
				if added := it; rest.take(too) {
					added.added = true
					found = append(found, piece{from: from, to: len(r.words) - len(rest), item: &added})
				}
			}
			rest := cursor(r.words[m.to:])
			if r.kindFollows(m) {
				rest = rest[1:]
			}
			add(it, rest)
			if n, ok := rest.multiplier(); ok {
				it.after = &n
				add(it, rest)
			}
		}
		if r.words[from].pause {
			break
		}
	}
	return found
}

// kindFollows reports whether the next word only says what the product is, as
// in "a cold brew coffee". Where it begins a name, it could be another item.
func (r *reader) kindFollows(m *mention) bool {
	rest := cursor(r.words[m.to:])
	return rest.continues() && rest[0].in(kind) && m.heldBy(rest[0]) &&
		!slices.ContainsFunc(r.mentions, func(next *mention) bool { return next.from == m.to })
}

// measure reads a count and a container that lead straight into the name,
// whose first word is the last of all.
func measure(m *mention, all cursor) (item, bool) {
	it, c := item{mention: m}, all[:len(all)-1]
	// "twenty five dollar cards" is not twenty of "5 dollar card".
	if _, ok := all.cardinal(); ok && len(all) == 0 && len(c) > 0 && m.fit != verbatim {
		return it, false
	}
	if len(c) > 1 && c[0].in(the) && isQuantity(c[1]) && !c[0].in(choice) { // "the two teas"
		it.definite, c = true, c[1:]
	}
	it.added = len(c) > 1 && isQuantity(c[1]) && c.take(further)
	start := c
	marked := c.take(times)
	n, hasCount := uint64(1), c.take(another)
	it.added = it.added || hasCount
	if !hasCount {
		n, hasCount = c.count()
	}
	if hasCount {
		it.before, it.counted = &n, start[:len(start)-len(c)]
		it.added = c.take(more) || it.added
	}
	// An article never follows a bare count: "seize the lattes" is not sixteen.
	if !hasCount || c.take(afterCount) || c.take(of) {
		it.definite = c.take(the) || it.definite
	}
	if hasCount || it.definite { // alone, "good" begins "good morning"
		it.praised = c.take(praise)
		c.take(filler)
	}
	if len(c) == 1 && c[0].in(single) {
		it.container, c = c[0], nil
	} else if len(c) > 1 && c[1].in(of) && isContainer(c[0]) {
		it.container = singularContainer(c[0])
		it.several, c = c[0].text != it.container.text, c[2:]
		c.take(the)
		it.praised = c.take(praise) || it.praised
		c.take(filler)
	}
	return it, len(c) == 0 && (hasCount || !marked)
}

// multiplier consumes a count after the name. It needs a marker, since the
// bare number in "module 4" or "tip 2" is no count.
func (c *cursor) multiplier() (uint64, bool) {
	marked := c.take(beforeMultiplier)
	n, ok := c.cardinal()
	return n, ok && (marked || c.then(afterMultiplier))
}

// checkItem refuses an item whose words leave the product or the count in doubt.
func (r *reader) checkItem(it *item) *Refusal {
	tied := it.tied
	if it.bare() {
		tied = slices.Concat(tied, it.tiedIfBare)
	}
	// "A slice of pizza" is not "Pizza", where "Pizza Slice" is sold.
	if it.container.text != "" && it.fit < verbatim && !it.has(it.container) {
		for i := range r.entries {
			if other := &r.entries[i]; other.has(it.container) && len(it.beyond(other)) > 0 {
				tied = append(slices.Clip(tied), other)
			}
		}
	}
	if len(tied) > 0 {
		return r.tie(append(slices.Clip(tied), it.entry))
	}
	if it.otherSize(it.container) {
		return r.notSoldAs(it, "the menu sells it in another size or container", "order it by its whole name")
	}
	if cause, advice := it.countInDoubt(); cause != "" {
		return badCount(cause, advice)
	}
	if it.container.text != "" && !it.comesIn(it.container) {
		return r.notSoldAs(it, "the menu does not say that it comes in that container",
			"give a count of the product itself")
	}
	return nil
}

// countInDoubt returns why the words give no one number of units, and what
// to say instead. Both are empty if there is no doubt.
func (it *item) countInDoubt() (cause, advice string) {
	n, stated := it.units(), it.before != nil || it.after != nil
	pluralName := slices.ContainsFunc(it.words[:len(it.words)-len(it.omitted)], word.plural)
	loose := it.container.text == ""
	// Six wings are not six of "Wings (6 pieces)", but two bags of "Beans (250 g)" are two.
	counts := slices.ContainsFunc(it.omitted, isQuantity) && !it.container.in(serving) &&
		(pluralName && loose || anyIn(it.omitted, pieces))
	switch {
	case it.before != nil && it.after != nil:
		return "the count is given twice", "give it once"
	case n == 0 || n > MaxCount:
		return "the count is out of range", fmt.Sprintf("give a count from 1 to %d", MaxCount)
	case !stated && (it.pluralised || it.several):
		return "a plural does not say how many", "put a count before it"
	case !loose && it.pluralised, it.container.in(pack) && !pluralName && !it.has(it.container):
		return "the menu does not say how many that holds", "give a count of the product itself"
	case anyIn(it.counted, pair) && pluralName && loose:
		return "a pair could be one unit of this product or two", "give the count in digits"
	case len(it.counted) == 1 && it.counted[0].in(falseNumber) && !it.pluralised && !pluralName && !it.several:
		return "that word is a number in one language and not in another", "give the count in digits"
	case counts && (n > 1 || it.singularised || stated && loose && !pluralName && anyIn(it.omitted, multipack)):
		return "the product's name has a count of its own", "give the count and then the whole name"
	}
	return "", ""
}

func isQuantity(w word) bool {
	_, spelled := w.value()
	return spelled || w.numeral() || w.in(dozen) || w.in(pair)
}

// singularContainer returns the singular of a container word, or the zero word.
func singularContainer(w word) word {
	if w.in(container) {
		return w
	}
	if !w.plural() {
		return word{}
	}
	for _, ending := range [...]struct{ many, one string }{{"s", ""}, {"es", ""}, {"ies", "y"}, {"ves", "f"},
		{"oes", "ao"}} {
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
