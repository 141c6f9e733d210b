package doctor

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/program"
)

const maxListBytes = 1 << 20

// ReadStoreList reads stores' names from a file as it is typed, or saved from a
// spreadsheet. Of several columns it takes the one headed "store", or else those
// that hold names. blank counts the rows that have something, but no store.
func ReadStoreList(path string) (names []string, blank int, err error) {
	data, err := disk.ReadText(path, maxListBytes)
	if err != nil {
		return nil, 0, err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, 0, fmt.Errorf("%s is not text; save the sheet as CSV", path)
	}
	rows, columns, err := pick(table(data))
	for _, row := range rows {
		before := len(names)
		for _, column := range columns {
			if column < len(row) && row[column] != "" {
				names = append(names, row[column])
			}
		}
		if len(names) == before {
			blank++
		}
	}
	if err == nil && len(names) == 0 {
		err = errors.New("it names no store; write one name a line")
	}
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", path, err)
	}
	return names, blank, nil
}

// table returns the rows that hold anything, split by whichever separator gives
// the most of them several cells.
func table(data []byte) (best [][]string) {
	data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	most := -1
	for _, separator := range "\t;,|" {
		reader := csv.NewReader(bytes.NewReader(data))
		reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
		rows, _ := reader.ReadAll() // with these settings any text is CSV
		if split := count(rows, func(row []string) bool { return len(row) > 1 }); split > most {
			best, most = rows, split
		}
	}
	for _, row := range best {
		for i, cell := range row {
			row[i] = tidy(cell)
		}
	}
	return slices.DeleteFunc(best, func(row []string) bool {
		all := strings.Join(row, "")
		return all == "" || strings.HasPrefix(row[0], "# ") || strings.HasPrefix(all, "#") && filled(row) == 1 || all == "sep="
	})
}

var decoration = regexp.MustCompile(`^([-*•]|\d+[.)])\s+|\s+#\s.*$`) // a bullet, a number or a comment

func tidy(cell string) string {
	blank := func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune("\"'`", r)
	}
	return strings.TrimFunc(decoration.ReplaceAllString(strings.TrimFunc(cell, blank), ""), blank)
}

func filled(row []string) int { return count(row, func(cell string) bool { return cell != "" }) }

func count[T any](all []T, counts func(T) bool) (n int) {
	for _, v := range all {
		if counts(v) {
			n++
		}
	}
	return n
}

// The headings of the stores' column, the surest first.
var headings = []*regexp.Regexp{
	regexp.MustCompile(`(?i)^(stores?|shops?)([ _-]?names?)?:?$`),
	regexp.MustCompile(`(?i)(^|\s)store('s|’s)?[ _]name|name of (the |your )?store`),
}

// pick returns the rows below the heading, and the columns that hold stores.
func pick(rows [][]string) (_ [][]string, columns []int, _ error) {
	const titleRows = 10
	for _, heading := range headings {
		found := -1
		for i, row := range rows[:min(len(rows), titleRows)] {
			// A title can read like a heading, but has fewer cells than one.
			if at := slices.IndexFunc(row, heading.MatchString); at >= 0 && (found < 0 || filled(row) > filled(rows[found])) {
				found, columns = i, []int{at}
			}
		}
		if found >= 0 {
			return rows[found+1:], columns, nil
		}
	}
	if len(rows) > 1 && filled(rows[0]) == 1 && slices.Contains([]string{"name", "names"}, strings.ToLower(strings.Join(rows[0], ""))) {
		rows = rows[1:]
	}
	if len(rows) == 1 { // names typed in a row
		rows[0] = strings.Fields(strings.Join(rows[0], " "))
	}

	byColumn := map[int][]string{}
	for _, row := range rows {
		for i, cell := range row {
			if cell != "" {
				byColumn[i] = append(byColumn[i], strings.ToLower(cell))
			}
		}
	}
	holding := func(is func(string) bool) (columns []int) {
		for i, cells := range byColumn {
			if 2*count(cells, is) > len(cells) {
				columns = append(columns, i)
			}
		}
		slices.Sort(columns)
		return columns
	}
	all := holding(func(string) bool { return true })
	named := holding(func(cell string) bool { return program.ValidStoreName(cell) && strings.Trim(cell, "0123456789-") != "" })
	habitual := holding(func(cell string) bool { return program.ValidStoreName(cell) && strings.HasPrefix(cell, "dev3") })
	switch {
	case len(all) <= 1, len(rows) == 1 && len(named) == len(all):
		return rows, all, nil
	case len(habitual) > 0:
		return rows, habitual, nil
	case len(named) == 1:
		return rows, named, nil
	default:
		return nil, nil, fmt.Errorf(`it has %d columns, and which holds the stores is not clear; write "store" above that one`, len(all))
	}
}
