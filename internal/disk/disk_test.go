package disk

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWriteReplacesAndReadTextHoldsItsLimit(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	path := filepath.Join(dir, "file")
	for _, content := range []string{"first", "\xef\xbb\xbfsecond"} {
		if err := Write(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := ReadText(path, 9); err != nil || string(got) != "second" {
		t.Errorf("read %q, %v", got, err)
	}
	if left, _ := os.ReadDir(dir); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
	if _, err := ReadText(path, 8); err == nil || !strings.Contains(err.Error(), "the limit is 8") {
		t.Errorf("over the limit: %v", err)
	}
	if _, err := ReadText(dir, 1<<20); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("a folder: %v", err)
	}
}
