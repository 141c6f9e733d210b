// Package disk reads files within a limit, writes files so that a crash leaves
// the old content or the new, and shares a bbolt database between processes.
package disk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/pinbuy/pinbuy/internal/text"
)

// Read returns a regular file of at most limit bytes. Every file in the home is
// read through it, so that none can exhaust the memory or block the reader.
func Read(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if dangling := danglingLink(path); dangling != nil {
			return nil, dangling
		}
	}
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s has %d bytes; the limit is %d", path, info.Size(), limit)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	saved := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	size, err := saved.ReadFrom(io.LimitReader(file, limit+1))
	if size > limit {
		return nil, fmt.Errorf("%s grew past its limit of %d bytes", path, limit)
	}
	return saved.Bytes(), err
}

// ReadText is Read for a file that people save, and returns it as UTF-8.
func ReadText(path string, limit int64) ([]byte, error) {
	saved, err := Read(path, limit)
	if err != nil {
		return nil, err
	}
	return text.Decode(saved)
}

// danglingLink reports a link, at path or above it, to something that is gone.
// The error is not fs.ErrNotExist: a file that was meant to be there must not
// pass for one that was never written.
func danglingLink(path string) error {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Stat(path); err == nil {
			break
		}
		if target, err := os.Readlink(path); err == nil {
			return fmt.Errorf("%s is a link to %s, which does not exist; restore that, or remove the link", path, target)
		}
	}
	return nil
}

// Write replaces the file at path durably, making its folder if need be.
func Write(path string, data []byte, perm fs.FileMode) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	tmp, err := os.CreateTemp(dir, ".tmp-*")
	if err != nil {
		return err
	}
	_, err = tmp.Write(data)
	err = errors.Join(err, tmp.Chmod(perm), tmp.Sync(), tmp.Close())
	if err == nil {
		err = Rename(tmp.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(tmp.Name()))
	}
	return SyncDir(dir)
}

// SyncDir makes the names in dir durable. Windows has no such call.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}

// Resolve gives a folder one name, however it was reached.
func Resolve(dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		return target
	}
	return dir
}
