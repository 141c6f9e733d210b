package text_test

import (
	"testing"

	"github.com/pinbuy/pinbuy/internal/text"
)

func TestCellStaysText(t *testing.T) {
	for in, want := range map[string]string{
		"":              "",
		"dev3-ana":      "dev3-ana",
		"a; b":          "a; b",
		"=1+1":          "'=1+1",
		"+1":            "'+1",
		"-1":            "'-1",
		"@SUM(A1)":      "'@SUM(A1)",
		"＝1":            "'＝1",
		"  =1":          "'  =1",
		`"=1`:           `'"=1`,
		"tea;=1;@x":     "tea;'=1;'@x",
		"\t=1":          `\t=1`,
		"tea\r\n=1":     `tea\r\n=1`,
		"\u200b=1":      `\u200b=1`,
		"\x1b[2Jcoffee": `\x1b[2Jcoffee`,
	} {
		if got := text.Cell(in); got != want {
			t.Errorf("Cell(%q) = %q, want %q", in, got, want)
		}
	}
}
