//go:build conformance && unix

// Package api shows that the check of the public API can fail.
package api

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestABreakFailsTheCheck(t *testing.T) {
	tree := t.TempDir()
	if out, err := exec.Command("sh", "-c", `git -C ../.. archive HEAD | tar -x -C "$0"`, tree).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	// A new parameter breaks whoever passes Open as a value, and leaves the module itself compiling.
	paths, _ := filepath.Glob(filepath.Join(tree, "buyer", "*.go"))
	for _, path := range paths {
		source, _ := os.ReadFile(path)
		if err := os.WriteFile(path, bytes.Replace(source, []byte("func Open(c Config"), []byte("func Open(c Config, _ ...int"), 1), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	out, err := exec.Command("../../.ci/apidiff", tree).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "Open: changed from") {
		t.Errorf("%v: %s", err, out)
	}
}
