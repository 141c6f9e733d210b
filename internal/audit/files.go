package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
)

const maxFileBytes = 1 << 20

// A fileIndex is the evidence files on disk that no record has accounted for yet.
type fileIndex struct {
	config.Settings
	folders map[string][]string // that hold a file, by its name within them
	listed  map[string]bool     // folders
	since   time.Time           // files of earlier attempts are left out
	read    int
}

// listFiles lists every folder that may hold evidence, the named ones included.
func listFiles(o Options, named []string) (*fileIndex, error) {
	copied := o.Copy
	s := &fileIndex{Settings: o.Settings, since: o.Since, folders: map[string][]string{}, listed: map[string]bool{}}
	if copied != "" {
		if err := s.list(copied); err != nil {
			return nil, fmt.Errorf("list the evidence files: %w", err)
		}
		if len(s.folders) == 0 {
			return nil, fmt.Errorf("%s holds no evidence files; "+
				"name the folder that has intents, receipts and refusals in it", copied)
		}
	}
	// A folder that cannot be listed shows as the files that are missing from it.
	for _, network := range []pin.Network{pin.Sandbox, pin.Devnet, pin.Mainnet} {
		_ = s.list(home.DefaultEvidenceDir(s.Home, network))
	}
	for _, dir := range named {
		_ = s.list(dir)
	}
	return s, nil
}

func (s *fileIndex) list(dir string) (unlisted error) {
	dir = disk.Resolve(dir)
	if s.listed[dir] {
		return nil
	}
	s.listed[dir] = true
	for _, kind := range home.EvidenceFolders {
		entries, err := os.ReadDir(filepath.Join(dir, kind))
		if !errors.Is(err, fs.ErrNotExist) {
			unlisted = errors.Join(unlisted, err)
		}
		for _, entry := range entries {
			lower := strings.ToLower(entry.Name())
			if ext := path.Ext(lower); (ext == ".json" || ext == ".md") && lower[0] != '.' && lower != "readme.md" {
				name := kind + "/" + entry.Name()
				s.folders[name] = append(s.folders[name], dir)
			}
		}
	}
	return unlisted
}

// check compares a record's files, and every copy of them, with the record.
func (s *fileIndex) check(r payment.State) (findings []Finding) {
	if r.End != nil && r.End.Receipt != nil && r.Signed == nil {
		return nil // checkBooks reports it, and its files have no name
	}
	files, err := home.EvidenceFiles(r)
	if err != nil {
		return finding(problemBooks, "its files cannot be derived: %v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		dirs := s.folders[name]
		delete(s.folders, name)
		// A purchase beside the audit may have written the file since the listing.
		if own := home.FindEvidence(s.Home, r, name); own != "" {
			own = disk.Resolve(own)
			if !slices.Contains(dirs, own) {
				dirs = append(dirs, own)
			}
		} else if r.End != nil || r.Signed != nil { // else it may be about to
			findings = append(findings, Finding{
				Problem: problemMissing, File: filepath.Join(home.EvidenceDir(s.Home, r), filepath.FromSlash(name)),
				Detail: fmt.Sprintf("the file is gone, or was never written; `%s` writes it from the journal",
					s.Command(s.Network, "resume")),
			})
		}
		for _, dir := range dirs {
			file := filepath.Join(dir, filepath.FromSlash(name))
			found := s.checkFile(r, file, name, files[name])
			if len(found) == 0 && home.Mislabels(dir, r.Source) &&
				dir != disk.Resolve(home.DefaultEvidenceDir(s.Home, r.Asked.Network)) {
				found = finding(problemMislabelled,
					"a %s result is in a folder named %s; remove it, and `%s` writes it where it belongs",
					r.Source, filepath.Base(dir), s.Command(s.Network, "resume"))
			}
			for _, f := range found {
				f.File = file
				findings = append(findings, f)
			}
		}
	}
	return findings
}

func (s *fileIndex) checkFile(r payment.State, file, name string, content []byte) []Finding {
	parse, first := parseDocument, refusalFields
	switch {
	case path.Ext(name) == ".md":
		parse, first = parseMarkdown, markdownFields
	case path.Dir(name) == "receipts":
		first = receiptFields
	case path.Dir(name) == "intents":
		first = intentFields
	}
	saved, err := disk.ReadText(file, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) && r.End == nil {
		return nil // a refusal beside the audit has since been merged into an earlier one
	}
	s.read++
	var want, got Document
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

// finish hands the class template's files to t, and reports the others that no record claimed.
func (s *fileIndex) finish(result *Result, t *template) {
	for _, name := range slices.Sorted(maps.Keys(s.folders)) {
		for _, dir := range s.folders[name] {
			if !s.concerns(filepath.Join(dir, filepath.FromSlash(name))) {
				continue
			}
			s.read++
			if !t.takeFile(result, dir, name) {
				result.add(Finding{
					Problem: problemUnknown, File: filepath.Join(dir, filepath.FromSlash(name)),
					Detail: "the journal has no record of this file; if another home wrote it, " +
						"audit that one with --home, or check a receipt with `buyer verify`",
				})
			}
		}
	}
	result.Counts.Files = s.read
}

// concerns reports whether a file that no record accounted for is still there,
// and may be of the audited period.
func (s *fileIndex) concerns(file string) bool {
	if stamp, stamped := home.StampOf(filepath.Base(file)); stamped && stamp.Before(s.since) {
		return false
	}
	info, err := os.Lstat(file)
	if errors.Is(err, fs.ErrNotExist) {
		return false
	}
	if err != nil || s.since.IsZero() {
		return true
	}
	if info.ModTime().Before(s.since) {
		return false
	}
	// A receipt's name holds no time, and it may have been written long after its attempt began.
	var dated struct {
		PinnedAt time.Time `json:"intent_pinned_at"`
	}
	saved, _ := disk.ReadText(strings.TrimSuffix(file, filepath.Ext(file))+".json", maxFileBytes)
	_ = json.Unmarshal(saved, &dated) // a file with no date may be of any period
	return dated.PinnedAt.IsZero() || !dated.PinnedAt.Before(s.since)
}
