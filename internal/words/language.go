package words

import (
	"math/bits"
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
	// The name of a product or a person says nothing about the language.
	evidence := make([]languages, len(r.words))
	for i, w := range r.words {
		if !w.in(firstOrAnyName) {
			evidence[i] = w.languages()
		}
	}
	for _, m := range r.mentions {
		clear(evidence[m.from:m.to])
	}
	for i := range r.words {
		w := &r.words[i]
		own := w.languages()
		if bits.OnesCount8(uint8(own)) < 2 {
			continue
		}
		before, after := r.narrow(i, -1, evidence, false), r.narrow(i, +1, evidence, false)
		if before == own && after == own { // its own clause does not say
			before, after = r.narrow(i, -1, evidence, true), r.narrow(i, +1, evidence, true)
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
// share, the nearest first.
func (r *reader) narrow(i, step int, evidence []languages, pastPauses bool) languages {
	left := r.words[i].languages()
	for j := i + step; j >= 0 && j < len(r.words); j += step {
		if r.words[max(j, j-step)].pause && !pastPauses {
			break
		}
		if shared := left & evidence[j]; shared != 0 {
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
