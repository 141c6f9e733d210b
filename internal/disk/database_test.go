package disk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	bolt "go.etcd.io/bbolt"
)

var errDamaged = errors.New("damaged")

func nothing(*bolt.Tx) error { return nil }

func newDatabase(t *testing.T) Database {
	t.Helper()
	path := filepath.Join(t.TempDir(), "db")
	d := Database{Path: path, LockPath: path + ".lock", Damaged: func(string) error { return errDamaged }}
	err := d.Lock(t.Context(), func(l Locked) error { return errors.Join(l.Create(nothing), l.Update(nothing), l.View(nothing)) })
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestABrokenFileIsDamaged(t *testing.T) {
	for name, spoil := range map[string]func(path string) error{
		"deleted":     os.Remove,
		"emptied":     func(path string) error { return os.Truncate(path, 0) },
		"one header":  func(path string) error { return os.Truncate(path, 5000) },
		"two headers": func(path string) error { return os.Truncate(path, int64(2*os.Getpagesize())) },
		"replaced":    func(path string) error { return os.WriteFile(path, []byte("text"), 0o600) },
		"zeroed":      func(path string) error { return os.WriteFile(path, make([]byte, 1<<16), 0o600) },
	} {
		d := newDatabase(t)
		if err := spoil(d.Path); err != nil {
			t.Fatal(err)
		}
		if err := d.View(nothing); !errors.Is(err, errDamaged) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAFailureOfTheSystemIsNotDamage(t *testing.T) {
	d := newDatabase(t)
	// bbolt returns the first two bare, and flattens the others to text.
	for _, cause := range []error{
		syscall.ENOLCK, syscall.ENOMEM, fmt.Errorf("truncate: %s", "not enough space"), fmt.Errorf("madvise: %s", "invalid argument"),
	} {
		if err := d.openError(cause, 1<<15); errors.Is(err, errDamaged) || !errors.Is(err, cause) {
			t.Errorf("%v became %v", cause, err)
		}
	}
}

func TestABusyFileIsNotDamaged(t *testing.T) {
	d := newDatabase(t)
	err := d.Lock(t.Context(), func(l Locked) error {
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		if err := d.Lock(ended, func(Locked) error { return nil }); !errors.Is(err, ErrBusy) {
			t.Errorf("a second lock: %v", err)
		}
		return l.Update(func(*bolt.Tx) error { return l.View(nothing) })
	})
	if err == nil || errors.Is(err, errDamaged) {
		t.Errorf("a read during a write: %v", err)
	}
}
