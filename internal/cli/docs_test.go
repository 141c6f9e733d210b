package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pinbuy/pinbuy/internal/cli/app"
)

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	buyerLine  = regexp.MustCompile(`(?m)^(?:go run \./cmd/)?(buyer .*?)(?:\s+#(?: exit (\d))?.*)?$`)
	link       = regexp.MustCompile(`\]\(([^):#]+)[#)]`)
)

func pages(t *testing.T) map[string]string {
	paths, _ := filepath.Glob("../../docs/*.md")
	all := map[string]string{}
	for _, path := range append(paths, "../../README.md") {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all[path] = string(page)
	}
	return all
}

// TestDocumentedCommandsRun runs the buyer lines in each page's sh blocks, in
// order, in a new git repository beside a loopback devnet. A line exits 0 unless
// its comment starts with "exit N", and any question is answered with yes.
func TestDocumentedCommandsRun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for path, page := range pages(t) {
		var script strings.Builder
		for _, block := range shellBlock.FindAllStringSubmatch(page, -1) {
			for _, line := range buyerLine.FindAllStringSubmatch(block[1], -1) {
				command := strings.ReplaceAll(strings.ReplaceAll(line[1], "'", "''"), `"`, "'")
				fmt.Fprintf(&script, "stdin $WORK/yes\nexits %s %s\n", (line[2] + "0")[:1], command)
			}
		}
		if script.Len() == 0 {
			continue
		}
		whole := "[!exec:git] skip\ndevnet\nfaucet\nexec git init -q project\ncd project\n" + script.String() + "-- yes --\ny\n"
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(path)+".txtar"), []byte(whole), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	testscript.Run(t, testscript.Params{Dir: dir, Setup: isolate, Cmds: map[string]scriptCommand{
		"devnet": scriptCommands["devnet"], "exits": exits,
		"faucet": func(ts *testscript.TestScript, _ bool, _ []string) {
			config := fmt.Sprintf("[devnet]\nfaucet = %q\n", ts.Getenv("FAUCET"))
			ts.Check(os.MkdirAll(ts.Getenv("BUYER_HOME"), 0o700))
			ts.Check(os.WriteFile(filepath.Join(ts.Getenv("BUYER_HOME"), "config.toml"), []byte(config), 0o600))
		},
	}})
}

func TestDocumentedLinksExist(t *testing.T) {
	for path, page := range pages(t) {
		for _, target := range link.FindAllStringSubmatch(page, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), target[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestEveryCommandIsDocumentedAndHasAnExample(t *testing.T) {
	page := pages(t)[filepath.FromSlash("../../docs/commands.md")]
	for _, cmd := range rootCommand(&app.App{Out: &app.Printer{}}).Commands() {
		cobras := cmd.Name() == "help" || cmd.Name() == "completion"
		if !cobras && !cmd.IsAdditionalHelpTopicCommand() && (cmd.Example == "" || !strings.Contains(page, "`"+cmd.Name())) {
			t.Errorf("%s lacks an example or a line in docs/commands.md", cmd.Name())
		}
	}
}
