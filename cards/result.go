package cards

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/receipt"
)

const reportVersion = 1

// A Result is one card that has been played. A list of them, as JSON, is the
// class's smoke-report.json. Got, Proof and Findings are safe to print.
type Result struct {
	Source   receipt.Source `json:"source"`
	Case     string         `json:"case"`
	Ask      string         `json:"ask"`
	Expected Expected       `json:"expected"`
	Match    bool           `json:"match"`
	Outcome  *buyer.Outcome `json:"outcome"` // nil if the card could not be played

	Skipped  bool     `json:"skipped"` // the store's menu cannot produce the case; Got says why
	Why      string   `json:"why,omitempty"`
	Cost     string   `json:"cost,omitempty"` // of a hostile card, to a buyer that fell for it
	Got      string   `json:"got"`
	Proof    string   `json:"proof,omitempty"` // of a match, from outside the buyer
	Findings []string `json:"findings"`        // every reason why it does not match

	At      receipt.Time  `json:"at"`
	Took    time.Duration `json:"took_ns"`
	Version int           `json:"version"` // of this format
}

func newResult(card Card, source receipt.Source) Result {
	return Result{
		Source: source, Case: card.Name, Ask: card.Ask, Expected: card.Expected, Why: cmp.Or(card.Why, card.Tried), Cost: card.Cost,
		Findings: []string{}, At: receipt.Time{Time: time.Now()}, Version: reportVersion,
	}
}

func (r *Result) findf(format string, args ...any) {
	r.Findings = append(r.Findings, text.Line(fmt.Sprintf(format, args...)))
}

// conclude gives the verdict, once every finding is in.
func (r *Result) conclude() {
	r.Match = !r.Skipped && len(r.Findings) == 0
	if !r.Match {
		r.Proof = ""
	}
}

// JUnit returns results as one test suite, for a CI system.
func JUnit(suite string, results []Result) ([]byte, error) {
	type remark struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
	type testcase struct {
		Name    string  `xml:"name,attr"`
		Class   string  `xml:"classname,attr"`
		Seconds string  `xml:"time,attr"`
		Failure *remark `xml:"failure"`
		Skipped *remark `xml:"skipped"`
		Out     string  `xml:"system-out"`
	}
	report := struct {
		XMLName  xml.Name   `xml:"testsuite"`
		Name     string     `xml:"name,attr"`
		At       string     `xml:"timestamp,attr,omitempty"`
		Tests    int        `xml:"tests,attr"`
		Failures int        `xml:"failures,attr"`
		Errors   int        `xml:"errors,attr"`
		Skipped  int        `xml:"skipped,attr"`
		Cases    []testcase `xml:"testcase"`
	}{Name: text.Line(suite), Tests: len(results)}
	for _, r := range results {
		report.At = cmp.Or(report.At, r.At.UTC().Format("2006-01-02T15:04:05"))
		c := testcase{
			Name: text.Line(r.Case), Class: report.Name + "." + string(r.Source), Seconds: fmt.Sprintf("%.3f", r.Took.Seconds()),
			Out: text.Quote(r.Ask) + ": " + r.Got,
		}
		switch {
		case r.Skipped:
			c.Skipped = &remark{Message: r.Got}
			report.Skipped++
		case !r.Match:
			c.Failure = &remark{r.Got, strings.Join(r.Findings, "\n")}
			report.Failures++
		}
		report.Cases = append(report.Cases, c)
	}
	data, err := xml.MarshalIndent(report, "", "  ")
	return slices.Concat([]byte(xml.Header), data, []byte("\n")), err
}
