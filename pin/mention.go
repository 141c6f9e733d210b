package pin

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
	abridged fit = iota // the name without its bracketed remark or its emoji
	whole               // every word, but for case, accents and plurals
	exact               // the same bytes
	verbatim            // the same bytes, in quotes or as the entire request
)

// A mention is a run of the request's words that names a product.
type mention struct {
	product    Product
	from, to   int // the words, as slice bounds
	fit        fit
	name       []word // all of the product's name
	omitted    []word // what an abridged mention leaves out
	pluralised bool   // the request has a plural where the name has none
	// The reverse: "one egg" is not one of "Eggs (12)".
	singularised bool
}

// contains reports whether m takes in all of other's words and more.
func (m mention) contains(other mention) bool {
	return m.from <= other.from && other.to <= m.to && m.to-m.from > other.to-other.from
}

// mentions finds every place where the request names a product.
func mentions(ask string, words []word, products []Product) []mention {
	var found []mention
	for _, product := range products {
		name := split(product.Name)
		for _, f := range wordings(product.Name, name) {
			for from := 0; len(f.words) > 0 && from+len(f.words) <= len(words); from++ {
				said := words[from : from+len(f.words)]
				if !slices.EqualFunc(said, f.words, sameWord) || interrupted(said, f.words) {
					continue
				}
				m := mention{product: product, from: from, to: from + len(said), fit: f.fit, name: name, omitted: f.omitted}
				for i, w := range said {
					m.pluralised = m.pluralised || w.pluralOf(f.words[i].text)
					m.singularised = m.singularised || f.words[i].pluralOf(w.text)
				}
				if f.fit == whole {
					m.fit = closeness(ask, said, product.Name, name)
				}
				found = append(found, m)
			}
		}
	}
	return found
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
	if cut <= 0 {
		return list
	}
	head, remark := plain[:cut], plain[cut:]
	remark[0].pause = true // "espresso, double"
	list = append(list, wording{words: plain, fit: list[len(list)-1].fit})
	list = append(list, wording{words: slices.Concat(remark, head), fit: whole})
	if len(remark) == 1 && isContainer(remark[0]) {
		for link := range strings.SplitSeq(of, "|") {
			list = append(list, wording{words: slices.Concat(remark, []word{{text: link}}, head), fit: whole})
		}
	}
	if bracket >= 0 && remark[0].start > bracket && strings.IndexAny(raw, ")]") >= remark[len(remark)-1].end {
		list = append(list, wording{words: head, omitted: remark, fit: abridged})
	}
	return list
}

func sameWord(said, name word) bool {
	if said.text == name.text || said.pluralOf(name.text) || name.pluralOf(said.text) {
		return true
	}
	// "module three" is Module 3.
	a, spelled := said.value()
	b, counted := name.value()
	return spelled && counted && a == b && said.numeral() != name.numeral()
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
func outline(name string) string {
	twins, latin := []rune("авеѕіјкмнорстухԁӏαβεζηικμνορτυχ"), "abesijkmhopctyxdlabezhikmnoptyx"
	var texts []string
	for _, w := range split(norm.NFKC.String(name)) {
		texts = append(texts, w.text)
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if i := slices.Index(twins, r); i >= 0 {
			return rune(latin[i])
		}
		if !unicode.IsGraphic(r) || unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r) {
			return -1
		}
		return r
	}, strings.Join(texts, " ")))
}
