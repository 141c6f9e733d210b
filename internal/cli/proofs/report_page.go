package proofs

// This file writes purchases and scores as one HTML page that needs no
// script and no network.

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/text"
)

//go:embed page.html page.css
var files embed.FS

// A reportPage is what a report shows.
type reportPage struct {
	At        time.Time       // when it is written; scores are dated against it
	Purchases []buyer.Outcome // newest first
	More      bool            // the journal also has older ones
	Scores    []home.Score
}

// HTML returns the page.
func (p reportPage) HTML() ([]byte, error) {
	// The template escapes markup, but lets through characters that hide text or
	// reverse it. So every string from a record goes through line or quote.
	page, err := template.New("page.html").Funcs(template.FuncMap{
		"line":  text.Line,
		"quote": text.Quote,
		"date":  func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") },
		"took":  took,
	}).ParseFS(files, "page.html", "page.css")
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, viewOf(p))
	return out.Bytes(), err
}

func took(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return "<1 ms"
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	default:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
}
