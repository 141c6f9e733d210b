package disk_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/disk"
)

func TestOnlyABrokenFileIsDamaged(t *testing.T) {
	errDamaged, nothing := errors.New("damaged"), func(*bolt.Tx) error { return nil }
	for name, spoil := range map[string]func(path string) error{
		"deleted":   os.Remove,
		"emptied":   func(path string) error { return os.Truncate(path, 0) },
		"cut short": func(path string) error { return os.Truncate(path, int64(2*os.Getpagesize())) },
		"replaced":  func(path string) error { return os.WriteFile(path, []byte("text"), 0o600) },
	} {
		f := disk.Bolt{Path: filepath.Join(t.TempDir(), "db"), Damaged: func(string) error { return errDamaged }}
		if err := errors.Join(f.Create(nothing), f.Update(nothing), f.View(nothing), spoil(f.Path)); err != nil {
			t.Fatal(err)
		}
		if err := f.View(nothing); !errors.Is(err, errDamaged) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestABusyFileIsNotDamaged(t *testing.T) {
	nothing := func(*bolt.Tx) error { return nil }
	f := disk.Bolt{Path: filepath.Join(t.TempDir(), "db"), Damaged: func(cause string) error {
		t.Errorf("called damaged: %s", cause)
		return nil
	}}
	if err := f.Create(nothing); err != nil {
		t.Fatal(err)
	}
	if err := f.Update(func(*bolt.Tx) error { return f.View(nothing) }); err == nil {
		t.Error("it was read during a write")
	}
}
