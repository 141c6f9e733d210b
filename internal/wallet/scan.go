package wallet

// This file looks for secret keys in files before they are committed. It
// reads bytes, and reports places but never content.

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// A Finding is a place that seems to hold a secret.
type Finding struct {
	File string   `json:"file"` // with forward slashes
	Line int      `json:"line"` // 0 when the name is the finding
	Rule ScanRule `json:"rule"`
}

// A ScanReport lists the findings by file and line.
type ScanReport struct {
	Files    int       `json:"files"`
	Findings []Finding `json:"findings"`
}

// ScanPaths scans files, and folders with everything under them but .git.
func ScanPaths(ctx context.Context, paths ...string) (ScanReport, error) {
	var names []string
	for _, root := range paths {
		// A link is followed only when it was asked for by name.
		info, err := os.Stat(root)
		if err != nil {
			return ScanReport{}, err
		}
		if info.Mode().IsRegular() {
			names = append(names, root)
			continue
		}
		err = filepath.WalkDir(root+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && entry.Name() == ".git":
				return filepath.SkipDir
			case entry.Type().IsRegular():
				names = append(names, name)
			}
			return nil
		})
		if err != nil {
			return ScanReport{}, err
		}
	}
	return files(ctx, "", names)
}

// files fails on a file that it cannot read, rather than call it clean.
func files(ctx context.Context, dir string, names []string) (ScanReport, error) {
	found := make([][]Finding, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i, name := range names {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			f, err := os.Open(filepath.Join(dir, name))
			if err != nil {
				return err
			}
			defer f.Close()
			found[i], err = content(filepath.ToSlash(name), f)
			return err
		})
	}
	err := group.Wait()
	return report(found), err
}

func report(byFile [][]Finding) ScanReport {
	return ScanReport{Files: len(byFile), Findings: append([]Finding{}, tidy(slices.Concat(byFile...))...)}
}

func tidy(findings []Finding) []Finding {
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rule, b.Rule))
	})
	return slices.Compact(findings)
}

const window = 256 << 10

var windows = sync.Pool{New: func() any { return new([window]byte) }}

// content reads through overlapping windows, so that no file is too large to
// scan and no secret is cut in two.
func content(name string, r io.Reader) (findings []Finding, _ error) {
	if keyFileName(name) {
		findings = append(findings, Finding{name, 0, ruleKeyFileName})
	}
	buf, _ := windows.Get().(*[window]byte)
	defer windows.Put(buf)
	for line, kept := 1, 0; ; kept = copy(buf[:], buf[window-span:]) {
		n, err := io.ReadFull(r, buf[kept:])
		last := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !last {
			return nil, fmt.Errorf("reading %s: %w", name, err)
		}
		data, end := buf[:kept+n], window-span // the next window sees the rest whole
		if last {
			end = len(data)
		}
		findings = append(findings, locate(name, line, data, end)...)
		// Without its zero bytes UTF-16 reads as ASCII, even where PowerShell's >>
		// has added it to a UTF-8 file and left no mark.
		if zero := []byte{0}; bytes.Contains(data, zero) {
			findings = append(findings, locate(name, line, bytes.ReplaceAll(data, zero, nil), end-bytes.Count(data[:end], zero))...)
		}
		if last {
			return tidy(findings), nil
		}
		line += bytes.Count(data[:end], []byte("\n"))
	}
}

// locate finds the secrets that begin before end, in data that begins on line.
func locate(name string, line int, data []byte, end int) (findings []Finding) {
	hits, counted := search(data), 0
	slices.SortFunc(hits, func(a, b hit) int { return a.at - b.at })
	for _, h := range hits {
		if h.at < end {
			line += bytes.Count(data[counted:h.at], []byte("\n"))
			findings, counted = append(findings, Finding{name, line, h.rule}), h.at
		}
	}
	return findings
}
