//go:build unix

package wallet

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/pinbuy/pinbuy/internal/disk"
)

// keptPrivate reports whether other users are kept from a key file. Either it is
// its owner's alone, or root has handed it to this service as a credential.
func keptPrivate(path string, info fs.FileInfo) bool {
	mode := info.Mode().Perm()
	if mode&0o077 == 0 {
		return true
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || stat.Uid != 0 {
		return false
	}
	return isCredential(mode, os.Geteuid() == 0, closedToOthers(disk.Resolve(path)))
}

// isCredential judges a file that root owns. It must be read-only to this
// process, and out of reach for users that root has not chosen. A group may read
// it: systemd grants a credential by an ACL, which shows as the group's bits.
func isCredential(mode fs.FileMode, runningAsRoot, inClosedFolder bool) bool {
	writable := mode&0o022 != 0 || runningAsRoot && mode&0o200 != 0
	public := mode&0o004 != 0 && !inClosedFolder
	return !writable && !public
}

// closedToOthers reports whether a folder on the way to path keeps other users
// out. Docker mounts a secret with mode 0444, in a folder that only its container has.
func closedToOthers(path string) bool {
	if strings.HasPrefix(path, "/run/secrets/") {
		return true
	}
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && info.Mode().Perm()&0o001 == 0 {
			return true
		}
	}
	return false
}
