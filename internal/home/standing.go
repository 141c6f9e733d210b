package home

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/receipt"
)

// This file holds one rule: a rehearsal never replaces a live result. Reports,
// recordings, scores and evidence folders all follow it.

// A Standing says how much a saved run proves. Higher is more.
type Standing uint8

// The standings, from the lowest. A file that holds no run has the lowest.
const (
	SandboxRun  Standing = iota
	DryRun               // on a public cluster, with its purchase left out
	RecordedRun          // a replay, which the class accepts as its fallback
	LiveRun
)

// String returns the word that goes into a file's name.
func (s Standing) String() string { return [...]string{"sandbox", "dry-run", "recorded", "live"}[s] }

// StandingOf returns the standing of a run.
func StandingOf(source receipt.Source, dryRun bool) Standing {
	switch {
	case source.Live() && dryRun:
		return DryRun
	case source.Live():
		return LiveRun
	case source == receipt.Recorded:
		return RecordedRun
	default:
		return SandboxRun
	}
}

// MayReplace reports whether a run may take the place of a saved one.
func (s Standing) MayReplace(saved Standing) bool { return s >= saved }

// A Kept is a file that was left alone, because it holds more than the new run.
type Kept struct {
	Path  string
	Holds Standing
}

// Place returns where a run goes that was meant for path: there if it may
// replace what that holds, and else beside it, such as in report.sandbox.json.
// holds reads a file's standing, and fails on a file that must not be replaced at all.
func Place(path string, run Standing, holds func(path string) (Standing, error)) (string, []Kept, error) {
	var kept []Kept
	for ext := filepath.Ext(path); ; {
		saved, err := holds(path)
		if err != nil || run.MayReplace(saved) {
			return path, kept, err
		}
		kept = append(kept, Kept{path, saved})
		path = strings.TrimSuffix(path, ext) + "." + run.String() + ext
	}
}

// RehearsalDir returns where a run that is not live puts the evidence meant for
// dir. Beside live evidence that is .recorded, which the class's repositories
// keep out of git.
func RehearsalDir(dir string) string {
	for _, folder := range []string{"receipts", "refusals"} {
		entries, _ := os.ReadDir(filepath.Join(dir, folder))
		for _, entry := range entries {
			saved := StandingOf(SourceOf(filepath.Join(dir, folder, entry.Name())), false)
			if !RecordedRun.MayReplace(saved) {
				return filepath.Join(dir, ".recorded")
			}
		}
	}
	return dir
}

// SourceOf returns where an evidence file says that it comes from, or "". The
// intents of the class's template name only their network.
func SourceOf(path string) receipt.Source {
	const maxBytes = 4 << 20
	var file struct{ Source, Network receipt.Source }
	data, err := disk.ReadText(path, maxBytes)
	if err != nil || json.Unmarshal(data, &file) != nil {
		return ""
	}
	return cmp.Or(file.Source, file.Network)
}

// Mislabels reports whether a folder's name would pass a result off as that of a public cluster.
func Mislabels(dir string, source receipt.Source) bool {
	label := receipt.Source(strings.ToLower(filepath.Base(dir)))
	return label.Live() && label != source
}
