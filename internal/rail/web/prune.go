package web

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// leastFileBytes is what a file takes on disk however short it is. Counting that
// bounds the number of files too.
const leastFileBytes = 4096

// Prune removes the bodies that are older than maxAge, and then the oldest until the
// rest take at most maxBytes. It spares those that a retry may still come for.
func (b Bodies) Prune(maxAge time.Duration, maxBytes uint64) {
	var total uint64
	for _, file := range newestFirst(string(b)) {
		size := uint64(max(file.Size(), leastFileBytes)) //nolint:gosec // it is positive
		age := time.Since(file.ModTime())
		if age > retryWindow && (age > maxAge || total+size > maxBytes) {
			b.remove(file.Name())
		} else {
			total += size
		}
	}
}

// Prune removes the notes that no retry can use any more.
func (u *Unanswered) Prune() {
	for _, file := range newestFirst(u.dir) {
		if time.Since(file.ModTime()) > retryWindow {
			_ = os.Remove(filepath.Join(u.dir, file.Name())) // another process may have been first
		}
	}
}

// newestFirst lists a folder's files. What cannot be listed now is left for the next time.
func newestFirst(dir string) (files []fs.FileInfo) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files
}
