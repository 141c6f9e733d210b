package words

import (
	"slices"
	"strings"
)

// languages is a set of languages.
type languages uint8

const (
	english languages = 1 << iota
	french
	spanish
	portuguese
)

// fileLanguages gives the language of each file of lists. The other files have
// none, and their phrases may stand in any.
var fileLanguages = map[string]languages{"en.txt": english, "fr.txt": french, "es.txt": spanish, "pt.txt": portuguese}

// markLanguages decides in which language each word is read, where several
// have it. "Dos" is two in "quiero dos cookies" and "of the" in "quero um dos
// cookies"; "pour" is no verb in "merci pour l'espresso". A word that only one
// language has may stand anywhere, since people do say "two teas, por favor".
func (r *reader) markLanguages() {
	for i := range r.words {
		w := &r.words[i]
		own := w.languages()
		before, after := r.narrow(i, -1, false), r.narrow(i, +1, false)
		if before == own && after == own { // its own clause does not say
			before, after = r.narrow(i, -1, true), r.narrow(i, +1, true)
		}
		allowed := before & after
		if allowed == 0 && !isQuantity(*w) {
			// The language changes here, as in "two lattes pour la table 5". A count is never guessed.
			allowed = before | after
		}
		w.ruledOut = own &^ allowed
	}
}

// narrow returns those of a word's languages that the words on one side of it
// share, the nearest first. The name of a product or a person says
// nothing about the language.
func (r *reader) narrow(i, step int, pastPauses bool) languages {
	left := r.words[i].languages()
	for j := i + step; j >= 0 && j < len(r.words); j += step {
		if r.words[max(j, j-step)].pause && !pastPauses {
			break
		}
		shared := left & r.words[j].languages()
		inName := slices.ContainsFunc(r.mentions, func(m *mention) bool { return m.from <= j && j < m.to })
		if shared != 0 && !inName && !r.words[j].in(firstOrAnyName) {
			left = shared
		}
	}
	return left
}

// languages returns those that have the word, in any meaning.
func (w word) languages() languages {
	if w.term == nil {
		return 0
	}
	return w.term.languages
}

// isStressed reports whether a word ends in the accent of a past tense. A missing
// accent is forgiven, but "compré" (I bought) is not "compre" (buy).
func isStressed(spelling string) bool {
	for _, ending := range [...]string{"é", "É", "ó", "Ó", "e\u0301", "E\u0301", "o\u0301", "O\u0301"} {
		if strings.HasSuffix(spelling, ending) {
			return true
		}
	}
	return false
}
