package pin

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A word is a run of letters, a numeral or one symbol. Only spaces and
// punctuation fall between words, so nothing with a meaning goes unread.
type word struct {
	text       string // without case, accents or invisible characters
	start, end int    // in the original bytes
	pause      bool   // follows punctuation: "espresso, tonic" is not one name
}

const (
	dashes  = "-‐‑–—−"
	pauses  = ",.;:!?¡¿…)]\n"
	openers = quotes + "(["
	quotes  = "\"'‘’“”«»"
)

var wordPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)(?:[.,]?\d+)+|[dlDL]['’]|[\pL\pM\p{Cf}]+(?:['’][\pL\pM\p{Cf}]+)*|.`)
})

// split cuts a request or a product's name into words.
func split(s string) []word {
	var words []word
	pause := false
	for _, at := range wordPattern().FindAllStringIndex(s, -1) {
		raw, before, after := s[at[0]:at[1]], s[:at[0]], s[at[1]:]
		folded := fold(raw)
		switch {
		case strings.Contains(dashes, raw):
			last, _ := utf8.DecodeLastRuneInString(before)
			hyphen := unicode.In(last, unicode.L, unicode.M, unicode.N)
			if len(words) == 0 { // "- 2 teas"
				after = strings.TrimSpace(after)
			}
			multiplies := len(words) > 0 && words[len(words)-1].text == "x" // "tea x-2"
			if hyphen && !multiplies || strings.IndexAny(strings.TrimLeft(after, ".,"), "0123456789") != 0 {
				pause = pause || !hyphen
				continue
			}
			folded = "-" // a minus sign
		case strings.Contains(pauses, raw):
			pause = true
			continue
		case strings.Contains(openers, raw) || strings.TrimSpace(folded) == "":
			continue
		}
		words = append(words, word{text: folded, start: at[0], end: at[1], pause: pause})
		pause = false
	}
	return words
}

var spellings = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("'", "", "’", "", "ß", "ss", "œ", "oe", "æ", "ae", "ø", "o", "ł", "l", "ı", "i")
})

// fold removes the differences that a reader would not hear.
func fold(raw string) string {
	lower := strings.ToLower(raw)
	if !strings.ContainsFunc(lower, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return lower
	}
	switch lower {
	case "&":
		return "and"
	case "×", "*":
		return "x"
	case "d'", "d’", "l'", "l’":
		return lower[:1] + "e"
	default:
		return spellings().Replace(strings.Map(func(r rune) rune {
			accent := r >= 0x300 && r <= 0x36f && (r < 0x334 || r > 0x338) // those strike out or negate
			// Direction marks stay, and so are refused: they can reorder digits on screen.
			invisible := unicode.In(r, unicode.Cf, unicode.Variation_Selector) && !unicode.Is(unicode.Bidi_Control, r)
			if accent || invisible {
				return -1
			}
			return r
		}, norm.NFD.String(lower)))
	}
}

// in reports whether the word is in a list separated by bars.
func (w word) in(list string) bool {
	for item := range strings.SplitSeq(list, "|") {
		if item == w.text {
			return true
		}
	}
	return false
}

// numeral reports whether the word is written in digits, whole or not.
func (w word) numeral() bool { return strings.ContainsAny(w.text, "0123456789") }

// pluralOf reports whether the word is a regular plural of singular, in any of
// the four languages.
func (w word) pluralOf(singular string) bool {
	if len(singular) < 2 || len(w.text) < len(singular) || w.text[0] != singular[0] {
		return false
	}
	if w.text == singular+"s" {
		return !strings.HasSuffix(singular, "s")
	}
	for _, rule := range [...]struct {
		one, many string
		stem      int // the shortest; "wines" is no plural of "win"
	}{
		{"s", "ses", 2}, {"x", "xes", 2}, {"z", "zes", 2}, {"ch", "ches", 2}, {"sh", "shes", 2}, {"o", "oes", 3},
		{"y", "ies", 2}, {"i", "ies", 4}, {"f", "ves", 3}, {"fe", "ves", 3}, {"au", "aux", 1}, {"al", "aux", 2},
		{"l", "les", 4}, {"n", "nes", 4}, {"r", "res", 4}, {"z", "ces", 2},
		{"ao", "oes", 1}, {"ao", "aes", 1}, {"m", "ns", 3}, {"l", "is", 3},
	} {
		if stem, ok := strings.CutSuffix(singular, rule.one); ok && len(stem) >= rule.stem && w.text == stem+rule.many {
			return true
		}
	}
	return false
}

// plural reports whether the word looks like a plural.
func (w word) plural() bool {
	return strings.HasSuffix(w.text, "s") && !strings.HasSuffix(w.text, "ss")
}

func anyIn(words []word, list string) bool {
	return slices.ContainsFunc(words, func(w word) bool { return w.in(list) })
}

// A cursor is the words that are still to be read.
type cursor []word

// take consumes the longest of the phrases that the next words spell. A phrase
// is a row of slots: "a|b" is either word, and "a?" may be left out. No phrase
// runs across punctuation, so "no, more than 2" is not a cap.
func (c *cursor) take(phrases ...string) bool {
	if len(*c) == 0 {
		return false
	}
	longest := 0
	for _, phrase := range phrases {
		if !strings.Contains(phrase, (*c)[0].text) {
			continue // most phrases end here, unsplit
		}
		n := 0
		for slot := range strings.SplitSeq(phrase, " ") {
			list, optional := strings.CutSuffix(slot, "?")
			if n < len(*c) && (n == 0 || !(*c)[n].pause) && (*c)[n].in(list) {
				n++
			} else if !optional {
				n = 0
				break
			}
		}
		longest = max(longest, n)
	}
	*c = (*c)[longest:]
	return longest > 0
}

// then is take for words that must continue a phrase, with no pause.
func (c *cursor) then(phrases ...string) bool { return c.continues() && c.take(phrases...) }

func (c *cursor) continues() bool { return len(*c) > 0 && !(*c)[0].pause }
