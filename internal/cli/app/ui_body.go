package app

import (
	"bytes"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pinbuy/pinbuy/internal/text"
)

// KeepOutForBody sends every line for people to Err, and returns what writes
// someone else's bytes to Out. A pipe or a file gets them exactly and at once.
// A terminal gets them escaped, since they could otherwise drive it, and a line
// at a time. Close writes the last line.
func (p *Printer) KeepOutForBody() io.WriteCloser {
	_, terminal := widthOf(p.Out)
	body := &bodyWriter{printer: p, out: p.Out, terminal: terminal}
	p.Out = p.Err
	return body
}

type bodyWriter struct {
	printer  *Printer
	out      io.Writer
	terminal bool
	line     []byte // begun, and not yet on the terminal
}

func (w *bodyWriter) Write(body []byte) (int, error) {
	if !w.terminal {
		return w.out.Write(body)
	}
	const longestLine = 1 << 20
	w.line = append(w.line, body...)
	end := bytes.LastIndexByte(w.line, '\n') + 1
	if len(w.line)-end > longestLine {
		end = len(w.line)
	}
	return len(body), w.show(end)
}

func (w *bodyWriter) Close() error { return w.show(len(w.line)) }

// show puts the first n bytes that are waiting on the terminal.
func (w *bodyWriter) show(n int) error {
	if n == 0 {
		return nil
	}
	p := w.printer
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.last = time.Now()
	_, err := io.WriteString(w.out, escaped(string(w.line[:n])))
	w.line = w.line[n:]
	return err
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
