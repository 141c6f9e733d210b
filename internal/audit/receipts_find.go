package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/internal/disk"
)

// What one hand-in may hold. Past a limit, a folder gets a row that says so.
const (
	maxInFolder = 5_000
	maxInHandIn = 50_000
	maxDepth    = 16
)

// FindSubmissions turns files, folders, signatures and explorer links into submissions. What is
// none of these, or cannot be read, becomes a submission that is Unusable.
//
// A folder is one hand-in if it looks like a project, and otherwise each folder
// in it is one.
func FindSubmissions(ctx context.Context, typed []string) []Submission {
	var f finder
	for _, word := range typed {
		word = filepath.Clean(word)
		switch info, err := os.Stat(word); {
		case err != nil:
			f.submissions = append(f.submissions, bare(word, err))
		case info.IsDir():
			f.named(ctx, word)
		default:
			// A shell's receipts/* also names each receipt's page.
			if page, isPage := strings.CutSuffix(word, ".md"); isPage && exists(page+".json") {
				word = page + ".json"
			}
			f.submissions = append(f.submissions, readSubmission(word).in(projectOf(filepath.Dir(word))))
		}
	}
	// A file that is reached twice is no duplicate of itself.
	seen := map[string]bool{}
	return slices.DeleteFunc(f.submissions, func(c Submission) bool {
		if c.Path == "" {
			return false
		}
		path := filepath.Join(disk.Resolve(filepath.Dir(c.Path)), filepath.Base(c.Path))
		again := seen[path]
		seen[path] = true
		return again
	})
}

// bare reads a word that names no file.
func bare(word string, noFile error) Submission {
	last, _, _ := strings.Cut(path.Base(filepath.ToSlash(word)), "?") // of an explorer's link
	signature, err := parseSignature(last)
	switch {
	case err == nil:
		return Submission{Folder: signature.String(), Signature: signature}
	case errors.Is(noFile, fs.ErrNotExist):
		noFile = errors.New("there is no such file or folder, and it is not a signature")
	}
	return Submission{Path: word, Folder: word, Unusable: noFile}
}

func (c Submission) in(folder string) Submission {
	c.Folder = folder
	return c
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isReceipts(dir string) bool { return strings.EqualFold(filepath.Base(dir), "receipts") }

func projectOf(dir string) string {
	if isReceipts(dir) {
		return filepath.Dir(dir)
	}
	return dir
}

func isProject(dir string) bool {
	return slices.ContainsFunc([]string{".git", "pyproject.toml", "receipts", "intents", "refusals", "evidence"},
		func(mark string) bool { return exists(filepath.Join(dir, mark)) })
}

// searched leaves out what tools keep, and with it the template's .recorded.
func searched(folder fs.DirEntry) bool {
	return folder.Name()[0] != '.' && !slices.Contains([]string{"node_modules", "venv", "__pycache__", "__MACOSX"}, folder.Name())
}

type finder struct {
	submissions []Submission
	left        int // entries that the current hand-in may still have
}

var errNoReceipts = errors.New("it holds no receipts")

// named searches a folder that the user named.
func (f *finder) named(ctx context.Context, dir string) {
	before, handIn := len(f.submissions), projectOf(dir)
	f.left = maxInHandIn
	inner := f.list(dir, handIn)
	projects := len(slices.DeleteFunc(slices.Clone(inner), func(d string) bool { return !isProject(d) }))
	class := projects > 1 || !isProject(dir)

	empty := 0
	for _, folder := range inner {
		if !class || isReceipts(folder) {
			f.search(ctx, folder, handIn, 1)
			continue
		}
		start := len(f.submissions)
		f.left = maxInHandIn
		if f.search(ctx, folder, folder, 1); len(f.submissions) == start {
			f.unusable(folder, folder, errNoReceipts)
			empty++
		}
	}
	if len(f.submissions) == before+empty && (empty == 0 || projects == 0) {
		f.submissions = f.submissions[:before]
		f.unusable(dir, handIn, errNoReceipts)
	}
}

func (f *finder) search(ctx context.Context, dir, handIn string, depth int) {
	switch {
	case f.left < 0:
	case ctx.Err() != nil:
		f.left = -1
		f.unusable(dir, handIn, errInterrupted)
	case depth > maxDepth:
		f.unusable(dir, handIn, fmt.Errorf("it is more than %d folders deep, and was not searched; name it to check it", maxDepth))
	default:
		for _, folder := range f.list(dir, handIn) {
			f.search(ctx, folder, handIn, depth+1)
		}
	}
}

func (f *finder) unusable(path, handIn string, why error) {
	f.submissions = append(f.submissions, Submission{Path: path, Folder: handIn, Unusable: why})
}

// list takes the submissions among a folder's files, and returns the folders in it.
func (f *finder) list(dir, handIn string) (folders []string) {
	entries, err := readDir(dir)
	if f.left -= len(entries); err == nil && f.left < 0 {
		err = fmt.Errorf("the hand-in has more than %d files, and the search stopped here; name its receipts folder", maxInHandIn)
	}
	if err != nil {
		f.unusable(dir, handIn, err)
		return nil
	}
	var files []Submission
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		isJSON := strings.EqualFold(filepath.Ext(path), ".json")
		switch {
		case !searched(entry):
		case entry.Type()&fs.ModeSymlink != 0:
			// A link in someone's repository can lead anywhere on this machine, or in a circle.
			if target, err := os.Stat(path); err != nil || target.IsDir() || isJSON {
				f.unusable(path, handIn, errors.New("it is a link, which is not followed; name its target to check that"))
			}
		case entry.IsDir() && isReceipts(path):
			folders = slices.Insert(folders, 0, path) // before anything can use up the limit
		case entry.IsDir():
			folders = append(folders, path)
		case isJSON && !strings.HasPrefix(entry.Name(), "smoke-report"):
			files = append(files, readSubmission(path).in(handIn))
		}
	}
	// Other JSON belongs in a repository, but not among receipts.
	if isReceipts(dir) || slices.ContainsFunc(files, func(c Submission) bool { return c.Says != nil }) {
		f.submissions = append(f.submissions, files...)
	}
	return folders
}

// readDir reads no further than the limit, however large the folder is.
func readDir(dir string) ([]fs.DirEntry, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	entries, err := folder.ReadDir(maxInFolder + 1)
	if len(entries) > maxInFolder {
		return nil, fmt.Errorf("it holds more than %d files, and was not searched; name the receipts in it", maxInFolder)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return cmp.Compare(a.Name(), b.Name()) })
	return entries, err
}
