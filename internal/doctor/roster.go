package doctor

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/program"
)

const maxListBytes = 1 << 20

// A RosterRow is one student's store.
type RosterRow struct {
	Student string // empty if the list has only stores
	Store   string
	Missing string // why Store is empty, if more is known
}

// ReadRoster reads a list of stores as it is typed, or saved from a spreadsheet.
// Of several columns it takes the one headed "store", or else those that hold
// stores' names. It keeps every row, also one that names no store.
func ReadRoster(path string) ([]RosterRow, error) {
	data, err := disk.ReadText(path, maxListBytes)
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, fmt.Errorf("%s is not text; save the sheet as CSV", path)
	}
	heading, rows, stores, err := pick(table(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	students := studentColumns(heading, rows, stores)
	var roster []RosterRow
	for _, row := range rows {
		student, names := strings.Join(cells(row, students), " "), cells(row, stores)
		if len(names) == 0 {
			roster = append(roster, RosterRow{Student: student})
		}
		for _, name := range names {
			roster = append(roster, RosterRow{Student: student, Store: name})
		}
	}
	if !slices.ContainsFunc(roster, func(row RosterRow) bool { return row.Store != "" }) {
		return nil, fmt.Errorf("%s: it names no store; write one name a line", path)
	}
	return roster, nil
}

// cells returns what a row has in some columns, without the empty cells.
func cells(row []string, columns []int) []string {
	var found []string
	for _, column := range columns {
		if column < len(row) && row[column] != "" {
			found = append(found, row[column])
		}
	}
	return found
}

// The headings of a student's name, the surest first. A name may take two columns.
var studentHeadings = []*regexp.Regexp{
	regexp.MustCompile(`(?i)^(students?('s)?|learner|participant|alun[oa]|alumn[oa]|estudi?ante|élève|étudiante?|full)([ _-]?name)?:?$`),
	regexp.MustCompile(`(?i)^((first|last|given|family|sur)?[ _-]?name|(sobre)?nome( completo)?|nombre|apellidos?|(pré)?nom):?$`),
	regexp.MustCompile(`(?i)\b(your|full|student) name\b`),
	regexp.MustCompile(`(?i)github|handle|user ?name|e-?mail`),
}

// studentColumns returns the columns that name the student: by their heading, or
// else the first that holds mostly words and is not the stores'.
func studentColumns(heading []string, rows [][]string, stores []int) []int {
	for _, pattern := range studentHeadings {
		var columns []int
		for i, cell := range heading {
			if pattern.MatchString(cell) && !slices.Contains(stores, i) {
				columns = append(columns, i)
			}
		}
		if len(columns) > 0 {
			return columns[:min(len(columns), 2)]
		}
	}
	wordy := map[int]int{} // how many of a column's cells begin with a letter
	for _, row := range rows {
		for i, cell := range row {
			if strings.IndexFunc(cell, unicode.IsLetter) == 0 && !slices.Contains(stores, i) {
				wordy[i]++
			}
		}
	}
	for _, column := range slices.Sorted(maps.Keys(wordy)) {
		if 2*wordy[column] > len(rows) {
			return []int{column}
		}
	}
	return nil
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
		return all == "" || strings.HasPrefix(row[0], "# ") || strings.HasPrefix(all, "#") && filled(row) == 1 ||
			all == "sep="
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
var storeHeadings = []*regexp.Regexp{
	regexp.MustCompile(`(?i)^(stores?|shops?)([ _-]?names?)?:?$`),
	regexp.MustCompile(`(?i)(^|\s)store('s|’s)?[ _]name|name of (the |your )?store`),
}

// pick returns the heading if there is one, the rows below it, and the columns that hold stores.
func pick(rows [][]string) (heading []string, _ [][]string, columns []int, _ error) {
	const titleRows = 10
	for _, pattern := range storeHeadings {
		found := -1
		for i, row := range rows[:min(len(rows), titleRows)] {
			// A title can read like a heading, but has fewer cells than one.
			at := slices.IndexFunc(row, pattern.MatchString)
			if at >= 0 && (found < 0 || filled(row) > filled(rows[found])) {
				found, columns = i, []int{at}
			}
		}
		if found >= 0 {
			return rows[found], rows[found+1:], columns, nil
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
		return nil, rows, all, nil
	case len(habitual) > 0:
		return nil, rows, habitual, nil
	case len(named) == 1:
		return nil, rows, named, nil
	default:
		return nil, nil, nil, fmt.Errorf(`it has %d columns, and which holds the stores is not clear; write "store" above that one`, len(all))
	}
}
