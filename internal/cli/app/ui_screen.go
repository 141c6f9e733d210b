package app

import (
	"cmp"
	"io"
	"os"
	"regexp"
	"strings"

	"charm.land/lipgloss/v2"
	"golang.org/x/term"
)

// The screen that short output is made for: 80×24, less the command and the next prompt.
const (
	Columns    = 80
	ScreenRows = 22
)

// widthOf returns a terminal's columns, and false for a file or a pipe.
func widthOf(w io.Writer) (int, bool) {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0, false
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return cmp.Or(max(width, 0), Columns), true
}

var (
	// A command in backticks is one word, so that it can be pasted. So is a
	// name in quotes, and a value with its label.
	word = regexp.MustCompile(" *(?:(?:asked|found|mint|id) )?(?:`[^`]*`|\"[^\"]{0,40}\"|\\([\\d.]+ tokens?\\)|[^ ])+")
	// The rows after the first hang under the line's last column.
	columns = regexp.MustCompile(`^.{0,22}  +`)
)

// wrap breaks a line between words. A word wider than the screen is left to
// the terminal, which keeps a link whole for a click or a copy.
func wrap(s string, width int) []string {
	if lipgloss.Width(s) <= width {
		return []string{s}
	}
	indent := strings.Repeat(" ", min(max(lipgloss.Width(columns.FindString(s)), 2), width/3))
	rows := []string{""}
	for _, w := range word.FindAllString(s, -1) {
		row, next := &rows[len(rows)-1], indent+strings.TrimLeft(w, " ")
		if used := lipgloss.Width(*row) % width; *row == "" || lipgloss.Width(next) > width || used > 0 && used+lipgloss.Width(w) <= width {
			*row += w
		} else {
			rows = append(rows, next)
		}
	}
	return rows
}

// Height returns the rows that lines of prose take on a screen of Columns.
func Height(lines ...string) (n int) {
	for _, s := range lines {
		for _, row := range wrap(s, Columns) {
			n += max(1, (lipgloss.Width(row)+Columns-1)/Columns)
		}
	}
	return n
}
