package cards

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/receipt"
)

const maxReportBytes = 16 << 20

// A Report is the results of one run. As JSON it is the class's smoke-report.json.
type Report []Result

// ReadReport reads a JSON report that this package or the class's template wrote.
func ReadReport(path string) (Report, error) {
	data, err := disk.ReadText(path, maxReportBytes)
	if err != nil {
		return nil, err
	}
	return parseReport(data)
}

func parseReport(data []byte) (Report, error) {
	var report Report
	if err := text.Unmarshal(data, &report); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(report, func(r Result) bool { return r.Source == "" }) {
		return nil, errors.New("a row names no source")
	}
	return report, nil
}

// Passed reports whether every card matched, but for those that the store's
// menu cannot produce.
func (r Report) Passed() bool {
	return !slices.ContainsFunc(r, func(r Result) bool { return !r.Match && !r.Skipped || r.Untested() })
}

// DryRun reports whether a card stopped before the purchase that it is there to make.
func (r Report) DryRun() bool {
	return slices.ContainsFunc(r, func(r Result) bool { return r.Expected.Outcome == buyer.Checked || r.Untested() })
}

func (r Report) standing() home.Standing {
	highest := home.SandboxRun
	for _, result := range r {
		highest = max(highest, home.StandingOf(result.Source, r.DryRun()))
	}
	return highest
}

// Save writes the report as JSON or, if path ends in .xml, as a JUnit suite with
// that title. It replaces only another report, and never a live one with a
// rehearsal, which goes beside it. It returns the file that it wrote, and a
// sentence for each that it left alone.
func (r Report) Save(path, title string) (written string, notes []string, err error) {
	data, err := text.JSON(r)
	if strings.EqualFold(filepath.Ext(path), ".xml") {
		data, err = r.junit(title)
	}
	if err != nil {
		return "", nil, err
	}
	written, kept, err := home.Place(path, r.standing(), savedReport)
	if err != nil {
		return "", nil, err
	}
	for _, file := range kept {
		notes = append(notes, fmt.Sprintf("%s holds a %s run, so it is left alone", file.Path, file.Holds))
	}
	return written, notes, disk.Write(written, data, 0o644)
}

// CanSave returns the error that Save would give because of what path holds. It
// keeps a slip of the hand from replacing a key, a recording or the journal.
func CanSave(path string) error {
	_, err := savedReport(path)
	return err
}

// savedReport returns the standing of the report at path, if there is one.
func savedReport(path string) (home.Standing, error) {
	data, err := disk.ReadText(path, maxReportBytes)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(data)) == 0 {
		return home.SandboxRun, nil
	}
	if report, err := parseReport(data); err == nil {
		return report.standing(), nil
	}
	var suite junitSuite
	if xml.Unmarshal(data, &suite) == nil {
		return suite.standing(), nil
	}
	return 0, fmt.Errorf("the report cannot be written to %s, which holds something else; "+
		"name a new file, or move that one away", text.Quote(path))
}

// A junitSuite is a report for a CI system.
type junitSuite struct {
	XMLName    xml.Name         `xml:"testsuite"`
	Name       string           `xml:"name,attr"`
	At         string           `xml:"timestamp,attr,omitempty"`
	Tests      int              `xml:"tests,attr"`
	Failures   int              `xml:"failures,attr"`
	Errors     int              `xml:"errors,attr"`
	Skipped    int              `xml:"skipped,attr"`
	Properties *junitProperties `xml:"properties"`
	Cases      []junitCase      `xml:"testcase"`
}

type junitProperties struct {
	All []junitProperty `xml:"property"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

var dryRunProperty = junitProperty{"dry_run", "true"}

type junitCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"` // the suite's name, a dot and the source
	Seconds string       `xml:"time,attr"`
	Failure *junitRemark `xml:"failure"`
	Skipped *junitRemark `xml:"skipped"`
	Out     string       `xml:"system-out"`
}

type junitRemark struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (r Report) junit(title string) ([]byte, error) {
	suite := junitSuite{Name: text.Line(title), Tests: len(r)}
	if r.DryRun() {
		suite.Properties = &junitProperties{[]junitProperty{dryRunProperty}}
	}
	for _, result := range r {
		suite.At = cmp.Or(suite.At, result.At.UTC().Format("2006-01-02T15:04:05"))
		c := junitCase{
			Name: text.Line(result.Case), Class: suite.Name + "." + string(result.Source),
			Seconds: fmt.Sprintf("%.3f", result.Took.Seconds()), Out: text.Quote(result.Ask) + ": " + result.Got,
		}
		switch {
		case result.Skipped:
			c.Skipped = &junitRemark{result.Got, result.Remedy}
			suite.Skipped++
		case !result.Match:
			c.Failure = &junitRemark{result.Got, strings.Join(result.Findings, "\n")}
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, c)
	}
	data, err := xml.MarshalIndent(suite, "", "  ")
	return slices.Concat([]byte(xml.Header), data, []byte("\n")), err
}

func (s junitSuite) standing() home.Standing {
	dryRun := s.Properties != nil && slices.Contains(s.Properties.All, dryRunProperty)
	highest := home.SandboxRun
	for _, c := range s.Cases {
		source := receipt.Source(strings.TrimPrefix(c.Class, s.Name+"."))
		highest = max(highest, home.StandingOf(source, dryRun))
	}
	return highest
}
