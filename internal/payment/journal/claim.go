package journal

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/pinbuy/pinbuy/internal/payment"
)

// Claim takes a request for this caller, or returns a nil release if a living
// caller has it. The system drops a claim when its process dies, so an open
// attempt that can be claimed has nobody working on it. Claims only spare
// wasted work: it is payment.Next that prevents a second payment.
func (j *Journal) Claim(key payment.Key) (release func(), err error) {
	dir := filepath.Join(j.home, "claims")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the home folder: %w; choose a writable one", err)
	}
	sum := sha256.Sum256([]byte(key.String()))
	path := filepath.Join(dir, fmt.Sprintf("%x", sum[:16]))
	file := flock.New(path)
	if got, err := file.TryLock(); !got {
		return nil, err
	}
	// The last holder may have removed the file after we opened it and before we held it.
	held, _ := file.Stat()
	if named, _ := os.Stat(path); !os.SameFile(held, named) {
		return nil, file.Close()
	}
	return func() { removeLocked(file) }, nil
}

// removeLocked removes a locked file, and lets go of it.
func removeLocked(file *flock.Flock) {
	stays := os.Remove(file.Path()) != nil // Windows cannot remove an open file
	_ = file.Close()
	if stays {
		_ = os.Remove(file.Path())
	}
}
