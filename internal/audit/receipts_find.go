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

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/pin"
)

// What one hand-in may hold. Past a limit, a folder gets a row that says so.
const (
	maxInFolder = 5_000
	maxInHandIn = 50_000
	maxDepth    = 16
)

// HandIns are what a search has found.
type HandIns struct {
	Submissions []Submission // at least one for each folder

	storeFiles map[string]string   // by folder
	reports    map[string][]string // the smoke reports, by folder
}

var errNoStoreFile = errors.New("the folder has no " + config.DefaultStoreFile)

// StoreOf returns the name in a folder's store file.
func (h HandIns) StoreOf(folder string) (string, error) {
	if h.storeFiles[folder] == "" {
		return "", errNoStoreFile
	}
	return config.StoreNameIn(h.storeFiles[folder])
}

// FindHandIns turns files, folders, signatures and explorer links into
// submissions. What is none of these, or cannot be read, becomes one that is Unusable.
//
// A folder is one hand-in if it looks like a project, and otherwise each folder
// in it is one.
func FindHandIns(ctx context.Context, typed []string) HandIns {
	f := finder{HandIns: HandIns{storeFiles: map[string]string{}, reports: map[string][]string{}}}
	for _, word := range typed {
		word = filepath.Clean(word)
		switch info, err := os.Stat(word); {
		case err != nil:
			f.Submissions = append(f.Submissions, bare(word, err))
		case info.IsDir():
			f.named(ctx, word)
		default:
			// A shell's receipts/* also names each receipt's page.
			if page, isPage := strings.CutSuffix(word, ".md"); isPage && exists(page+".json") {
				word = page + ".json"
			}
			f.Submissions = append(f.Submissions, readSubmission(word).in(projectOf(filepath.Dir(word))))
		}
	}
	// A file that is reached twice is no duplicate of itself.
	seen := map[string]bool{}
	f.Submissions = slices.DeleteFunc(f.Submissions, func(c Submission) bool {
		if c.Path == "" {
			return false
		}
		path := filepath.Join(disk.Resolve(filepath.Dir(c.Path)), filepath.Base(c.Path))
		again := seen[path]
		seen[path] = true
		return again
	})
	return f.HandIns
}

// bare reads a word that names no file.
func bare(word string, fileErr error) Submission {
	last, _, _ := strings.Cut(path.Base(filepath.ToSlash(word)), "?") // of an explorer's link
	signature, err := parseSignature(last)
	switch {
	case err == nil:
		return Submission{Folder: signature.String(), Signature: signature}
	case errors.Is(fileErr, fs.ErrNotExist):
		fileErr = errors.New("there is no such file or folder, and it is not a signature")
	}
	return Submission{Path: word, Folder: word, Unusable: fileErr}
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

// projectOf returns the hand-in that a folder of receipts belongs to.
func projectOf(dir string) string {
	if isReceipts(dir) {
		dir = filepath.Dir(dir)
	}
	if evidence := filepath.Dir(dir); filepath.Base(evidence) == "evidence" &&
		pin.Network(filepath.Base(dir)).Genesis() != (solana.Hash{}) {
		return filepath.Dir(evidence)
	}
	return dir
}

func hasAny(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return exists(filepath.Join(dir, name)) })
}

// isStudents reports whether a folder has what only a student's own project has.
func isStudents(dir string) bool { return hasAny(dir, config.DefaultStoreFile, LiveReport) }

func isProject(dir string) bool {
	return isStudents(dir) || hasAny(dir, ".git", "pyproject.toml", "receipts", "intents", "refusals", "evidence")
}

// searched leaves out what tools keep, and with it the template's .recorded.
func searched(folder fs.DirEntry) bool {
	return folder.Name()[0] != '.' && !slices.Contains([]string{"node_modules", "venv", "__pycache__", "__MACOSX"},
		folder.Name())
}

type finder struct {
	HandIns
	left int // entries that the current hand-in may still have
}

var errNoReceipts = errors.New("it holds no receipts")

// named searches a folder that the user named.
func (f *finder) named(ctx context.Context, dir string) {
	before, handIn := len(f.Submissions), projectOf(dir)
	f.left = maxInHandIn
	inner := f.list(dir, handIn)
	projects := 0
	for _, folder := range inner {
		if isProject(folder) {
			projects++
		}
	}
	// An instructor's folder may be a repository too, and a student's may hold
	// several folders of receipts. Only the student's has a store file or a report above them.
	oneStudent := isStudents(dir) && !slices.ContainsFunc(inner, isStudents)
	class := !isProject(dir) || projects > 1 && !oneStudent

	empty := 0
	for _, folder := range inner {
		if !class || isReceipts(folder) {
			f.search(ctx, folder, handIn, 1)
			continue
		}
		start := len(f.Submissions)
		f.left = maxInHandIn
		f.search(ctx, folder, folder, 1)
		if len(f.Submissions) == start {
			f.unusable(folder, folder, errNoReceipts)
			empty++
		}
	}
	if len(f.Submissions) == before+empty && (empty == 0 || projects == 0) {
		f.Submissions = f.Submissions[:before]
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
		f.unusable(dir, handIn,
			fmt.Errorf("it is more than %d folders deep, and was not searched; name it to check it", maxDepth))
	default:
		for _, folder := range f.list(dir, handIn) {
			f.search(ctx, folder, handIn, depth+1)
		}
	}
}

func (f *finder) unusable(path, handIn string, why error) {
	f.Submissions = append(f.Submissions, Submission{Path: path, Folder: handIn, Unusable: why})
}

// list takes the submissions among a folder's files, and returns the folders in it.
func (f *finder) list(dir, handIn string) (folders []string) {
	entries, err := readDir(dir)
	f.left -= len(entries)
	if err == nil && f.left < 0 {
		err = fmt.Errorf("the hand-in has more than %d files, and the search stopped here; name its receipts folder",
			maxInHandIn)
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
		case isJSON && strings.HasPrefix(entry.Name(), "smoke-report"):
			if !slices.Contains(f.reports[handIn], path) {
				f.reports[handIn] = append(f.reports[handIn], path)
			}
		case strings.HasSuffix("/"+filepath.ToSlash(path), "/"+config.DefaultStoreFile):
			if nearest := f.storeFiles[handIn]; nearest == "" || len(path) < len(nearest) {
				f.storeFiles[handIn] = path
			}
		case isJSON:
			files = append(files, readSubmission(path).in(handIn))
		}
	}
	// Other JSON belongs in a repository, but not among receipts.
	if isReceipts(dir) || slices.ContainsFunc(files, func(c Submission) bool { return c.Says != nil }) {
		f.Submissions = append(f.Submissions, files...)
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
