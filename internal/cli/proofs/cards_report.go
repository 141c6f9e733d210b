package proofs

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/internal/audit"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/receipt"
)

// earlierReport returns the report at path, if any. Its error keeps a slip of
// the hand from replacing a key, a recording or the journal.
func earlierReport(path string) ([]byte, error) {
	const maxReportBytes = 16 << 20
	old, err := disk.ReadText(path, maxReportBytes)
	if errors.Is(err, fs.ErrNotExist) || err == nil && regexp.MustCompile(`^\s*($|<\?xml|<testsuite|\[\s*[{\]])`).Match(old) {
		return old, nil
	}
	return nil, fmt.Errorf("the report cannot be written to %s; give --report a new file, or an earlier report", text.Quote(path))
}

// A standing says what a report is worth to a hand-in. A report never replaces
// one that stands higher.
type standing uint8

const (
	onSandbox standing = iota
	dryRun
	recorded
	live
)

func (s standing) String() string { return [...]string{"sandbox", "dry-run", "recorded", "live"}[s] }

var (
	recordedSource = regexp.MustCompile(`"source"\s*:\s*"recorded"|classname="[^"]*\.recorded"`)
	expectsDryRun  = regexp.MustCompile(`"outcome"\s*:\s*"checked"|<testsuite name="[^"]*dry run"`)
)

func standingOf(report []byte) standing {
	switch isLive := app.LiveSource.Match(report); {
	case isLive && expectsDryRun.Match(report):
		return dryRun
	case isLive:
		return live
	case recordedSource.Match(report):
		return recorded
	default:
		return onSandbox
	}
}

// writeReport writes a run's report where it was asked for, or beside that.
func (a group) writeReport(p played) error {
	path, ext := p.report, filepath.Ext(p.report)
	data, err := text.JSON(p.results)
	if strings.EqualFold(ext, ".xml") {
		data, err = cards.JUnit(p.title, p.results)
	}
	for err == nil {
		var old []byte
		if old, err = earlierReport(path); err != nil || standingOf(old) <= standingOf(data) {
			break
		}
		a.Out.Notef("%s holds a %s run, so it is left alone", path, standingOf(old))
		path = fmt.Sprintf("%s.%s%s", strings.TrimSuffix(path, ext), standingOf(data), ext)
	}
	if err == nil {
		err = disk.Write(path, data, 0o644)
	}
	if err != nil {
		return err
	}
	switch {
	case p.keepAs != home.SmokeScore || p.results[0].Source != receipt.Sandbox || strings.EqualFold(ext, ".xml"):
		a.Out.Tonef(app.Faint, "Report: %s", path)
	case a.Out.JSON:
		a.Out.Notef("%s %s", path, notForTheClass)
	default:
		a.Out.Prosef(app.Faint, "Report: %s %s", path, notForTheClass)
	}
	return nil
}

const notForTheClass = `says "sandbox"; the self-check needs` +
	" `buyer replay " + audit.RecordedCases + " --report " + audit.RecordedReport + "`"
