package app

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"charm.land/lipgloss/v2"

	"github.com/pinbuy/pinbuy/internal/text"
)

// Waitf says what is being waited for. On a terminal that is one status line,
// which the next line erases, so a long wait pushes nothing off the screen.
func (p *Printer) Waitf(format string, args ...any) {
	if !p.Statusf(format, args...) {
		p.Notef(format, args...)
	}
}

// Statusf is Waitf for what changes too often for a log. It reports whether
// there is a terminal to show it.
func (p *Printer) Statusf(format string, args ...any) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting = text.Line(fmt.Sprintf(format, args...))
	return p.draw(p.waiting)
}

// EndWait erases the status line, before a prompt or the end of the process.
func (p *Printer) EndWait() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
}

func (p *Printer) draw(status string) bool {
	width, terminal := widthOf(p.Err)
	if !terminal || p.Scroll || os.Getenv("TERM") == "dumb" {
		return false
	}
	p.erase()
	_, _ = lipgloss.Fprint(p.Err, Warn.style().MaxWidth(width-1).Render(status))
	p.drawn = true
	return true
}

func (p *Printer) erase() {
	if p.drawn {
		width, _ := widthOf(p.Err)
		fmt.Fprint(p.Err, "\r"+strings.Repeat(" ", max(width-1, 0))+"\r")
		p.drawn = false
	}
}

// Heartbeat says that the command is alive whenever it has been silent for a
// while, until the returned function is called. In a log, the lines come at growing intervals.
func (p *Printer) Heartbeat() (stop func()) {
	const longestPause = 30 * time.Second
	start, done, stopped := time.Now(), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for tick, pause := time.Tick(time.Second), 3*time.Second; ; {
			select {
			case <-done:
				return
			case <-tick:
			}
			p.mu.Lock()
			waited, silence := time.Since(start).Round(time.Second), min(time.Since(p.last), time.Since(start))
			shown := silence >= time.Second && p.draw(fmt.Sprintf("%s  %s", waited, cmp.Or(p.waiting, "still waiting; Ctrl-C is safe")))
			p.mu.Unlock()
			if !shown && silence >= pause {
				p.Notef("still waiting, after %s; Ctrl-C is safe", waited)
				pause = min(3*pause, longestPause)
			}
		}
	}()
	return func() {
		close(done)
		<-stopped
		p.EndWait()
	}
}
