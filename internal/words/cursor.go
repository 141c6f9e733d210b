package words

// This file finds the phrases of the lists among a request's words.

import (
	"math/bits"
	"slices"
)

// lengths is a set of small numbers: bit n is set if n words match. A phrase
// of more than 63 words is not found.
type lengths uint64

func (l lengths) all(yield func(int) bool) {
	for l != 0 && yield(bits.TrailingZeros64(uint64(l))) {
		l &= l - 1
	}
}

// longest returns the largest length, or zero if there is none.
func (l lengths) longest() int { return bits.Len64(uint64(l >> 1)) }

// A cursor is the words that are still to be read.
type cursor []word

// match returns the lengths of the list's phrases that the next words spell. No
// phrase runs across punctuation, so "no, more than 2" is not a cap.
func (c cursor) match(name list) lengths {
	if len(c) == 0 || c[0].term == nil {
		return 0
	}
	for _, g := range c[0].term.begun() {
		if g.list.text == string(name) {
			s := speller{words: c}
			return s.spell(g.phrases, 0)
		}
	}
	return 0
}

// A speller serves one match. Many phrases share an inner list, so it remembers
// what each has matched at each word.
type speller struct {
	words cursor
	tried []innerMatch
}

type innerMatch struct {
	list  *term
	at    int
	found lengths
}

// spell returns the lengths of those phrases that the words from at on spell.
func (sp *speller) spell(phrases []*phrase, at int) lengths {
	var found lengths
	for _, p := range phrases {
		reached := lengths(1)
		for _, s := range p.slots {
			next := sp.fill(s, p.language, at, reached)
			for fresh := next &^ reached; s.repeats && fresh != 0; next |= fresh {
				fresh = sp.fill(s, p.language, at, fresh) &^ next
			}
			if s.optional {
				next |= reached
			}
			reached = next
			if reached == 0 {
				break
			}
		}
		found |= reached
	}
	return found &^ 1
}

// fill returns the lengths that follow from the given ones by one more slot.
func (sp *speller) fill(s *slot, language languages, at int, reached lengths) lengths {
	c := sp.words[at:]
	var next lengths
	for n := range reached.all {
		if n == len(c) || n > 0 && c[n].pause || c[n].term == nil {
			continue
		}
		if c[n].ruledOut&language == 0 && slices.Contains(s.words, c[n].term) {
			next |= 2 << n
		}
		for _, inner := range s.lists {
			next |= sp.matchInner(inner, at+n) << n
		}
	}
	return next
}

// matchInner returns the lengths of a list's phrases that the words from at on spell.
func (sp *speller) matchInner(inner *term, at int) lengths {
	for _, m := range sp.tried {
		if m.list == inner && m.at == at {
			return m.found
		}
	}
	for _, g := range sp.words[at].term.begun() {
		if g.list == inner {
			found := sp.spell(g.phrases, at)
			sp.tried = append(sp.tried, innerMatch{inner, at, found})
			return found
		}
	}
	return 0
}

// take consumes the longest phrase of a list that the next words spell.
func (c *cursor) take(name list) bool {
	found := c.match(name)
	*c = (*c)[found.longest():]
	return found != 0
}

// then is take for words that must continue a phrase, with no pause.
func (c *cursor) then(name list) bool { return c.continues() && c.take(name) }

func (c cursor) continues() bool { return len(c) > 0 && !c[0].pause }

// is reports whether the words, all together, are one phrase of the list.
func (c cursor) is(name list) bool { return c.take(name) && len(c) == 0 }

// endsIn reports whether the last words are a phrase of the list.
func (c cursor) endsIn(name list) bool {
	for i := range c {
		if c[i:].is(name) {
			return true
		}
	}
	return false
}

// has reports whether a phrase of the list stands anywhere among the words.
func (c cursor) has(name list) bool {
	for i := range c {
		if c[i:].match(name) != 0 {
			return true
		}
	}
	return false
}

// in reports whether the word, alone, is a phrase of the list.
func (w word) in(name list) bool { return cursor{w}.match(name) != 0 }

func anyIn(words []word, name list) bool {
	return slices.ContainsFunc(words, func(w word) bool { return w.in(name) })
}
