// Package ui writes the command line's output: results to standard output,
// progress and warnings to standard error, and colour only to a terminal.
package ui

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"charm.land/lipgloss/v2"
	"golang.org/x/term"

	"github.com/pinbuy/pinbuy/internal/text"
)

// A Tone says how a line should strike the reader.
type Tone uint8

// The tones.
const (
	Plain Tone = iota
	Good
	Bad
	Warn
	Faint
)

// A Printer writes lines. Each passes through text.Line, so outside text
// cannot move the cursor. It is safe for concurrent use.
type Printer struct {
	Out, Err io.Writer
	JSON     bool // Out is kept for one JSON document, and lines for people are dropped

	mu   sync.Mutex
	last time.Time // of the latest line
}

// Heartbeat says that the command is alive whenever it has been silent for a
// while, until the returned function is called.
func (p *Printer) Heartbeat() (stop func()) {
	const quiet = 3 * time.Second
	start, done := time.Now(), make(chan struct{})
	go func() {
		for tick := time.Tick(quiet); ; {
			select {
			case <-done:
				return
			case <-tick:
			}
			p.mu.Lock()
			silent := time.Since(p.last) > quiet/2
			p.mu.Unlock()
			if silent {
				p.Notef("still waiting, after %s; Ctrl-C is safe", time.Since(start).Round(time.Second))
			}
		}
	}()
	return func() { close(done) }
}

// Linef writes a line of the result.
func (p *Printer) Linef(format string, args ...any) { p.Tonef(Plain, format, args...) }

// Tonef writes a line of the result in a tone.
func (p *Printer) Tonef(tone Tone, format string, args ...any) {
	if !p.JSON {
		p.write(p.Out, tone, fmt.Sprintf(format, args...), "")
	}
}

// Stepf writes a line of the result behind a short tag, such as "ok" or "NO".
func (p *Printer) Stepf(tone Tone, tag, format string, args ...any) {
	if !p.JSON {
		p.write(p.Out, tone, fmt.Sprintf("%-5s", tag), fmt.Sprintf(format, args...))
	}
}

// Notef writes progress or a warning, also with JSON.
func (p *Printer) Notef(format string, args ...any) {
	p.write(p.Err, Warn, fmt.Sprintf(format, args...), "")
}

// Document writes v as the one JSON document, if JSON was asked for.
func Document[T any](p *Printer, v T) error {
	if !p.JSON {
		return nil
	}
	data, err := text.JSON(v)
	if err == nil {
		_, err = p.Out.Write(data)
	}
	return err
}

func (p *Printer) write(w io.Writer, tone Tone, toned, rest string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	toned, rest, p.last = text.Line(toned), text.Line(rest), time.Now()
	if file, ok := w.(*os.File); ok && tone != Plain && term.IsTerminal(int(file.Fd())) {
		// lipgloss honours NO_COLOR and what the terminal can show.
		_, _ = lipgloss.Fprintln(w, tone.style().Render(toned)+rest)
		return
	}
	fmt.Fprintln(w, toned+rest)
}

func (t Tone) style() lipgloss.Style {
	style := lipgloss.NewStyle()
	switch t {
	case Good:
		return style.Foreground(lipgloss.Green)
	case Bad:
		return style.Foreground(lipgloss.Red).Bold(true)
	case Warn:
		return style.Foreground(lipgloss.Yellow)
	default:
		return style.Faint(true)
	}
}
