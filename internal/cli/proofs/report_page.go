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
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/home"
)

//go:embed page.html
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
	page, err := template.New("page.html").Funcs(app.PageFuncs()).Funcs(template.FuncMap{"took": took}).ParseFS(files, "page.html")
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
