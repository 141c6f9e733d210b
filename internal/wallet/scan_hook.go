package wallet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/pinbuy/pinbuy/internal/disk"
)

const (
	keptName = "pre-commit.before-buyer"
	// Git brings its own sh, on Windows too. The binary's path is in the clone's
	// config, since a hook may be a tracked file. If the binary has moved, PATH
	// is tried, and failing that the commit stops.
	pathKey  = "buyer.path"
	scanLine = `(b=$(git config ` + pathKey + `); [ -x "$b" ] || b=buyer; "$b" scan --staged) || exit 1 # buyer scan` + "\n"
	runKept  = `kept="$(dirname "$0")/` + keptName + `"` + "\n" + `[ ! -x "$kept" ] || exec "$kept" "$@"` + "\n"
)

var (
	shellScript = pattern(`^#!.*\b(?:ba|da|z)?sh\b.*\n`)
	ourLine     = pattern(`(?m)^.* # buyer scan\r?\n`)
)

// A Hook is an installed pre-commit hook.
type Hook struct {
	Path string `json:"hook"`
	Kept string `json:"kept,omitempty"` // where the earlier hook was moved; it runs after the scan

	// Python is set if the hook also runs the class's scan, which needs an interpreter.
	Python bool `json:"runs_class_scan,omitempty"`
}

// InstallHook makes git run binary's staged scan before each commit in dir. An
// existing shell hook gains one line and keeps its name, on which hook managers
// rely. Any other is moved aside and called.
func InstallHook(ctx context.Context, dir, binary string) (Hook, error) {
	hooks, err := git(ctx, dir, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	if err != nil {
		return Hook{}, err
	}
	if _, err := git(ctx, dir, "config", "--local", pathKey, filepath.ToSlash(binary)); err != nil {
		return Hook{}, err
	}
	hook := Hook{Path: filepath.Join(strings.TrimRight(hooks, "\r\n"), "pre-commit")}
	script := "#!/bin/sh\n"
	switch info, err := os.Lstat(hook.Path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return Hook{}, err
	default:
		// A link's target is shared, and a hook that is switched off must stay off.
		editable := info.Mode().IsRegular() && (runtime.GOOS == "windows" || info.Mode()&0o100 != 0)
		if old, err := os.ReadFile(hook.Path); err == nil && editable && shellScript().Match(old) {
			script = ourLine().ReplaceAllString(string(old), "")
			break
		}
		hook.Kept = filepath.Join(filepath.Dir(hook.Path), keptName)
		if _, err := os.Lstat(hook.Kept); err == nil {
			return Hook{}, fmt.Errorf("%s and %s both exist; merge or remove one, then run this again", hook.Path, hook.Kept)
		}
		if err := os.Rename(hook.Path, hook.Kept); err != nil {
			return Hook{}, err
		}
		script += runKept
	}
	shebang, body, _ := strings.Cut(script, "\n")
	hook.Python = strings.Contains(body, "scan_secrets.py")
	return hook, disk.Write(hook.Path, []byte(shebang+"\n"+scanLine+body), 0o755)
}
