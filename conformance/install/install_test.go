//go:build conformance && unix

// Package install tests both ways to install buyer: the archive that `make dist`
// builds for this machine, and `go install` of the last commit from a local git
// URL. Each binary must work outside the checkout.
//
// The tests need make, git and tar, and no network once the modules are cached:
//
//	go test -tags conformance ./conformance/install
package install

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const (
	module   = "github.com/pinbuy/pinbuy"
	checkout = "../.."
)

func TestArchive(t *testing.T) {
	const version = "v9.8.7"
	dist := t.TempDir()
	run(t, checkout, os.Environ(), "make", "dist", "DIST="+dist, "VERSION="+version, "TARGETS="+runtime.GOOS+"/"+runtime.GOARCH)
	run(t, dist, os.Environ(), "sha256sum", "--check", "SHA256SUMS")
	name := strings.Join([]string{"buyer", version, runtime.GOOS, runtime.GOARCH}, "_")
	run(t, dist, os.Environ(), "tar", "-xzf", name+".tar.gz")
	docs, _ := filepath.Glob(filepath.Join(dist, name, "docs", "*.md"))
	for _, path := range append(docs, filepath.Join(dist, name, "README.md"), filepath.Join(dist, name, "LICENSE")) {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Error(err)
		}
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[#)]`).FindAllSubmatch(page, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), string(link[1]))); err != nil {
				t.Errorf("%s links to %s, which the archive lacks", filepath.Base(path), link[1])
			}
		}
	}
	binary := filepath.Join(dist, name, "buyer")
	if built := run(t, dist, os.Environ(), "go", "version", "-m", binary); !strings.Contains(built, "CGO_ENABLED=0") {
		t.Errorf("the binary is not static:\n%s", built)
	}
	if got := use(t, binary); got != version {
		t.Errorf("the version is %q, want %q", got, version)
	}
}

func TestGoInstall(t *testing.T) {
	commit := run(t, checkout, os.Environ(), "git", "rev-parse", "HEAD")
	root := run(t, checkout, os.Environ(), "git", "rev-parse", "--show-toplevel")
	run(t, checkout, os.Environ(), "go", "mod", "download")
	cached := run(t, checkout, os.Environ(), "go", "env", "GOMODCACHE")
	bin := t.TempDir()
	run(t, bin, append(os.Environ(),
		"GOBIN="+bin, "GOMODCACHE="+t.TempDir(), "GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0",
		// This module comes from the checkout, and all others from the cache.
		"GONOPROXY="+module, "GOPROXY=file://"+cached+"/cache/download", "GOSUMDB=off",
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+root+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
	), "go", "install", module+"/cmd/buyer@"+commit)

	tags := strings.Fields(run(t, checkout, os.Environ(), "git", "tag", "--points-at", commit))
	if got := use(t, filepath.Join(bin, "buyer")); !strings.HasSuffix(got, commit[:12]) && !slices.Contains(tags, got) {
		t.Errorf("the version is %q, which does not name commit %s", got, commit)
	}
}

// use runs a binary as a new user would, and returns its version.
func use(t *testing.T, binary string) (version string) {
	t.Helper()
	dir := t.TempDir()
	env := []string{"HOME=" + t.TempDir()}
	var got struct{ Kind, Version string }
	for _, args := range [][]string{{"buy", "one espresso", "--json"}, {"version", "--json"}} {
		if err := json.Unmarshal([]byte(run(t, dir, env, binary, args...)), &got); err != nil {
			t.Fatal(err)
		}
	}
	if got.Kind != "landed" {
		t.Errorf("the purchase is %q, want landed", got.Kind)
	}
	for command, score := range map[string]string{"smoke": "6 of 6", "cards": "4 of 4"} {
		if out := run(t, dir, env, binary, command); !strings.Contains(out, score) {
			t.Errorf("%s does not score %s:\n%s", command, score, out)
		}
	}
	return got.Version
}

// run returns the output of a command that must succeed.
func run(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, env, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}
