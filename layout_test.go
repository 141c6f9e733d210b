package pinbuy_test

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/pinbuy/pinbuy/"

// imports returns what a package's non-test files import, and what the module's
// packages among those import in turn.
func imports(t *testing.T, dir string) []string {
	pkg, err := build.ImportDir(dir, 0)
	if _, empty := err.(*build.NoGoError); err != nil && !empty { //nolint:errorlint // ImportDir does not wrap
		t.Fatal(err)
	}
	var all []string
	for _, path := range pkg.Imports {
		own, isOwn := strings.CutPrefix(path, module)
		if all = append(all, own); isOwn {
			all = append(all, imports(t, own)...)
		}
	}
	return all
}

func TestThePureCoreTouchesNoNetworkDiskOrDatabase(t *testing.T) {
	for _, dir := range []string{"pin", "verify", "receipt"} {
		for _, path := range imports(t, dir) {
			if slices.Contains([]string{"os", "net", "net/http", "go.etcd.io/bbolt", "buyer", "cards"}, path) {
				t.Errorf("%s imports %s", dir, path)
			}
		}
	}
}

func TestImportsRunOneWay(t *testing.T) {
	// What buyer wires together cannot import it back, or the compiler would
	// object. These are the packages that it does not wire.
	for _, dir := range []string{"internal/sandbox/fault", "internal/agent/httpsig", "internal/rail/letmebuy/merchant", "internal/policy/roles", "internal/agent/urlguard"} {
		if slices.Contains(imports(t, dir), "buyer") {
			t.Errorf("%s imports buyer", dir)
		}
	}
	if slices.Contains(imports(t, "buyer"), "internal/sandbox/fault") {
		t.Error("the pipeline imports its own faults")
	}
}

func TestOnlyFivePackagesArePublic(t *testing.T) {
	var public []string
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || path == "." {
			return err
		}
		if name := entry.Name(); name == "internal" || name == "node_modules" || name[0] == '.' {
			return filepath.SkipDir
		}
		if pkg, _ := build.ImportDir(path, 0); len(pkg.GoFiles) > 0 && !pkg.IsCommand() {
			public = append(public, path)
		}
		return nil
	})
	if want := []string{"buyer", "cards", "pin", "receipt", "verify"}; err != nil || !slices.Equal(public, want) {
		t.Errorf("public packages %v, want %v (%v)", public, want, err)
	}
}
