package disk

// This file opens a bbolt database for one transaction at a time, and
// tells a damaged file from a new one. Callers keep other processes out with a
// lock of their own, since bbolt's cannot cover creation and is seldom polled.

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// A Bolt is a database on disk.
type Bolt struct {
	Path string
	// Damaged words the error for a file that is not whole, with its remedy.
	Damaged func(cause string) error
}

// Create moves a finished database into place, over any other. So a crash
// cannot leave an empty file, and an empty file is always damage.
func (f Bolt) Create(fill func(*bolt.Tx) error) error {
	draft := f.Path + ".new"
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	db, err := bolt.Open(draft, 0o600, nil)
	if err != nil {
		return err
	}
	if err := errors.Join(db.Update(fill), db.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft, f.Path); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(f.Path))
}

// View calls read if the file is whole.
func (f Bolt) View(read func(*bolt.Tx) error) error { return f.transact(true, read) }

// Update commits what change does, unless it returns an error. Opening for
// writing already reads pages, so a View before it names damage more exactly.
func (f Bolt) Update(change func(*bolt.Tx) error) error { return f.transact(false, change) }

func (f Bolt) transact(readOnly bool, use func(*bolt.Tx) error) (err error) {
	info, err := os.Stat(f.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f.Damaged("it was deleted")
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return f.Damaged("it is not a regular file")
	case info.Size() == 0:
		return f.Damaged("it was emptied")
	}

	// bbolt trusts its pages: on a damaged one it panics, or faults in its memory map.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = f.Damaged(fmt.Sprint(cause))
		}
	}()
	db, err := bolt.Open(f.Path, 0o600, &bolt.Options{ReadOnly: readOnly, Timeout: time.Second})
	// A file that is busy or forbidden may be sound, and must not be thrown away.
	if _, system := errors.AsType[*fs.PathError](err); system {
		return err
	} else if errors.Is(err, bolterrors.ErrTimeout) {
		return fmt.Errorf("another program holds %s; close it: %w", f.Path, err)
	} else if err != nil {
		return f.Damaged(err.Error())
	}
	defer db.Close()
	run := db.Update
	if readOnly {
		run = db.View
	}
	return run(func(tx *bolt.Tx) error {
		if tx.Size() > info.Size() {
			return f.Damaged("it was cut short")
		}
		return use(tx)
	})
}
