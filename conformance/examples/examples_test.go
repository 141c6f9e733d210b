//go:build conformance && unix

// Package examples builds and runs the Go programs that users are shown, from
// outside the module and against today's code.
package examples

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const (
	release  = "3d9dbdf"
	module   = "github.com/pinbuy/pinbuy"
	checkout = "../.."
)

func run(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "BUYER_HOME="+t.TempDir())
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// outsideModule makes a module of a user's, which cannot import what is internal.
func outsideModule(t *testing.T) string {
	dir := t.TempDir()
	root, _ := filepath.Abs(checkout)
	run(t, root, "cp", "go.mod", "go.sum", dir)
	run(t, dir, "go", "mod", "edit", "-module=example.com/user", "-require="+module+"@v0.0.0", "-replace="+module+"="+root)
	return dir
}

// snippets holds the Go blocks of the release's manual, each in the surroundings
// that its page assumes, and checks what the page says that it does.
const snippets = `package snippets

import (
	"context"
	"io"
	"log"
	"net/http"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/pinbuy/pinbuy/buyer"
)

var ctx = context.Background()

func TestReadme(t *testing.T) {
	{{README.md}}
	if err != nil || outcome.Kind != buyer.Landed {
		t.Fatal(outcome, err)
	}
}

func TestSandboxAndTransport(t *testing.T) {
	{{docs/sandbox.md}}
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	url, payee := box.Seller+"/v2", solana.PublicKey{}
	{{docs/x402.md}}
	if err != nil {
		t.Fatal(err)
	}
	if body, err := io.ReadAll(response.Body); err != nil || response.StatusCode != http.StatusOK || len(body) == 0 {
		t.Fatal(response.Status, string(body), err)
	}
}
`

func TestTheDocumentedProgramsRun(t *testing.T) {
	dir := outsideModule(t)
	released := func(path string) string { return run(t, checkout, "git", "show", release+":"+path) }

	// The release's example of verify imported an internal package, so no user can have copied it.
	for _, path := range []string{"buyer/example_test.go", "buyer/example_sandbox_test.go", "cards/example_test.go", "pin/example_test.go"} {
		write(t, filepath.Join(dir, "released", path), released(path))
	}
	goBlock := regexp.MustCompile("(?s)```go\n(.*?)```")
	filled := regexp.MustCompile(`\{\{.*\}\}`).ReplaceAllStringFunc(snippets, func(page string) string {
		return goBlock.FindStringSubmatch(released(strings.Trim(page, "{}")))[1]
	})
	write(t, filepath.Join(dir, "released", "snippets", "snippets_test.go"), filled)

	for path := range strings.FieldsSeq(run(t, checkout, "git", "ls-files", "*/example*_test.go")) {
		write(t, filepath.Join(dir, "today", path), run(t, checkout, "cat", path))
	}

	out := run(t, dir, "go", "test", "-count=1", "-v", "./...")
	for _, name := range []string{"Example", "ExampleStartSandbox", "ExampleRunner_Play", "ExampleNew", "ExampleCheck", "TestReadme", "TestSandboxAndTransport"} {
		if !strings.Contains(out, "--- PASS: "+name+" ") {
			t.Errorf("%s did not run:\n%s", name, out)
		}
	}
}
