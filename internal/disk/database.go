package disk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/gofrs/flock"
	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// ErrBusy means that the time ran out while another caller held a Database's lock.
var ErrBusy = errors.New("it stayed in use")

// A Database is a bbolt file that processes share. It is opened for one
// transaction at a time, under a lock file of its own: bbolt's lock cannot cover
// the file's creation, and is polled only every 50 ms.
type Database struct {
	Path     string
	LockPath string
	// Damaged returns the error for a file that is not whole, with its remedy.
	Damaged func(cause string) error
}

// A Locked is a Database whose lock is held. There is no other way to write to one.
type Locked struct{ db Database }

// Lock runs work while no other caller has the database. It waits until ctx ends.
func (d Database) Lock(ctx context.Context, work func(Locked) error) error {
	lock := flock.New(d.LockPath)
	defer lock.Close()
	var err error
	if ctx.Done() == nil { // with no deadline, the system can queue the callers
		err = lock.Lock()
	} else {
		_, err = lock.TryLockContext(ctx, time.Millisecond)
	}
	switch {
	case err == nil:
		return work(Locked{d})
	case ctx.Err() != nil:
		return ErrBusy
	default:
		return lockError(err)
	}
}

// View reads the database beside other readers. It waits for any writer.
func (d Database) View(read func(*bolt.Tx) error) error {
	lock := flock.New(d.LockPath)
	defer lock.Close()
	if err := lock.RLock(); err != nil {
		return lockError(err)
	}
	return d.transact(true, read)
}

func lockError(cause error) error {
	return fmt.Errorf("take the lock: %w; check that its folder is writable", cause)
}

// Create moves a finished database into place, over any other. So a crash
// cannot leave an empty file, and an empty file is always damage.
func (l Locked) Create(fill func(*bolt.Tx) error) error {
	draft := l.db.Path + ".new"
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
	if err := Rename(draft, l.db.Path); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(l.db.Path))
}

// View calls read if the file is whole.
func (l Locked) View(read func(*bolt.Tx) error) error { return l.db.transact(true, read) }

// Update commits what change does, unless it returns an error. Opening for
// writing already reads pages, so a View before it names damage more exactly.
func (l Locked) Update(change func(*bolt.Tx) error) error { return l.db.transact(false, change) }

func (d Database) transact(readOnly bool, use func(*bolt.Tx) error) (err error) {
	info, err := os.Stat(d.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return d.Damaged("it was deleted")
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return d.Damaged("it is not a regular file")
	case info.Size() == 0:
		return d.Damaged("it was emptied")
	}

	// bbolt trusts its pages: on a damaged one it panics, or faults in its memory map.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = d.Damaged(fmt.Sprint(cause))
		}
	}()
	db, err := bolt.Open(d.Path, 0o600, &bolt.Options{ReadOnly: readOnly, Timeout: time.Second})
	if err != nil {
		return d.openError(err, info.Size())
	}
	defer db.Close()
	run := db.Update
	if readOnly {
		run = db.View
	}
	return run(func(tx *bolt.Tx) error {
		if tx.Size() > info.Size() {
			return d.Damaged("it was cut short")
		}
		return use(tx)
	})
}

// openError reports damage only where the file's own bytes show it. The remedy
// for damage is to give the file up, so any other failure, such as a lock or a
// memory map that the system refuses, is passed on as it is.
func (d Database) openError(cause error, size int64) error {
	const smallest = 4 * 4096 // a new database has four pages
	switch {
	case errors.Is(cause, bolterrors.ErrTimeout):
		return fmt.Errorf("another program holds %s; close it: %w", d.Path, cause)
	case size < smallest:
		return d.Damaged("it was cut short")
	case errors.Is(cause, bolterrors.ErrInvalid),
		errors.Is(cause, bolterrors.ErrChecksum),
		errors.Is(cause, bolterrors.ErrVersionMismatch):
		// bbolt also calls a header invalid when the system failed to read it.
		unreadable := readStart(d.Path, smallest)
		if unreadable == nil {
			return d.Damaged(cause.Error())
		}
		cause = unreadable
	}
	return fmt.Errorf("this machine could not open %s: %w; the file may well be sound, so leave it where it is", d.Path, cause)
}

// readStart finds out whether the first n bytes of a file can be read.
func readStart(path string, n int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.CopyN(io.Discard, file, n)
	return err
}
