package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/pin"
)

// The freeze is a file of its own, so that it can be set while the journal is
// busy and config.toml is broken. Only its presence counts.
func freezePath(home string) string { return filepath.Join(home, "frozen") }

// Freeze stops every new signature in every process that uses the home. It
// writes no data, so it works on a full disk.
func Freeze(home string) error {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(freezePath(home), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = file.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		// With no inode left, a second name for an existing empty file may still fit.
		_ = os.Link(filepath.Join(home, "journal.lock"), freezePath(home))
	}
	if frozen, _ := Frozen(home); !frozen {
		return err
	}
	_ = disk.SyncDir(home) // the freeze is in force even if a failing disk cannot sync it
	return nil
}

// Unfreeze lifts the freeze, if there is one.
func Unfreeze(home string) error {
	if err := os.Remove(freezePath(home)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Frozen reports whether the home is frozen.
func Frozen(home string) (bool, error) {
	_, err := os.Lstat(freezePath(home))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("find out whether purchases are frozen: %w", err)
	}
	return err == nil, nil
}

func checkFreeze(home string) error {
	if frozen, err := Frozen(home); !frozen {
		return err
	}
	return &pin.Refusal{
		Field: pin.FieldFrozen, Asked: pin.Text("a new signature"), Found: pin.Text("a frozen buyer"), Where: pin.InSigner,
		Note: "the operator has stopped all new payments", Remedy: "`buyer unfreeze` allows them again",
	}
}
