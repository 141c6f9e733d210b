//go:build unix

package wallet

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestWhichOfRootsFilesAreCredentials(t *testing.T) {
	for name, c := range map[string]struct {
		mode               fs.FileMode
		root, closed, want bool
	}{
		"systemd":                       {0o440, false, true, true},
		"a group of the service's own":  {0o640, false, false, true},
		"a container's secret":          {0o444, true, true, true},
		"readable by every user":        {0o444, false, false, false},
		"writable by a group":           {0o660, false, true, false},
		"root's own key, left too open": {0o644, true, true, false},
	} {
		if got := isCredential(c.mode, c.root, c.closed); got != c.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestOnlyRootHandsOverACredential(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key.json")
	_, err := Create(path)
	must(t, err)
	must(t, os.Chmod(path, 0o440))
	if os.Geteuid() == 0 {
		_, err = Load(path)
		must(t, err)
		must(t, os.Chown(path, 65534, 65534))
	}
	_, err = Load(path)
	refused(t, err, "mode 0440")
}
