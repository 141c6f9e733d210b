//go:build unix

package cards

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestRow56UnixKeyFiles(t *testing.T) {
	playVariants(t, 0, []variant{
		badKey("mode 0644", "a key file that only you can read", func(w *world) string { return w.write("keys/buyer.json", keyList(w.BuyerKey()), 0o644) }),
		badKey("a link into a git work tree", outsideGit, func(w *world) string {
			link := filepath.Join(w.config.Home, "keys", "link.json")
			w.must(os.Symlink(inWorkTree(w), link))
			return link
		}),
		badKey("a FIFO", "a regular file", func(w *world) string {
			pipe := filepath.Join(w.config.Home, "pipe")
			w.must(syscall.Mkfifo(pipe, 0o600))
			return pipe
		}),
	})
}
