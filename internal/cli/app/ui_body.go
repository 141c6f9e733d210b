package app

import (
	"io"
	"strings"
	"unicode/utf8"

	"github.com/pinbuy/pinbuy/internal/text"
)

// KeepOutForBody sends every line for people to Err, and returns the function
// that writes someone else's bytes to Out. A pipe or a file gets them exactly.
// A terminal gets them escaped, since they could otherwise drive it.
func (p *Printer) KeepOutForBody() func(body []byte) error {
	out := p.Out
	p.Out = p.Err
	return func(body []byte) error {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.erase()
		if _, terminal := widthOf(out); !terminal {
			_, err := out.Write(body)
			return err
		}
		_, err := io.WriteString(out, escaped(string(body)))
		return err
	}
}

// escaped keeps tabs and line ends, and ends the last line.
func escaped(body string) string {
	var b strings.Builder
	for line := range strings.Lines(body) {
		for line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"); line != ""; {
			r, size := utf8.DecodeRuneInString(line)
			if r == '\t' {
				b.WriteRune(r)
			} else {
				b.WriteString(text.Line(line[:size]))
			}
			line = line[size:]
		}
		b.WriteByte('\n')
	}
	return b.String()
}

// IsTerminal reports whether results go straight to a terminal.
func (p *Printer) IsTerminal() bool {
	_, terminal := widthOf(p.Out)
	return terminal
}
