package httpsig

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/disk"
)

const (
	formatVersion   = 1 // the sequence of formatBucket
	formatBucket    = "pinbuy nonces"
	spentBucket     = "spent"
	expiryBucket    = "expiry"
	forgottenBucket = "forgotten" // made on first use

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
	return f.locked(func(db disk.Locked) error {
		if _, err := os.Lstat(string(f)); errors.Is(err, fs.ErrNotExist) {
			if err := createNonces(db, now); err != nil {
				return err
			}
		}
		return db.View(withTables(tables.audit))
	})
}

func (f nonceFile) db() disk.Database {
	return disk.Database{Path: string(f), LockPath: f.lockPath(), Damaged: damaged}
}

func createNonces(db disk.Locked, since int64) error {
	return db.Create(func(tx *bolt.Tx) error {
		for _, name := range []string{formatBucket, spentBucket, expiryBucket} {
			if _, err := tx.CreateBucket([]byte(name)); err != nil {
				return err
			}
		}
		return errors.Join(tx.Bucket([]byte(formatBucket)).SetSequence(formatVersion), tx.Bucket([]byte(expiryBucket)).SetSequence(uint64(since)))
	})
}

// update commits what change does, unless it returns an error.
func (f nonceFile) update(change func(tables) error) error {
	return f.locked(func(db disk.Locked) error {
		// Opening for writing would read past the end of a shortened file.
		if err := db.View(withTables(func(tables) error { return nil })); err != nil {
			return err
		}
		return db.Update(withTables(change))
	})
}

func withTables(use func(tables) error) func(*bolt.Tx) error {
	return func(tx *bolt.Tx) error {
		format := tx.Bucket([]byte(formatBucket))
		t := tables{tx.Bucket([]byte(spentBucket)), tx.Bucket([]byte(expiryBucket))}
		switch {
		case format == nil:
			return errors.New("it holds some other database; give the nonces a file of their own")
		case format.Sequence() != formatVersion:
			return fmt.Errorf("it has format %d and this buyer reads format %d; use the buyer that wrote it",
				format.Sequence(), formatVersion)
		case t.spent == nil || t.expiry == nil:
			return damaged("a table is missing")
		}
		return use(t)
	}
}

// locked runs work while no other process uses the file.
func (f nonceFile) locked(work func(disk.Locked) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	err := f.db().Lock(ctx, work)
	if errors.Is(err, disk.ErrBusy) {
		return fmt.Errorf("cannot lock it: %w; check any other server that uses it", err)
	}
	return err
}
