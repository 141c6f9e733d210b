// Package layout tests the rules that hold for the whole tree.
package layout

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/pinbuy/pinbuy/"

// folders run from the top down. A package imports from its own folder and from
// later ones, so no two folders import each other.
var folders = []string{
	"cmd", "bench", "conformance", "internal/testkit",
	"internal/cli", "internal/server", "internal/audit", "internal/doctor", "cards", "internal/fault",
	"buyer", "internal/merchant", "internal/home", "internal/policy", "internal/rail", "internal/httpsig",
	"internal/config", "internal/roles", "internal/sandbox", "internal/gecko", "internal/chain", "internal/wallet",
	"internal/payment", "internal/remote", "internal/disk",
	"verify", "receipt", "internal/program", "pin", "internal/words", "internal/text",
}

func placeOf(dir string) int {
	return slices.IndexFunc(folders, func(folder string) bool { return under(dir, folder) })
}

func under(dir, parent string) bool { return dir == parent || strings.HasPrefix(dir, parent+"/") }

// A tree maps each package's folder to what its non-test files import. The
// module's own packages go by their folders.
type tree map[string][]string

func readTree(t *testing.T) (all tree, libraries []string) {
	t.Chdir("../..")
	all = tree{}
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || path == "." {
			return err
		}
		if name := entry.Name(); name == "node_modules" || name == "testdata" || name == "bin" || name[0] == '.' {
			return filepath.SkipDir
		}
		if pkg, _ := build.ImportDir(path, 0); len(pkg.GoFiles) > 0 {
			dir := filepath.ToSlash(path)
			all[dir] = []string{}
			for _, imported := range pkg.Imports {
				all[dir] = append(all[dir], strings.TrimPrefix(imported, module))
			}
			if !pkg.IsCommand() {
				libraries = append(libraries, dir)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all, libraries
}

// reach returns what dir imports, directly or through the module's packages.
func (all tree) reach(dir string) []string {
	reached := slices.Clone(all[dir])
	for _, imported := range all[dir] {
		reached = append(reached, all.reach(imported)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(reached)))
}

func TestImportsRunOneWay(t *testing.T) {
	all, _ := readTree(t)
	for dir, imports := range all {
		if placeOf(dir) < 0 {
			t.Errorf("%s is in no folder of the layout", dir)
		}
		for _, imported := range imports {
			if _, own := all[imported]; own && placeOf(imported) < placeOf(dir) {
				t.Errorf("%s imports %s, which is above it", dir, imported)
			}
		}
	}
}

func TestTheEngineKnowsOnlyThePureCore(t *testing.T) {
	all, _ := readTree(t)
	for _, imported := range all["internal/payment"] {
		if _, own := all[imported]; own && !slices.Contains([]string{"pin", "verify", "receipt", "internal/text"}, imported) {
			t.Errorf("the engine imports %s", imported)
		}
	}
}

func TestWhatAPackageMustNotReach(t *testing.T) {
	all, _ := readTree(t)
	effects := []string{"os", "net", "go.etcd.io/bbolt"}
	for dir, forbidden := range map[string][]string{
		"pin": effects, "verify": effects, "receipt": effects, "internal/payment": effects, "internal/program": effects,
		"internal/payment/journal": {"net", "internal/policy", "internal/wallet"},
		"buyer":                    {"internal/fault"},
	} {
		if len(all[dir]) == 0 {
			t.Errorf("there is no package %s", dir)
		}
		for _, reached := range all.reach(dir) {
			// net/url only reads text.
			if reached != "net/url" && slices.ContainsFunc(forbidden, func(parent string) bool { return under(reached, parent) }) {
				t.Errorf("%s reaches %s", dir, reached)
			}
		}
	}
}

func TestOnlyFivePackagesArePublic(t *testing.T) {
	_, libraries := readTree(t)
	public := slices.DeleteFunc(libraries, func(dir string) bool { return under(dir, "internal") })
	if want := []string{"buyer", "cards", "pin", "receipt", "verify"}; !slices.Equal(public, want) {
		t.Errorf("public packages %v, want %v", public, want)
	}
}
