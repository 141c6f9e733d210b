package audit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/proof/evidence"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

const maxFileBytes = 1 << 20

// A shelf is the evidence files on disk that no record has claimed yet.
type shelf struct {
	home    string
	folders map[string][]string // that hold a file, by its name within them
	listed  map[string]bool     // folders
	read    int
}

// listFiles lists every folder that may hold evidence, and counts the records.
func listFiles(records *journal.Journal, home, copied string) (_ *shelf, total int, err error) {
	s := &shelf{home: home, folders: map[string][]string{}, listed: map[string]bool{}}
	if copied != "" {
		if err := s.list(copied); err != nil {
			return nil, 0, err
		}
		if len(s.folders) == 0 {
			return nil, 0, fmt.Errorf("%s holds no evidence files; name the folder that has intents, receipts and refusals in it", copied)
		}
	}
	for _, network := range []pin.Network{pin.Sandbox, pin.Devnet, pin.Mainnet} {
		err = errors.Join(err, s.list(evidence.DefaultDir(home, network)))
	}
	damaged := records.Each(context.Background(), func(r payment.State) bool {
		if total++; r.Out != "" {
			err = errors.Join(err, s.list(r.Out))
		}
		return err == nil
	})
	return s, total, errors.Join(damaged, err)
}

// resolve gives a folder one name, however it was reached.
func resolve(dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		return target
	}
	return dir
}

func (s *shelf) list(dir string) error {
	if dir = resolve(dir); s.listed[dir] {
		return nil
	}
	s.listed[dir] = true
	for _, kind := range []string{"intents", "receipts", "refusals"} {
		entries, err := os.ReadDir(filepath.Join(dir, kind))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("list the evidence files: %w", err)
		}
		for _, entry := range entries {
			lower := strings.ToLower(entry.Name())
			if ext := path.Ext(lower); (ext == ".json" || ext == ".md") && lower[0] != '.' && lower != "readme.md" {
				name := kind + "/" + entry.Name()
				s.folders[name] = append(s.folders[name], dir)
			}
		}
	}
	return nil
}

// check compares a record's files, and every copy of them, with the record.
func (s *shelf) check(r payment.State) (findings []Finding) {
	if r.End != nil && r.End.Receipt != nil && r.Signed == nil {
		return nil // checkBooks reports it, and its files have no name
	}
	files, err := evidence.Files(r)
	if err != nil {
		return finding(problemBooks, "its files cannot be derived: %v", err)
	}
	own := resolve(evidence.Dir(s.home, r))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		copies := slices.DeleteFunc(s.folders[name], func(dir string) bool { return dir == own })
		delete(s.folders, name)
		for _, dir := range append(copies, own) {
			file := filepath.Join(dir, filepath.FromSlash(name))
			found := s.checkFile(r, file, name, files[name])
			label := receipt.Source(strings.ToLower(filepath.Base(dir)))
			if placed := dir != own || r.Out != ""; len(found) == 0 && placed && label.Live() && label != r.Source {
				found = finding(problemMislabelled, "a %s result is in a folder named %s; move it out", r.Source, label)
			}
			for _, f := range found {
				f.File = file
				findings = append(findings, f)
			}
		}
	}
	return findings
}

func (s *shelf) checkFile(r payment.State, file, name string, content []byte) []Finding {
	parse, first := parseJSON, refusalFields
	switch {
	case path.Ext(name) == ".md":
		parse, first = parseMarkdown, markdownFields
	case path.Dir(name) == "receipts":
		first = receiptFields
	case path.Dir(name) == "intents":
		first = intentFields
	}
	saved, err := disk.ReadText(file, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		if r.End == nil && r.Signed == nil {
			return nil // a running purchase may be about to write it
		}
		return finding(problemMissing, "the file is gone; `buyer show %s` still has its facts", r.Key)
	}
	s.read++
	var want, got fields
	if err == nil {
		got, err = parse(saved)
	}
	if err == nil {
		want, err = parse(content)
	}
	if err != nil {
		return finding(problemEdited, "%v", err)
	}
	return judge(r, compare(want, got, first))
}

// judge tells an edit that passes a result off as another network's from any other.
func judge(r payment.State, changed changes) []Finding {
	switch {
	case len(changed) == 0:
		return nil
	case !r.Source.Live() && changed.claimLive():
		return finding(problemMislabelled, "a %s result is presented as live: %s", r.Source, changed)
	default:
		return finding(problemEdited, "%s", changed)
	}
}

// finish reports the files that no record claimed.
func (s *shelf) finish(result *Result) {
	for _, name := range slices.Sorted(maps.Keys(s.folders)) {
		for _, dir := range s.folders[name] {
			s.read++
			result.add(Finding{
				Problem: problemUnknown, File: filepath.Join(dir, filepath.FromSlash(name)),
				Detail: "the journal has no record of this file; if another home wrote it, audit that one with --home",
			})
		}
	}
	result.Counts.Files = s.read
}
