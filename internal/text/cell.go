package text

import "strings"

// Cell returns s as one CSV cell that a spreadsheet shows as text. Quoting does
// not do that: a cell that starts with = + - or @ is run as a formula even in
// quotes, so it gets an apostrophe first. So does such a start after a semicolon,
// where a spreadsheet in a locale with a decimal comma begins a new cell.
// Write numbers without it, and the cells with encoding/csv.
func Cell(s string) string {
	parts := strings.Split(Line(s), ";")
	for i, part := range parts {
		if strings.IndexAny(strings.TrimLeft(part, ` "`), "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
