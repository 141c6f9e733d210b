package app

import (
	"strings"
	"testing"
)

func TestShortenKeepsWholeWords(t *testing.T) {
	const address = "7fP4tXnQhbX64Zaz3CgdsJsC3ZrM4qZcpNAADwYG11Na"
	short := new(App).Shorten(strings.Repeat(address+" ", 19)+address, 5)
	head, tail, cut := strings.Cut(short, " … (--full has the rest) … ")
	if !cut {
		t.Fatalf("nothing was left out of %q", short)
	}
	for word := range strings.FieldsSeq(head + " " + tail) {
		if word != address {
			t.Errorf("%q is part of an address", word)
		}
	}
}
