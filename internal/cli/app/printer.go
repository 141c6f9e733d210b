package app

// This file writes the command line's output: results to standard output,
// progress and warnings to standard error, and colour only to a terminal.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"charm.land/lipgloss/v2"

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
	Scroll   bool // a wait gets lines of its own, even on a terminal

	mu      sync.Mutex
	last    time.Time // of the latest line
	rows    int
	waiting string // what is being waited for
	drawn   bool   // the cursor is on the status line
	outlive bool
	lost    bool // a write to Out has failed
}

// OutliveOutput is for a command whose exit code says what became of money.
// From now on a closed pipe or a full disk behind Out costs a warning: it
// neither ends the process nor makes Document fail.
func (p *Printer) OutliveOutput() {
	// Not signal.Ignore, which child processes would inherit.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	p.outlive = true
}

// Linef writes a line of the result.
func (p *Printer) Linef(format string, args ...any) { p.Tonef(Plain, format, args...) }

// Tonef writes a line of the result in a tone.
func (p *Printer) Tonef(tone Tone, format string, args ...any) {
	p.result(line{tone: tone, text: fmt.Sprintf(format, args...)})
}

// Prosef is Tonef for sentences, which a terminal shows broken between words.
func (p *Printer) Prosef(tone Tone, format string, args ...any) {
	p.result(line{tone: tone, text: fmt.Sprintf(format, args...), prose: true})
}

// Stepf writes a line of the result behind a short tag, such as "ok" or "NO".
func (p *Printer) Stepf(tone Tone, tag, format string, args ...any) {
	p.result(line{tone: tone, tag: fmt.Sprintf("%-5s", tag), text: fmt.Sprintf(format, args...), prose: true})
}

// Notef writes progress or a warning, also with JSON.
func (p *Printer) Notef(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.write(p.Err, line{tone: Warn, text: fmt.Sprintf(format, args...), prose: true})
}

// Document writes v as the one JSON document, if JSON was asked for.
func Document[T any](p *Printer, v T) error {
	if !p.JSON {
		return nil
	}
	return p.emit(text.JSON(v))
}

// Record is Document for a command that runs until it is stopped, and so
// writes many objects, each on one line.
func Record[T any](p *Printer, v T) error {
	if !p.JSON {
		return nil
	}
	var compact bytes.Buffer
	data, err := text.JSON(v)
	err = cmp.Or(err, json.Compact(&compact, data))
	return p.emit(append(compact.Bytes(), '\n'), err)
}

func (p *Printer) emit(data []byte, err error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.erase(); err == nil {
		_, err = p.Out.Write(data)
	}
	return p.forgive(err)
}

// Rows counts the rows that the lines so far take on a screen of Columns.
func (p *Printer) Rows() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.rows
}

// A line is a tag in a tone before plain text or, with no tag, text in that tone.
type line struct {
	tone      Tone
	tag, text string
	prose     bool
}

func (p *Printer) result(l line) {
	if !p.JSON {
		p.mu.Lock()
		defer p.mu.Unlock()
		_ = p.forgive(p.write(p.Out, l))
	}
}

// forgive turns the failure to write a result into a warning, after OutliveOutput.
func (p *Printer) forgive(err error) error {
	if err == nil || !p.outlive {
		return err
	}
	if !p.lost {
		p.lost = true
		_ = p.write(p.Err, line{tone: Warn, prose: true, text: fmt.Sprintf(
			"warning: the output is lost (%v); the command goes on, and its exit code still says how it ended", err)})
	}
	return nil
}

func (p *Printer) write(w io.Writer, l line) error {
	p.erase()
	whole := text.Line(l.tag + l.text)
	p.last, p.waiting, p.rows = time.Now(), "", p.rows+Height(whole)
	width, terminal := widthOf(w)
	if !terminal {
		_, err := fmt.Fprintln(w, whole)
		return err
	}
	rows := []string{whole}
	if l.prose {
		rows = wrap(whole, width)
	}
	for i, row := range rows {
		switch rest, tagged := strings.CutPrefix(row, l.tag); {
		case l.tone == Plain:
		case l.tag == "":
			rows[i] = l.tone.style().Render(row)
		case tagged && i == 0:
			rows[i] = l.tone.style().Render(l.tag) + rest
		}
	}
	// lipgloss honours NO_COLOR and what the terminal can show.
	_, err := lipgloss.Fprintln(w, strings.Join(rows, "\n"))
	return err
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
