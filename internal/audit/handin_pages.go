package audit

import (
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pinbuy/pinbuy/internal/disk"
)

// A page is one that the class asks the student to write. The class's template
// ships most of them blank, so it is not enough that the file is there.
type page struct {
	path    string
	needs   string // what it must hold
	written func(content string) bool
}

var (
	httpsURL     = regexp.MustCompile(`https://[\w-]+(\.[\w-]+)+`)
	datedHeading = regexp.MustCompile(`(?m)^#+\s.*\b\d{4}-\d\d-\d\d\b`)
	smokeScore   = regexp.MustCompile(`\b[0-6] ?(/|of|out of) ?6\b`)
	// A row of the script starts with a time, and its last cell is what is said.
	spokenRow = regexp.MustCompile(`(?m)^\s*\|[\s*]*\d+:\d\d[^|\n]*\|.*\|[ \t]*[^|\s][^|\n]*\|[ \t\r]*$`)
)

const timedRows = 7

var pages = []page{{
	"projects/04-smoke-and-rollback/deploy.md", "your server's https URL and one check_purchase call",
	func(s string) bool { return httpsURL.MatchString(s) && strings.Contains(s, "check_purchase") },
}, {
	"docs/ISSUES.md", "a real incident under a heading dated YYYY-MM-DD", datedHeading.MatchString,
}, {
	"docs/EVAL_REPORT.md", "the smoke's figures, such as 6/6", smokeScore.MatchString,
}, {
	"docs/DEFENCE.md", "what you say in each of the seven timed rows",
	func(s string) bool { return len(spokenRow.FindAllString(s, -1)) >= timedRows },
}}

// unwrittenPages returns a gap for each page that is missing or still blank.
func unwrittenPages(dir string) (gaps []HandinGap) {
	for _, p := range pages {
		content, err := disk.ReadText(filepath.Join(dir, filepath.FromSlash(p.path)), maxHandinBytes)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			gaps = append(gaps, HandinGap{"there is no " + p.path, "write it yourself, with " + p.needs})
		case err != nil:
			gaps = append(gaps, HandinGap{p.path + " cannot be read", err.Error()})
		case !p.written(string(content)):
			gaps = append(gaps, HandinGap{p.path + " is not filled in", "add " + p.needs})
		}
	}
	return gaps
}
