package words

import (
	"embed"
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
