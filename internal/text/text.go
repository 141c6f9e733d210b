// Package text keeps outside text harmless on its way to a terminal, a log or
// a file, and reads files as people save them.
package text

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxQuoted = 200  // runes
	maxLine   = 2000 // runes; room for the longest reason Gecko gives
)

// Quote returns s shortened and in double quotes, with everything that could
// move the cursor or hide from the reader escaped.
func Quote(s string) string {
	return Line(strconv.Quote(Cut(s, maxQuoted)))
}

// Line returns s shortened and on one line, escaped as by Quote but without
// the quotes. Applying it twice changes nothing more.
func Line(s string) string {
	var b strings.Builder
	for len(s) > 0 && b.Len() <= maxLine*utf8.UTFMax {
		r, size := utf8.DecodeRuneInString(s)
		if hidden(r) || r == utf8.RuneError {
			quoted := strconv.QuoteToASCII(s[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteRune(r)
		}
		s = s[size:]
	}
	return Cut(b.String(), maxLine)
}

// Cut returns the first n runes of s, and an ellipsis if there were more.
func Cut(s string, n int) string {
	for i := range s {
		if n == 0 {
			return s[:i] + "…"
		}
		n--
	}
	return s
}

// hidden reports whether r controls a terminal or draws nothing. Go calls the
// Hangul fillers, variation selectors and the blank Braille cell printable.
func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return !unicode.IsPrint(r) || r == '\u2800' ||
		unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// JSON encodes v indented by two spaces, with a final newline. Hidden
// characters become \u escapes, so the document is safe to print.
func JSON[T any](v T) ([]byte, error) {
	var plain, safe bytes.Buffer
	enc := json.NewEncoder(&plain)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	for _, r := range plain.String() {
		if r == '\n' || !hidden(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	return safe.Bytes(), nil
}

// Decode returns a saved file as UTF-8, honouring a byte order mark.
func Decode(saved []byte) ([]byte, error) {
	decoded, _, err := transform.Bytes(xunicode.BOMOverride(transform.Nop), saved)
	return decoded, err
}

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

// Origin returns the one spelling of a URL's scheme, host and port: in lower
// case, and without a default port.
func Origin(u *url.URL) string {
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}
