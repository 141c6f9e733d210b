package ledger

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/disk"
)

const bucketName = "ledger"

// A file is a bbolt database that is opened for each call, so that processes can share it.
type file struct{ path string }

// openFile returns the database in dir, first writing a new one if there is
// none or reset is set.
func openFile(dir string, reset bool, start func() (*memory, error)) (file, error) {
	f := file{path: filepath.Join(dir, "ledger.db")}
	if !reset && f.exists() {
		return f, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return f, fmt.Errorf("make the sandbox's folder: %w", err)
	}
	return f, f.db().Lock(context.Background(), func(db disk.Locked) error {
		if !reset && f.exists() {
			return nil // another process was first
		}
		m, err := start()
		if err != nil {
			return err
		}
		if err := replace(db, m.records); err != nil {
			return fmt.Errorf("write the sandbox's state: %w", err)
		}
		return nil
	})
}

func (f file) exists() bool {
	_, err := os.Stat(f.path)
	return err == nil
}

func (f file) db() disk.Database {
	damaged := func(cause string) error { return Damaged(f.path + ": " + cause) }
	return disk.Database{Path: f.path, LockPath: f.path + ".lock", Damaged: damaged}
}

func replace(db disk.Locked, all records) error {
	return db.Create(func(tx *bolt.Tx) error {
		b, err := tx.CreateBucket([]byte(bucketName))
		for key, value := range all {
			if err == nil {
				err = b.Put([]byte(key), value)
			}
		}
		return err
	})
}

func (f file) view(read func(table) error) error { return f.db().View(f.withTable(read)) }

func (f file) update(change func(table) error) error {
	return f.db().Lock(context.Background(), func(db disk.Locked) error { return db.Update(f.withTable(change)) })
}

func (f file) withTable(use func(table) error) func(*bolt.Tx) error {
	return func(tx *bolt.Tx) error {
		b := tx.Bucket([]byte(bucketName))
		if b == nil {
			return Damaged(f.path + " holds no ledger")
		}
		return use(bucket{b})
	}
}

type bucket struct{ *bolt.Bucket }

func (b bucket) get(key string) []byte              { return b.Get([]byte(key)) }
func (b bucket) put(key string, value []byte) error { return b.Put([]byte(key), value) }

func (b bucket) keys(prefix string) (keys []string) {
	c := b.Cursor()
	for key, _ := c.Seek([]byte(prefix)); bytes.HasPrefix(key, []byte(prefix)); key, _ = c.Next() {
		keys = append(keys, string(key))
	}
	return keys
}
