//go:build !unix

package wallet

import "io/fs"

// keptPrivate accepts any file. Windows has no permission bits: there the
// profile folder's ACL guards the file.
func keptPrivate(string, fs.FileInfo) bool { return true }
