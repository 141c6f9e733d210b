package words

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A fit says how closely words name a product. A greater one wins.
type fit uint8

const (
	abridged fit = iota // the name without its bracketed remark or its emoji, or with "number"
	whole               // every word, but for case, accents and plurals
	exact               // the same bytes
	verbatim            // the same bytes, in quotes or as the entire request
)

// An entry is a product, with its name cut into words.
type entry struct {
	name     string
	words    []word
	wordings []wording
	outline  string
}

func newEntry(name string) entry {
	words := split(name)
	return entry{name: name, words: words, wordings: wordings(name, words), outline: outline(name, words)}
}

func (e *entry) has(w word) bool {
	return slices.ContainsFunc(e.words, func(own word) bool { return sameWord(w, own) })
}

// A mention is a run of the request's words that names a product.
type mention struct {
	*entry
	from, to   int // the words, as slice bounds
	fit        fit
	omitted    []word // what an abridged mention leaves out
	pluralised bool   // the request has a plural where the name has none
	// The reverse: "one egg" is not one of "Eggs (12)".
	singularised bool
	interrupted  bool // punctuation splits the name, so this only casts doubt on its parts

	tied       []*entry // the products that have as good a claim
	tiedIfBare []*entry // those that have one unless a count comes first
}

// contains reports whether m takes in all of other's words and more.
func (m *mention) contains(other *mention) bool {
	return m.from <= other.from && other.to <= m.to && m.to-m.from > other.to-other.from
}

// findMentions finds every run of words that names a product, and keeps the
// best fit for each run.
func (r *reader) findMentions() {
	for i := range r.entries {
		e := &r.entries[i]
		for _, f := range e.wordings {
			for from := 0; len(f.words) > 0 && from+len(f.words) <= len(r.words) && len(r.mentions) <= maxMentions; from++ {
				said := r.words[from : from+len(f.words)]
				if !slices.EqualFunc(said, f.words, sameWord) {
					continue
				}
				m := &mention{entry: e, from: from, to: from + len(said), fit: f.fit, omitted: f.omitted,
					interrupted: interrupted(said, f.words)}
				for i, w := range said {
					m.pluralised = m.pluralised || w.pluralOf(f.words[i].text)
					m.singularised = m.singularised || f.words[i].pluralOf(w.text)
				}
				if f.fit == whole {
					m.fit = closeness(r.ask, said, e.name, e.words)
				}
				r.keep(m)
			}
		}
	}
}

func (r *reader) keep(m *mention) {
	i := slices.IndexFunc(r.mentions, func(kept *mention) bool {
		return kept.from == m.from && kept.to == m.to && kept.interrupted == m.interrupted
	})
	switch {
	case i < 0:
		r.mentions = append(r.mentions, m)
	case m.fit > r.mentions[i].fit:
		r.mentions[i] = m
	case m.fit == r.mentions[i].fit && m.entry != r.mentions[i].entry:
		r.mentions[i].tied = append(r.mentions[i].tied, m.entry)
	}
}

// preferWholeNames drops the mentions inside a longer one, so that "fish and
// chips" is never two items and "coffee to go" never a coffee. Only quotes
// around the shorter name overrule that.
func (r *reader) preferWholeNames() {
	dropped := map[*mention]bool{}
	for _, long := range r.mentions {
		for _, short := range r.mentions {
			switch {
			case short.interrupted || !long.contains(short):
			case short.fit == verbatim && long.fit < exact:
				dropped[long] = true
			case long.interrupted && short.from > long.from: // "espresso, tonic"
				short.tiedIfBare = append(short.tiedIfBare, long.entry)
			case !long.interrupted:
				dropped[short] = true
				// "4 cheese pizza" may be four of "Cheese Pizza".
				count := cursor(r.words[long.from:short.from])
				if _, ok := count.count(); ok && len(count) == 0 && short.to == long.to && long.fit < verbatim {
					long.tiedIfBare = append(long.tiedIfBare, short.entry)
				}
			}
		}
		for i := range r.entries {
			if twin := &r.entries[i]; long.fit < exact && twin != long.entry && twin.outline == long.outline {
				long.tied = append(long.tied, twin)
			}
		}
	}
	r.mentions = slices.DeleteFunc(r.mentions, func(m *mention) bool { return m.interrupted || dropped[m] })
}

// A wording is one way to say a name.
type wording struct {
	words, omitted []word
	fit            fit
}

// wordings lists the ways to say a name. Its words keep their order, because
// chocolate milk is not milk chocolate, and none is optional, because a ticket
// is not a VIP ticket. Only a remark, as in "Wine (glass)" or "Tea, large", may
// move to the front, and only one in brackets may be left out.
func wordings(raw string, name []word) []wording {
	list := []wording{{words: name, fit: whole}}
	plain := slices.DeleteFunc(slices.Clone(name), func(w word) bool {
		r, _ := utf8.DecodeRuneInString(w.text)
		return r == '#' || unicode.Is(unicode.So, r)
	})
	if len(plain) < len(name) {
		list = append(list, wording{words: plain, fit: abridged})
	}
	bracket := strings.IndexAny(raw, "([")
	cut := slices.IndexFunc(plain, func(w word) bool { return w.pause || bracket >= 0 && w.start > bracket })
	if last := len(plain) - 1; cut < 0 && last > 0 && isDigits(plain[last].text) {
		list = append(list, linked(plain[:last], numbered, plain[last:], abridged)...)
	}
	if cut <= 0 {
		return list
	}
	head, remark := plain[:cut], plain[cut:]
	remark[0].pause = true // "espresso, double"
	list = append(list, wording{words: plain, fit: list[len(list)-1].fit})
	list = append(list, wording{words: slices.Concat(remark, head), fit: whole})
	if len(remark) == 1 && isContainer(remark[0]) {
		list = append(list, linked(remark, of, head, whole)...)
	}
	if bracket >= 0 && remark[0].start > bracket && strings.IndexAny(raw, ")]") >= remark[len(remark)-1].end {
		list = append(list, wording{words: head, omitted: remark, fit: abridged})
	}
	return list
}

// linked returns the wordings that have a word of a list between two parts of a name.
func linked(before []word, links list, after []word, f fit) []wording {
	var found []wording
	for _, p := range vocabulary().phrases[links] {
		for _, link := range p.slots[0].words {
			found = append(found, wording{words: slices.Concat(before, []word{wordOf(link.text)}, after), fit: f})
		}
	}
	return found
}

func sameWord(said, name word) bool {
	if said.text == name.text || said.pluralOf(name.text) || name.pluralOf(said.text) {
		return true
	}
	// "module three" is Module 3.
	if said.numeral() == name.numeral() {
		return false
	}
	a, spelled := said.value()
	b, counted := name.value()
	return spelled && counted && a == b
}

// interrupted reports whether punctuation splits what the name keeps together.
func interrupted(said, name []word) bool {
	for i := 1; i < len(said); i++ {
		if said[i].pause && !name[i].pause {
			return true
		}
	}
	return false
}

// closeness grades words that say all of a name.
func closeness(ask string, said []word, raw string, name []word) fit {
	start := said[0].start - name[0].start
	if start < 0 || !strings.HasPrefix(ask[start:], raw) || said[len(said)-1].end-start != name[len(name)-1].end {
		return whole
	}
	before, after := ask[:start], ask[start+len(raw):]
	opening, _ := utf8.DecodeLastRuneInString(before)
	closing, _ := utf8.DecodeRuneInString(after)
	switch {
	case ask == raw, strings.ContainsRune(quotes, opening) && strings.ContainsRune(quotes, closing):
		return verbatim
	case before != "" && strings.TrimLeftFunc(raw, unicode.IsSpace) != raw,
		after != "" && strings.TrimRightFunc(raw, unicode.IsSpace) != raw:
		// The space in "Latte please" does not choose a product named "Latte ".
		return whole
	}
	return exact
}

// outline returns a name as it looks, with Cyrillic and Greek twins of Latin
// letters replaced. It only ever adds a candidate to a tie; it matches nothing.
func outline(name string, words []word) string {
	twins, latin := []rune("авеѕіјкмнорстухԁӏαβεζηικμνορτυχ"), "abesijkmhopctyxdlabezhikmnoptyx"
	if plain := norm.NFKC.String(name); plain != name {
		words = split(plain)
	}
	var texts []string
	for _, w := range words {
		texts = append(texts, w.text)
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r >= ' ' && r <= '~' {
			return r
		}
		if i := slices.Index(twins, r); i >= 0 {
			return rune(latin[i])
		}
		if !unicode.IsGraphic(r) || unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r) {
			return -1
		}
		return r
	}, strings.Join(texts, " ")))
}
