package words

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
)

// This file finds what a refused request may have meant. It only ever offers.

const maxSuggestions = 3

// A typo is a run of words that is nearly a product's name.
type typo struct {
	*entry
	from, to int
	edits    int
	letters  int // in the name
}

// notSold refuses on product. The candidates are the products that the stray
// words nearly spell, or else share most words with: the whole menu if none does.
func (r *reader) notSold(strays []word, cause string) *Refusal {
	const advice = "name one as the menu does"
	typos := r.typos(strays)
	var candidates []*entry
	for _, t := range typos {
		if !slices.Contains(candidates, t.entry) {
			candidates = append(candidates, t.entry)
		}
	}
	if len(candidates) == 0 {
		candidates = r.sharingWords(strays)
	}
	if len(candidates) == 0 {
		return &Refusal{Problem: BadProduct, Cause: cause, Advice: advice, Candidates: r.names}
	}
	refusal := r.among(candidates, cause, advice)
	refusal.Suggestions = nil
	for _, e := range candidates[:min(len(candidates), maxSuggestions)] {
		refusal.Suggestions = append(refusal.Suggestions, e.name)
	}
	refusal.Mended = r.mended(typos)
	return refusal
}

// Suggest returns up to three names on the menu that are near one that is not.
func (m Menu) Suggest(name string) []string {
	r := &reader{Menu: m}
	r.ask = name[:min(len(name), MaxLength)]
	r.words = split(r.ask)
	return r.notSold(r.words, "").Suggestions
}

// sharingWords returns the products with most words among the stray ones and
// the names that those touch.
func (r *reader) sharingWords(strays []word) []*entry {
	said := entry{words: slices.Clone(strays)}
	stray := func(i int) bool { return slices.Contains(strays, r.words[i]) }
	for _, m := range r.mentions {
		if m.from > 0 && !r.words[m.from].pause && stray(m.from-1) || cursor(r.words[m.to:]).continues() && stray(m.to) {
			said.words = append(said.words, r.words[m.from:m.to]...)
		}
	}
	var best []*entry
	most := 1
	for i := range r.entries {
		shared := 0
		for _, w := range r.entries[i].words {
			if said.has(w) && !isQuantity(w) && !w.in(of) && !w.in(and) && !w.in(the) {
				shared++
			}
		}
		if shared > most {
			best, most = nil, shared
		}
		if shared == most {
			best = append(best, &r.entries[i])
		}
	}
	return best
}

// typos returns the runs that hold a stray word and nearly spell a name, the
// nearest first. Spaces do not count, so "flatwhite" is near "Flat White".
func (r *reader) typos(strays []word) []typo {
	var letters []rune
	offsets := make([]int, len(r.words)+1) // of each word, in letters
	unread := make([]int, len(r.words)+1)  // how many stray words come before each
	for i, w := range r.words {
		letters = append(letters, []rune(w.text)...)
		offsets[i+1], unread[i+1] = len(letters), unread[i]
		if slices.ContainsFunc(strays, func(s word) bool { return s.start == w.start }) {
			unread[i+1]++
		}
	}
	var found []typo
	for i := range r.entries {
		for _, f := range r.entries[i].wordings {
			var name []rune
			for _, w := range f.words {
				name = append(name, []rune(w.text)...)
			}
			allowed, inName := min(3, (len(name)+1)/4), letterSet(name)
			singular := len(name) > 0 && name[len(name)-1] != 's'
			for from := range r.words {
				for to := from + 1; to <= min(len(r.words), from+len(f.words)+1); to++ {
					said := letters[offsets[from]:offsets[to]]
					if r.words[to-1].plural() && singular {
						said = said[:len(said)-1]
					}
					if unread[to] == unread[from] || max(len(said)-len(name), len(name)-len(said)) > allowed {
						continue
					}
					if inSaid := letterSet(said); max(bits.OnesCount64(inSaid&^inName),
						bits.OnesCount64(inName&^inSaid)) > allowed {
						continue
					}
					if edits := distance(said, name); edits <= allowed {
						found = append(found, typo{&r.entries[i], from, to, edits, len(name)})
					}
				}
			}
		}
	}
	slices.SortStableFunc(found, func(a, b typo) int { return cmp.Or(a.edits-b.edits, b.letters-a.letters) })
	return found
}

// letterSet is a quick first comparison: one edit adds at most one member, and drops at most one.
func letterSet(letters []rune) (set uint64) {
	for _, r := range letters {
		set |= 1 << (r % 64)
	}
	return set
}

// distance counts the letters to add, drop, change or swap to turn a into b.
func distance(a, b []rune) int {
	width := len(b) + 1
	d := make([]int, (len(a)+1)*width)
	for i := range len(a) + 1 {
		for j := range width {
			at := i*width + j
			switch {
			case i == 0 || j == 0:
				d[at] = i + j
			case a[i-1] == b[j-1]:
				d[at] = d[at-width-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[at] = 1 + min(d[at-width], d[at-1], d[at-2*width-2])
			default:
				d[at] = 1 + min(d[at-width], d[at-1], d[at-width-1])
			}
		}
	}
	return d[len(d)-1]
}

// mended returns the request with the nearest name in place of each typo, or ""
// if it has none.
func (r *reader) mended(typos []typo) string {
	if len(typos) == 0 {
		return ""
	}
	var chosen []typo
	for _, t := range typos {
		if !slices.ContainsFunc(chosen, func(c typo) bool { return c.from < t.to && t.from < c.to }) {
			chosen = append(chosen, t)
		}
	}
	slices.SortFunc(chosen, func(a, b typo) int { return a.from - b.from })
	var ask strings.Builder
	done := 0
	for _, t := range chosen {
		ask.WriteString(r.ask[done:r.words[t.from].start] + t.name)
		done = r.words[t.to-1].end
	}
	ask.WriteString(r.ask[done:])
	return ask.String()
}
