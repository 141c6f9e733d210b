package app

// This file writes the results for a class as CSV, or as a page that needs no
// script and no network. They hold other people's text, which stays text in both.

import (
	"bytes"
	_ "embed" // for the page
	"encoding/csv"
	"errors"
	"html/template"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/receipt"
)

var (
	//go:embed sheet.html
	sheetPage string
	//go:embed page.css
	pageStyle string
)

// PageFuncs returns what every page's template can call. A template escapes
// markup, but lets through characters that hide text or reverse it. So every
// string from outside goes through line or quote.
func PageFuncs() template.FuncMap {
	return template.FuncMap{
		"line":  text.Line,
		"quote": text.Quote,
		"date":  func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") },
		"style": func() template.CSS { return template.CSS(pageStyle) }, //nolint:gosec // our own file
	}
}

// A Sheet is one report on a class. CSV holds only Columns and each entry's Cells.
type Sheet struct {
	Title   string
	Source  receipt.Source
	Tallies []SheetTally
	Notes   []string // what the results do not prove
	Columns []string
	Entries []SheetEntry // the worst first
}

// A SheetTally is one figure at the top of the page.
type SheetTally struct {
	Count          int
	Label, Meaning string
	Tone           Tone
}

// A SheetEntry is one student's result.
type SheetEntry struct {
	Name, Store string
	Verdict     string
	Tone        Tone
	Reasons     []string      // for the verdict, as sentences
	Remarks     []string      // facts that do not change it, but deserve a look
	Details     []SheetDetail // shown when the entry is opened
	Cells       []SheetCell   // one for each column
}

// A SheetDetail is one labelled line, with a link to an explorer if there is one.
type SheetDetail struct{ Label, Text, Link string }

// A SheetCell is any number of lines.
type SheetCell []string

// Tally adds the number of entries that have a verdict, unless none has.
func (s *Sheet) Tally(verdict, meaning string, tone Tone) {
	s.tally(SheetTally{Label: verdict, Meaning: meaning, Tone: tone},
		func(e SheetEntry) bool { return e.Verdict == verdict })
}

// TallyRemarks adds the number of entries that have remarks, unless none has.
func (s *Sheet) TallyRemarks(label, meaning string) {
	s.tally(SheetTally{Label: label, Meaning: meaning, Tone: Warn}, func(e SheetEntry) bool { return len(e.Remarks) > 0 })
}

func (s *Sheet) tally(t SheetTally, counts func(SheetEntry) bool) {
	for _, e := range s.Entries {
		if counts(e) {
			t.Count++
		}
	}
	if t.Count > 0 {
		s.Tallies = append(s.Tallies, t)
	}
}

// Sentence gives a clause its capital and its full stop. One that begins with a
// file's name keeps the name as it is.
func Sentence(clause string) string {
	if word, _, _ := strings.Cut(clause, " "); word != "" && !strings.ContainsAny(word, "./_") {
		first, size := utf8.DecodeRuneInString(clause)
		clause = string(unicode.ToUpper(first)) + clause[size:]
	}
	return clause + "."
}

// A SheetFile is where a table goes. Its ending chooses the format.
type SheetFile string

// Set accepts only the formats' endings, so that a slip of the shell's
// completion cannot replace a receipt or a key.
func (f *SheetFile) Set(name string) error {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".csv", ".html", ".htm":
		*f = SheetFile(name)
		return nil
	default:
		return errors.New("the name must end in .csv or .html")
	}
}

// Write writes or replaces the file.
func (f SheetFile) Write(s Sheet) error {
	encode := s.html
	if strings.EqualFold(filepath.Ext(string(f)), ".csv") {
		encode = s.csv
	}
	var out bytes.Buffer
	if err := encode(&out); err != nil {
		return err
	}
	return disk.Write(string(f), out.Bytes(), 0o644)
}

func (s Sheet) csv(out *bytes.Buffer) error {
	out.WriteString("\ufeff") // without it, Excel garbles every accented name
	records := [][]string{s.Columns}
	for _, row := range s.Entries {
		var record []string
		for _, cell := range row.Cells {
			record = append(record, text.Cell(strings.Join(cell, " | ")))
		}
		records = append(records, record)
	}
	return csv.NewWriter(out).WriteAll(records)
}

// A sheetView is a Sheet as the page lays it out.
type sheetView struct {
	Sheet
	At       time.Time
	Roll     []numberedEntry // everyone, by name
	Sections []sheetSection
}

type sheetSection struct {
	Title   string
	Entries []numberedEntry
}

// A numberedEntry can be linked to, whatever its name.
type numberedEntry struct {
	SheetEntry
	Number int
}

func (s Sheet) view() sheetView {
	v := sheetView{Sheet: s, At: time.Now()}
	doubtful, fine := sheetSection{Title: "Needs attention"}, sheetSection{Title: "All is well"}
	for i, entry := range s.Entries {
		e := numberedEntry{entry, i + 1}
		if e.Tone == Good && len(e.Remarks) > 0 {
			e.Tone = Warn
		}
		if e.Tone == Good {
			fine.Entries = append(fine.Entries, e)
		} else {
			doubtful.Entries = append(doubtful.Entries, e)
		}
		v.Roll = append(v.Roll, e)
	}
	slices.SortStableFunc(v.Roll, func(a, b numberedEntry) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	for _, section := range []sheetSection{doubtful, fine} {
		if len(section.Entries) > 0 {
			v.Sections = append(v.Sections, section)
		}
	}
	return v
}

func (s Sheet) html(out *bytes.Buffer) error {
	page, err := template.New("sheet").Funcs(PageFuncs()).Funcs(template.FuncMap{
		"tone": func(t Tone) string { return map[Tone]string{Good: "good", Warn: "warn", Bad: "bad"}[t] },
		"mark": func(t Tone) string { return map[Tone]string{Good: "✓", Warn: "?", Bad: "✗"}[t] },
	}).Parse(sheetPage)
	if err != nil {
		return err
	}
	return page.Execute(out, s.view())
}
