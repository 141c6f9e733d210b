package home

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
)

// EvidenceFolders are the kinds of file, each in a folder of its own within Dir.
var EvidenceFolders = []string{"intents", "receipts", "refusals"}

// EvidenceDir returns the folder that a record names for its files.
func EvidenceDir(home string, r payment.State) string {
	return cmp.Or(r.Out, DefaultEvidenceDir(home, r.Asked.Network))
}

// DefaultEvidenceDir returns where a network's files go unless a folder is named, or
// when the one that is named cannot take them.
func DefaultEvidenceDir(home string, network pin.Network) string {
	return filepath.Join(home, "evidence", string(network))
}

// FindEvidence returns which of those two folders holds one of a record's files, or "".
func FindEvidence(home string, r payment.State, name string) string {
	for _, dir := range []string{EvidenceDir(home, r), DefaultEvidenceDir(home, r.Asked.Network)} {
		if holds(dir, name) {
			return dir
		}
	}
	return ""
}

func holds(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, filepath.FromSlash(name)))
	return err == nil
}

// CheckEvidence finds out whether the folder that an order names can take its files,
// so that a mistyped one gets into no record. It leaves nothing behind.
func CheckEvidence(o payment.Order) error {
	if o.Out == "" {
		return nil
	}
	var err error
	for _, folder := range EvidenceFolders {
		err = cmp.Or(err, tryWriting(filepath.Join(o.Out, folder)))
	}
	if err != nil {
		return fmt.Errorf("evidence cannot be written to %s: %w; nothing was recorded, so choose another folder with --out", o.Out, err)
	}
	return nil
}

// tryWriting writes a byte in dir or, if that is yet to be made, in the folder where it would be.
func tryWriting(dir string) error {
	_, err := os.Lstat(dir)
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		return tryWriting(parent)
	}
	var file *os.File
	if err == nil {
		file, err = os.CreateTemp(dir, ".tmp-*")
	}
	if err == nil {
		_, err = file.Write([]byte{0})
		err = cmp.Or(err, file.Close(), os.Remove(file.Name()))
	}
	return cause(err)
}

// cause drops the name of a temporary file from an error.
func cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}

// WriteEvidence writes those of a record's files that are missing, and leaves an edited
// one for the audit to find. A record cannot change, so what its folder will not
// take goes to DefaultDir. Once the attempt has ended, the call that puts a
// file there returns an error that says so.
func WriteEvidence(home string, r payment.State) error {
	named, fallback := EvidenceDir(home, r), DefaultEvidenceDir(home, r.Asked.Network)
	var refused error
	if Mislabels(r.Out, r.Source) {
		refused = fmt.Errorf("its name would pass a %s result off as %s", r.Source, filepath.Base(r.Out))
	} else {
		refused = WriteEvidenceTo(named, r)
	}
	if refused == nil {
		return nil
	}
	switch written, err := writeMissing(fallback, r, func(name string) bool { return FindEvidence(home, r, name) != "" }); {
	case err != nil:
		return fmt.Errorf("the evidence files are not written (%w); the journal has the facts, and `buyer resume` writes them once that is mended", err)
	case written && named != fallback && r.End != nil:
		return fmt.Errorf("%s cannot take the evidence files (%w), so they are in %s", named, cause(refused), fallback)
	}
	return nil
}

// WriteEvidenceTo writes those of a record's files that dir lacks.
func WriteEvidenceTo(dir string, r payment.State) error {
	_, err := writeMissing(dir, r, func(name string) bool { return holds(dir, name) })
	return err
}

func writeMissing(dir string, r payment.State, present func(name string) bool) (written bool, _ error) {
	files, err := EvidenceFiles(r)
	if err != nil {
		return false, err
	}
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return present(name) })
	var writes errgroup.Group // side by side, their syncs share the disk's wait
	for name, content := range files {
		writes.Go(func() error { return disk.Write(filepath.Join(dir, filepath.FromSlash(name)), content, 0o644) })
	}
	return len(files) > 0, writes.Wait()
}
