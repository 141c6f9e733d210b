package app

import (
	"strings"
	"testing"
)

func TestWrapKeepsWhatIsCopiedWhole(t *testing.T) {
	link := "https://" + strings.Repeat("x", 40)
	for line, want := range map[string]string{
		"short enough": "short enough",
		"Refused on mint: asked AAAAAAAA, found BBBBBBBB":   "Refused on mint:|  asked AAAAAAAA,|  found BBBBBBBB",
		"then run the next `buyer resume --devnet`.":        "then run the next|  `buyer resume --devnet`.",
		`ok   pin  one of the "VIP ticket" (1.5 tokens) ok`: `ok   pin  one of the|          "VIP ticket"|          (1.5 tokens) ok`,
		"see " + link: "see " + link,
		"茶茶茶茶茶茶茶茶 茶茶茶茶茶茶茶茶": "茶茶茶茶茶茶茶茶|  茶茶茶茶茶茶茶茶",
	} {
		if got := strings.Join(wrap(line, 30), "|"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
