package app

// This file writes a table of results as CSV or as a page that needs no
// script and no network. Its cells are other people's text, and stay text in both.

import (
	"bytes"
	_ "embed" // for the page
	"encoding/csv"
	"errors"
	"html/template"
	"path/filepath"
	"strings"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/text"
)

//go:embed sheet.html
var page string

// A CellTone is the colour of a row on the page.
type CellTone string

// The tones.
const (
	CellGood CellTone = "good"
	CellWarn CellTone = "warn"
	CellBad  CellTone = "bad"
)

// A Sheet is one report. CSV holds its columns and rows alone.
type Sheet struct {
	Title   string
	Notes   []string
	Columns []string
	Rows    []SheetRow
}

// A SheetRow has one cell for each column.
type SheetRow struct {
	Tone  CellTone
	Cells []SheetCell
}

// A SheetCell is any number of lines.
type SheetCell []string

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
func (f SheetFile) Write(t Sheet) error {
	encode := t.html
	if strings.EqualFold(filepath.Ext(string(f)), ".csv") {
		encode = t.csv
	}
	var out bytes.Buffer
	if err := encode(&out); err != nil {
		return err
	}
	return disk.Write(string(f), out.Bytes(), 0o644)
}

func (t Sheet) csv(out *bytes.Buffer) error {
	out.WriteString("\ufeff") // without it, Excel garbles every accented name
	records := [][]string{t.Columns}
	for _, row := range t.Rows {
		var record []string
		for _, cell := range row.Cells {
			record = append(record, text.Cell(strings.Join(cell, " | ")))
		}
		records = append(records, record)
	}
	return csv.NewWriter(out).WriteAll(records)
}

func (t Sheet) html(out *bytes.Buffer) error {
	// The template escapes markup, and line the characters that hide or reverse text.
	parsed, err := template.New("sheet").Funcs(template.FuncMap{"line": text.Line}).Parse(page)
	if err != nil {
		return err
	}
	return parsed.Execute(out, t)
}
