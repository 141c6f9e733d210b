package wallet

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/internal/text"
)

// ScanHere scans the working folder: as git sees it inside a work tree, and whole outside one.
func ScanHere(ctx context.Context) (ScanReport, error) {
	if gitDir(".") == "" {
		return ScanPaths(ctx, ".")
	}
	return workTree(ctx, ".")
}

// workTree scans the files under dir that git tracks or would add. Ignored
// files are left out: an ignored .env is where a secret belongs.
func workTree(ctx context.Context, dir string) (ScanReport, error) {
	out, err := git(ctx, dir, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return ScanReport{}, fmt.Errorf("%w; to scan a folder without git, name it: buyer scan FOLDER", err)
	}
	// Deleted files, links and submodules have no content here.
	names := slices.DeleteFunc(slices.Compact(strings.Split(out, "\x00")), func(name string) bool {
		info, err := os.Lstat(filepath.Join(dir, name))
		return errors.Is(err, os.ErrNotExist) || err == nil && !info.Mode().IsRegular()
	})
	return files(ctx, dir, names)
}

// ScanStaged scans what the next commit would add or change. It reads git's index,
// since a key may be staged and then edited out of the file on disk.
func ScanStaged(ctx context.Context, dir string) (ScanReport, error) {
	// Outside a repository, git diff would complain of its flags instead.
	if _, err := git(ctx, dir, "rev-parse", "--git-dir"); err != nil {
		return ScanReport{}, err
	}
	out, err := git(ctx, dir, "diff", "--cached", "--raw", "-z", "--no-abbrev", "--no-renames", "--no-relative", "--diff-filter=AMT")
	if err != nil {
		return ScanReport{}, err
	}
	var names, blobs []string
	for rest := strings.Split(out, "\x00"); len(rest) >= 2; rest = rest[2:] {
		const submodule = "160000"
		if entry := strings.Fields(rest[0]); len(entry) == 5 && entry[1] != submodule { // modes, ids, status
			names, blobs = append(names, rest[1]), append(blobs, entry[3]+"\n")
		}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cat := exec.CommandContext(ctx, "git", "cat-file", "--batch=%(objectsize)", "--buffer")
	cat.Dir, cat.Stdin = dir, strings.NewReader(strings.Join(blobs, ""))
	pipe, err := cat.StdoutPipe()
	if err != nil {
		return ScanReport{}, err
	}
	if err := cat.Start(); err != nil {
		return ScanReport{}, err
	}
	found, err := readBlobs(bufio.NewReader(pipe), names)
	if err != nil {
		stop()
	}
	return report(found), errors.Join(err, cat.Wait())
}

func readBlobs(r *bufio.Reader, names []string) ([][]Finding, error) {
	found := make([][]Finding, len(names))
	for i, name := range names {
		var size int64
		_, err := fmt.Fscanln(r, &size)
		if err == nil {
			found[i], err = content(name, io.LimitReader(r, size))
		}
		if err == nil {
			_, err = r.Discard(1)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the staged %s: %w", text.Quote(name), err)
		}
	}
	return found, nil
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil && stderr.Len() > 0 {
		err = errors.New(text.Line(strings.TrimSpace(stderr.String())))
	}
	if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return string(out), nil
}
