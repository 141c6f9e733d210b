package words

import (
	"embed"
	"math/bits"
	"slices"
	"strings"
	"sync"
)

// The files hold every phrase that the reader knows, in named lists:
//
//	[opening]
//	i|we just? want|need; let's <get>
//
// Phrases are separated by semicolons or lines. A phrase is a row of slots:
// "a|b" is either word, "<get>" is any phrase of that list, a slot that ends
// in "?" may be left out, and one that ends in "*" may also be repeated. Lists
// of one name in several files are one list. No list may refer to itself. A
// phrase is in the language of its file; see language.go.
//
//go:embed lists/*.txt
var wordFiles embed.FS

// A list is the name of a list of phrases.
type list string

// A term is what can fill a slot: a word or a list. There is one for each, so
// they are compared by address.
type term struct {
	text  string
	leads []*phrase // those that can begin with it

	languages languages // whose files have the word
	stressed  bool      // a list spells it with a final accent

	// A request uses few of the words, so each is indexed when it is first read.
	index  sync.Once
	groups []group
}

// A group is the phrases of one list that a word can begin.
type group struct {
	list    *term
	phrases []*phrase
}

type slot struct {
	words, lists []*term
	optional     bool
	repeats      bool
}

type phrase struct {
	list     *term
	slots    []*slot
	language languages // zero if it belongs to all
}

// A lexicon is the files, parsed.
type lexicon struct {
	phrases map[list][]*phrase
	lists   map[string]*term
	known   map[string]*term // every word of every list
}

// begun returns the phrases that a word can begin, itself or through other lists.
func (t *term) begun() []group {
	t.index.Do(func() { t.collect(t) })
	return t.groups
}

func (t *term) collect(first *term) {
	for _, p := range first.leads {
		i := slices.IndexFunc(t.groups, func(g group) bool { return g.list == p.list })
		if i < 0 {
			t.groups = append(t.groups, group{p.list, []*phrase{p}})
			t.collect(p.list)
		} else if g := &t.groups[i]; !slices.Contains(g.phrases, p) {
			g.phrases = append(g.phrases, p)
		}
	}
}

// anyName stands, in the list firstOrAnyName, for a word that may be a name.
const anyName = "Name"

var vocabulary = sync.OnceValue(loadLexicon)

func loadLexicon() *lexicon {
	lex := &lexicon{phrases: map[list][]*phrase{}, lists: map[string]*term{}, known: make(map[string]*term, 4000)}
	lex.add(termIn(lex.lists, string(firstOrAnyName)), []*slot{{words: []*term{termIn(lex.known, anyName)}}}, 0)
	files, _ := wordFiles.ReadDir("lists") // embedded files cannot fail
	for _, file := range files {
		content, _ := wordFiles.ReadFile("lists/" + file.Name())
		lex.parse(string(content), fileLanguages[file.Name()])
	}
	for spelling, n := range numberWords() {
		termIn(lex.known, spelling).languages |= n.languages
	}
	return lex
}

// termIn returns the term for a text, which it adds if it is new.
func termIn(terms map[string]*term, text string) *term {
	t := terms[text]
	if t == nil {
		t = &term{text: text}
		terms[text] = t
	}
	return t
}

func (lex *lexicon) parse(content string, language languages) {
	parsed := make(map[string]*slot, len(content)/20) // most slots recur, like "i|we"
	var current *term
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		switch {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			current = termIn(lex.lists, strings.Trim(line, "[]"))
		default:
			for source := range strings.SplitSeq(line, ";") {
				slots := make([]*slot, 0, strings.Count(source, " ")+1)
				for field := range strings.FieldsSeq(source) {
					s := parsed[field]
					if s == nil {
						s = lex.parseSlot(field, language)
						parsed[field] = s
					}
					slots = append(slots, s)
				}
				lex.add(current, slots, language)
			}
		}
	}
}

func (lex *lexicon) parseSlot(source string, language languages) *slot {
	var s slot
	source, s.repeats = strings.CutSuffix(source, "*")
	source, s.optional = strings.CutSuffix(source, "?")
	s.optional = s.optional || s.repeats
	s.words = make([]*term, 0, strings.Count(source, "|")+1)
	for choice := range strings.SplitSeq(source, "|") {
		if strings.HasSuffix(choice, ">") {
			s.lists = append(s.lists, termIn(lex.lists, strings.Trim(choice, "<>")))
		} else {
			t := termIn(lex.known, fold(choice))
			t.languages |= language
			t.stressed = t.stressed || isStressed(choice)
			s.words = append(s.words, t)
		}
	}
	return &s
}

// add puts a phrase in a list, and notes it on each term that can begin it.
func (lex *lexicon) add(to *term, slots []*slot, language languages) {
	p := &phrase{to, slots, language}
	lex.phrases[list(to.text)] = append(lex.phrases[list(to.text)], p)
	for _, s := range slots {
		for _, terms := range [...][]*term{s.words, s.lists} {
			for _, first := range terms {
				first.leads = append(first.leads, p)
			}
		}
		if !s.optional {
			return
		}
	}
}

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
			return c.spell(g.phrases)
		}
	}
	return 0
}

// spell returns the lengths of those phrases that the next words spell.
func (c cursor) spell(phrases []*phrase) lengths {
	var found lengths
	for _, p := range phrases {
		reached := lengths(1)
		for _, s := range p.slots {
			next := c.fill(s, p.language, reached)
			for fresh := next &^ reached; s.repeats && fresh != 0; next |= fresh {
				fresh = c.fill(s, p.language, fresh) &^ next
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
func (c cursor) fill(s *slot, language languages, reached lengths) lengths {
	var next lengths
	for n := range reached.all {
		if n == len(c) || n > 0 && c[n].pause || c[n].term == nil {
			continue
		}
		if c[n].ruledOut&language == 0 && slices.Contains(s.words, c[n].term) {
			next |= 2 << n
		}
		for _, inner := range s.lists {
			for _, g := range c[n].term.begun() {
				if g.list == inner {
					next |= c[n:].spell(g.phrases) << n
					break
				}
			}
		}
	}
	return next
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
