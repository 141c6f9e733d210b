package home

// This file keeps the last result of the smoke test and of each deck of
// cards, for the HTML report.

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/receipt"
)

const (
	scoreVersion = 1
	maxBytes     = 4 << 20
)

// A ScoreName says what was run.
type ScoreName string

// The runs that are kept.
const (
	SmokeScore   ScoreName = "smoke" // the class's six cases
	StoreScore   ScoreName = "store" // the cases made from one store's menu
	DefenceScore ScoreName = "defence"
	HostileScore ScoreName = "hostile"
)

var names = []ScoreName{SmokeScore, StoreScore, DefenceScore, HostileScore}

// A Score is the result of one run.
type Score struct {
	Version int            `json:"version"` // set by Save
	Name    ScoreName      `json:"name"`
	Store   string         `json:"store,omitempty"` // if one was named
	Source  receipt.Source `json:"source"`
	At      time.Time      `json:"at"`
	Rows    []ScoreRow     `json:"rows"`
}

// A ScoreRow is one case. Its text may hold other people's words.
type ScoreRow struct {
	Case     string `json:"case"`
	Ask      string `json:"ask"`
	Expected string `json:"expected"`
	Got      string `json:"got"`
	Match    bool   `json:"match"`
	Skipped  bool   `json:"skipped"`
}

// A Tally counts rows.
type Tally struct{ Passed, Ran, Skipped int }

// Tally counts the score's rows.
func (s Score) Tally() (t Tally) {
	for _, row := range s.Rows {
		switch {
		case row.Skipped:
			t.Skipped++
		case row.Match:
			t.Passed++
		}
	}
	t.Ran = len(s.Rows) - t.Skipped
	return t
}

// Failed reports whether a row that ran did not end as its card says.
func (t Tally) Failed() bool { return t.Passed < t.Ran }

// files returns where a name's scores are kept: the latest, unless that would
// replace a live one with a rehearsal, and the latest rehearsal beside a live one.
func files(home string, name ScoreName) (main, rehearsal string) {
	stem := filepath.Join(home, "scores", string(name))
	return stem + ".json", stem + ".rehearsal.json"
}

// SaveScore replaces the last score of the same name. Live scores and rehearsals are
// kept apart, so neither replaces the other.
func SaveScore(home string, s Score) error {
	if !slices.Contains(names, s.Name) {
		return fmt.Errorf("no score is named %s", text.Quote(string(s.Name)))
	}
	s.Version = scoreVersion
	data, err := text.JSON(s)
	if err != nil {
		return err
	}
	path, rehearsal := files(home, s.Name)
	old, unread := load(path)
	run, saved := StandingOf(s.Source, false), StandingOf(old.Source, false)
	switch {
	case unread != nil || run == saved:
	case run.MayReplace(saved):
		if err := disk.Rename(path, rehearsal); err != nil {
			return err
		}
	default:
		path = rehearsal
	}
	return disk.Write(path, data, 0o600)
}

// LoadScores returns the saved scores in the order of the names above. With an
// error it still returns those that could be read.
func LoadScores(home string) ([]Score, error) {
	var (
		all      []Score
		failures error
	)
	for _, name := range names {
		main, rehearsal := files(home, name)
		for _, path := range []string{main, rehearsal} {
			switch s, err := load(path); {
			case err == nil:
				all = append(all, s)
			case !errors.Is(err, fs.ErrNotExist):
				failures = errors.Join(failures, fmt.Errorf("read the %s score: %w; run it again to replace it", name, err))
			}
		}
	}
	return all, failures
}

func load(path string) (s Score, err error) {
	data, err := disk.ReadText(path, maxBytes)
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if err == nil && s.Version != scoreVersion {
		err = fmt.Errorf("it has version %d, and this program reads %d", s.Version, scoreVersion)
	}
	return s, err
}
