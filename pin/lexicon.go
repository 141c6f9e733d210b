package pin

import (
	"embed"
	"io/fs"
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
// of one name in several files are one list. No list may refer to itself.
//
//go:embed words/*.txt
var wordFiles embed.FS

// A list is the name of a list of phrases.
type list string

type slot struct {
	words    []*beginnings
	lists    []list
	optional bool
	repeats  bool
}

type phrase struct {
	list  list
	slots []slot
}

// A lexicon is the files, parsed.
type lexicon struct {
	phrases map[list][]*phrase
	known   map[string]*beginnings // every word of every list
}

// beginnings holds the phrases that one word can begin, by their list. There is
// one for each known word, so slots compare words by its address.
type beginnings struct {
	text   string
	groups []group
}

type group struct {
	list    list
	phrases []*phrase
}

// add notes a phrase. Those of one list must be added one after another.
func (b *beginnings) add(p *phrase) {
	if len(b.groups) == 0 || b.groups[len(b.groups)-1].list != p.list {
		b.groups = append(b.groups, group{list: p.list})
	}
	if g := &b.groups[len(b.groups)-1]; len(g.phrases) == 0 || g.phrases[len(g.phrases)-1] != p {
		g.phrases = append(g.phrases, p)
	}
}

func (b *beginnings) of(name list) []*phrase {
	for i := range b.groups {
		if b.groups[i].list == name {
			return b.groups[i].phrases
		}
	}
	return nil
}

// anyName stands, in the list firstOrAnyName, for a word that may be a name.
const anyName = "Name"

var vocabulary = sync.OnceValue(loadLexicon)

func loadLexicon() *lexicon {
	lex := &lexicon{phrases: map[list][]*phrase{}, known: make(map[string]*beginnings, 4000)}
	lex.known[anyName] = &beginnings{text: anyName}
	lex.phrases[firstOrAnyName] = []*phrase{{firstOrAnyName, []slot{{words: []*beginnings{lex.known[anyName]}}}}}
	paths, _ := fs.Glob(wordFiles, "words/*.txt") // embedded files cannot fail
	for _, path := range paths {
		content, _ := wordFiles.ReadFile(path)
		lex.parse(string(content))
	}
	for _, phrases := range lex.phrases {
		for _, p := range phrases {
			lex.firstWords(p, func(first *beginnings) { first.add(p) })
		}
	}
	return lex
}

func (lex *lexicon) parse(content string) {
	var name list
	for line := range strings.Lines(content) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			name = list(strings.Trim(line, "[]"))
		default:
			for source := range strings.SplitSeq(line, ";") {
				p := &phrase{name, make([]slot, 0, strings.Count(source, " ")+1)}
				for field := range strings.FieldsSeq(source) {
					p.slots = append(p.slots, lex.parseSlot(field))
				}
				lex.phrases[name] = append(lex.phrases[name], p)
			}
		}
	}
}

func (lex *lexicon) parseSlot(source string) slot {
	var s slot
	source, s.repeats = strings.CutSuffix(source, "*")
	source, s.optional = strings.CutSuffix(source, "?")
	s.optional = s.optional || s.repeats
	s.words = make([]*beginnings, 0, strings.Count(source, "|")+1)
	for choice := range strings.SplitSeq(source, "|") {
		if strings.HasSuffix(choice, ">") {
			s.lists = append(s.lists, list(strings.Trim(choice, "<>")))
			continue
		}
		folded := fold(choice)
		if lex.known[folded] == nil {
			lex.known[folded] = &beginnings{text: folded}
		}
		s.words = append(s.words, lex.known[folded])
	}
	return s
}

// firstWords visits each word that can begin a phrase.
func (lex *lexicon) firstWords(p *phrase, visit func(*beginnings)) {
	for _, s := range p.slots {
		for _, first := range s.words {
			visit(first)
		}
		for _, name := range s.lists {
			for _, inner := range lex.phrases[name] {
				lex.firstWords(inner, visit)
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

// A cursor is the words that are still to be read.
type cursor []word

// match returns the lengths of the list's phrases that the next words spell. No
// phrase runs across punctuation, so "no, more than 2" is not a cap.
func (c cursor) match(name list) lengths {
	if len(c) == 0 || c[0].begins == nil {
		return 0
	}
	var found lengths
	for _, p := range c[0].begins.of(name) {
		reached := lengths(1)
		for _, s := range p.slots {
			next := c.fill(s, reached)
			for fresh := next &^ reached; s.repeats && fresh != 0; next |= fresh {
				fresh = c.fill(s, fresh) &^ next
			}
			if s.optional {
				next |= reached
			}
			if reached = next; reached == 0 {
				break
			}
		}
		found |= reached
	}
	return found &^ 1
}

// fill returns the lengths that follow from the given ones by one more slot.
func (c cursor) fill(s slot, reached lengths) lengths {
	var next lengths
	for n := range reached.all {
		if n == len(c) || n > 0 && c[n].pause || c[n].begins == nil {
			continue
		}
		if slices.Contains(s.words, c[n].begins) {
			next |= 2 << n
		}
		for _, inner := range s.lists {
			next |= c[n:].match(inner) << n
		}
	}
	return next
}

// take consumes the longest phrase of a list that the next words spell.
func (c *cursor) take(name list) bool {
	found := c.match(name)
	*c = (*c)[bits.Len64(uint64(found>>1)):]
	return found != 0
}

// then is take for words that must continue a phrase, with no pause.
func (c *cursor) then(name list) bool { return c.continues() && c.take(name) }

func (c cursor) continues() bool { return len(c) > 0 && !c[0].pause }

// in reports whether the word, alone, is a phrase of the list.
func (w word) in(name list) bool { return cursor{w}.match(name) != 0 }

func anyIn(words []word, name list) bool {
	return slices.ContainsFunc(words, func(w word) bool { return w.in(name) })
}
