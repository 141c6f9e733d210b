package words

import (
	"os"
	"regexp"
	"slices"
	"testing"
)

// A misspelt list or a word that split never yields would silently match nothing.
func TestEveryPhraseCanMatch(t *testing.T) {
	lex := vocabulary()
	source, err := os.ReadFile("vocabulary.go")
	if err != nil {
		t.Fatal(err)
	}
	var used []list
	for _, match := range regexp.MustCompile(`list = "(.*?)"`).FindAllSubmatch(source, -1) {
		used = append(used, list(match[1]))
	}
	for name, phrases := range lex.phrases {
		for _, p := range phrases {
			if len(p.slots) == 0 {
				t.Errorf("[%s] has an empty phrase", name)
			}
			for _, s := range p.slots {
				for _, inner := range s.lists {
					used = append(used, list(inner.text))
				}
			}
		}
	}
	for _, name := range used {
		if len(lex.phrases[name]) == 0 {
			t.Errorf("there is no list [%s]", name)
		}
	}
	for known := range lex.known {
		if words := split(known); known != "-" && known != anyName && !slices.EqualFunc(words, []string{known}, func(w word, s string) bool { return w.text == s }) {
			t.Errorf("%q is not one word", known)
		}
	}
}
