package words

import (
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
	text       string    // without case, accents or invisible characters
	start, end int       // in the original bytes
	pause      bool      // follows punctuation: "espresso, tonic" is not one name
	maybeName  bool      // of a person; see markNames
	term       *term     // nil if no list has the word
	ruledOut   languages // by the words around it; see markLanguages
}

// wordOf returns a word that stands in no text.
func wordOf(folded string) word { return word{text: folded, term: vocabulary().known[folded]} }

const (
	dashes  = "-‐‑–—−"
	pauses  = ",.;:!?¡¿…)]\n"
	openers = quotes + "(["
	quotes  = "\"'‘’“”«»"
)

// nextToken returns the length of the numeral ("2,5"), the elided article
// ("d'"), the run of letters ("it's") or the one other character that begins s.
func nextToken(s string) int {
	isLetter := func(r rune) bool {
		return unicode.IsLetter(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.M, unicode.Cf)
	}
	first, size := utf8.DecodeRuneInString(s)
	second, secondSize := utf8.DecodeRuneInString(s[size:])
	belongs, inner := isLetter, "'’"
	switch {
	case isDigit(first), (first == '.' || first == ',') && isDigit(second):
		belongs, inner = isDigit, ".,"
	case !isLetter(first):
		return size
	case strings.ContainsRune("dlDL", first) && strings.ContainsRune(inner, second):
		return size + secondSize
	}
	for i, r := range s {
		if belongs(r) {
			continue
		}
		if !strings.ContainsRune(inner, r) {
			return i
		}
		if next, _ := utf8.DecodeRuneInString(s[i+utf8.RuneLen(r):]); !belongs(next) {
			return i
		}
	}
	return len(s)
}

// split cuts a request or a product's name into words.
func split(s string) []word {
	words := make([]word, 0, len(s)/4+1)
	pause := false
	for start, end := 0, 0; end < len(s); start = end {
		end += nextToken(s[start:])
		raw, before, after := s[start:end], s[:start], s[end:]
		if raw == " " {
			continue
		}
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
		known := vocabulary().known[folded]
		if known != nil && known.languages != 0 && !known.stressed && isStressed(raw) {
			known = nil
		}
		words = append(words, word{text: folded, start: start, end: end, pause: pause, term: known})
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
	if !strings.ContainsFunc(lower, func(r rune) bool { return (r < 'a' || r > 'z') && !isDigit(r) }) {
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
			invisible := r >= utf8.RuneSelf && unicode.In(r, unicode.Cf, unicode.Variation_Selector) &&
				!unicode.Is(unicode.Bidi_Control, r)
			if accent || invisible {
				return -1
			}
			return r
		}, norm.NFD.String(lower)))
	}
}

// numeral reports whether the word is written in digits, whole or not.
func (w word) numeral() bool { return w.text != "" && isDigit(rune(w.text[len(w.text)-1])) }

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

func isDigits(s string) bool { return s != "" && strings.TrimFunc(s, isDigit) == "" }

var pluralRules = []struct {
	one, many string
	stem      int // the shortest; "wines" is no plural of "win"
}{
	{"s", "ses", 2}, {"x", "xes", 2}, {"z", "zes", 2}, {"ch", "ches", 2}, {"sh", "shes", 2}, {"o", "oes", 3},
	{"y", "ies", 2}, {"i", "ies", 4}, {"f", "ves", 3}, {"fe", "ves", 3}, {"au", "aux", 1}, {"al", "aux", 2},
	{"l", "les", 4}, {"n", "nes", 4}, {"r", "res", 4}, {"z", "ces", 2},
	{"ao", "oes", 1}, {"ao", "aes", 1}, {"m", "ns", 3}, {"l", "is", 3},
}

// pluralOf reports whether the word is a regular plural of singular, in any of
// the four languages.
func (w word) pluralOf(singular string) bool {
	if len(singular) < 2 || len(w.text) < len(singular) || w.text[0] != singular[0] {
		return false
	}
	if w.text == singular+"s" {
		return !strings.HasSuffix(singular, "s")
	}
	for _, rule := range pluralRules {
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

// markNames notes the words that may be someone's name: capitalised in the
// middle of a sentence, and known to neither the lists nor the menu. A plural is
// left out, since "for Vegans" names a diet.
func (r *reader) markNames() {
	capitalised := func(w word) bool {
		first, _ := utf8.DecodeRuneInString(r.ask[w.start:])
		return unicode.IsUpper(first) && unicode.Is(unicode.Latin, first)
	}
	for i := 1; i < len(r.words); i++ {
		w, before := &r.words[i], r.words[i-1]
		w.maybeName = capitalised(*w) && (!capitalised(before) || before.maybeName || before.in(firstOrAnyName)) &&
			r.ask[w.start:w.end] != strings.ToUpper(r.ask[w.start:w.end]) &&
			w.term == nil && !w.plural() && !isQuantity(*w) &&
			!slices.ContainsFunc(r.entries, func(e entry) bool { return e.has(*w) })
		if w.maybeName {
			w.term = vocabulary().known[anyName]
		}
	}
}
