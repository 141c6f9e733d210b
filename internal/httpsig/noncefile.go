package httpsig

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/gofrs/flock"
	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/pinbuy/pinbuy/internal/disk"
)

const (
	formatVersion = 1 // the sequence of formatBucket
	formatBucket  = "pinbuy nonces"
	spentBucket   = "spent"
	expiryBucket  = "expiry"

	lockWait = 5 * time.Second
)

// A nonceFile is the path of a bbolt database of nonces.
type nonceFile string

func (f nonceFile) lockPath() string { return string(f) + ".lock" }

func damaged(cause string) error {
	return fmt.Errorf("damaged or lost (%s); delete it and start the server again", cause)
}

// prepare creates the file if there is none, and audits it.
func (f nonceFile) prepare(now int64) error {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return err
	}
	// A lock left behind shows that a file was lost, and that one may have held
	// signatures from clocks that run ahead.
	if _, err := os.Lstat(f.lockPath()); err == nil {
		now += clockSkew + 1
	}
	return f.locked(func() error {
		if _, err := os.Lstat(string(f)); errors.Is(err, fs.ErrNotExist) {
			if err := f.create(now); err != nil {
				return err
			}
		}
		return f.view(tables.audit)
	})
}

// create builds the file under another name, so that a crash cannot leave an
// empty one that would pass for damage.
func (f nonceFile) create(since int64) error {
	draft := string(f) + ".new"
	if err := os.Remove(draft); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	db, err := bolt.Open(draft, 0o600, nil)
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bolt.Tx) error {
		for _, name := range []string{formatBucket, spentBucket, expiryBucket} {
			if _, err := tx.CreateBucket([]byte(name)); err != nil {
				return err
			}
		}
		return errors.Join(tx.Bucket([]byte(formatBucket)).SetSequence(formatVersion), tx.Bucket([]byte(expiryBucket)).SetSequence(uint64(since)))
	})
	if err = errors.Join(err, db.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft, string(f)); err != nil {
		return err
	}
	return disk.SyncDir(filepath.Dir(string(f)))
}

// update commits what change does, unless it returns an error.
func (f nonceFile) update(change func(tables) error) error {
	return f.locked(func() error {
		// Opening for writing would take an emptied file for a new one, and
		// read past the end of a shortened one.
		if err := f.view(func(tables) error { return nil }); err != nil {
			return err
		}
		db, err := bolt.Open(string(f), 0o600, &bolt.Options{Timeout: lockWait})
		if err != nil {
			return err
		}
		defer db.Close()
		return db.Update(func(tx *bolt.Tx) error { return withTables(tx, change) })
	})
}

// view calls read if the file is whole.
func (f nonceFile) view(read func(tables) error) error {
	info, err := os.Stat(string(f))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return damaged("it is gone")
	case err != nil:
		return err
	case !info.Mode().IsRegular() || info.Size() == 0:
		return damaged("it is empty or not a regular file")
	}
	db, err := bolt.Open(string(f), 0, &bolt.Options{ReadOnly: true, Timeout: lockWait})
	if _, system := errors.AsType[*fs.PathError](err); system || errors.Is(err, bolterrors.ErrTimeout) {
		return err
	} else if err != nil {
		return damaged(err.Error())
	}
	defer db.Close()
	return db.View(func(tx *bolt.Tx) error {
		if tx.Size() > info.Size() {
			return damaged("it is cut short")
		}
		return withTables(tx, read)
	})
}

func withTables(tx *bolt.Tx, use func(tables) error) error {
	format, t := tx.Bucket([]byte(formatBucket)), tables{tx.Bucket([]byte(spentBucket)), tx.Bucket([]byte(expiryBucket))}
	switch {
	case format == nil:
		return errors.New("it holds some other database; give the nonces a file of their own")
	case format.Sequence() != formatVersion:
		return fmt.Errorf("it has format %d and this buyer reads format %d; use the buyer that wrote it", format.Sequence(), formatVersion)
	case t.spent == nil || t.expiry == nil:
		return damaged("a table is missing")
	}
	return use(t)
}

// locked runs work while no other process uses the file. bbolt's own lock
// cannot cover creation, and is polled so rarely that a busy process would
// starve the others.
func (f nonceFile) locked(work func() error) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	lock := flock.New(f.lockPath())
	if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
		return fmt.Errorf("cannot lock it; check its folder and any other server that uses it: %w", err)
	}
	defer lock.Close()

	// bbolt meets a damaged page with a panic or a memory fault.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if p := recover(); p != nil {
			err = damaged(fmt.Sprint(p))
		}
	}()
	return work()
}
