package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
)

// Path expands a leading ~, alone or before a slash. Windows shells leave that
// to the program, and an MCP host starts it with no shell at all.
func Path(typed string) string {
	if rest, ok := strings.CutPrefix(typed, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		if user, err := os.UserHomeDir(); err == nil {
			return filepath.Join(user, rest)
		}
	}
	return typed
}

// resolve expands a leading ~ and places a relative path in dir.
func resolve(dir, path string) string {
	path = Path(path)
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Expanded is Path, and fails on what else only a shell could have expanded:
// a variable, another user's ~, or quotes. Taken as they stand, these would
// name a new folder under each working folder.
func Expanded(typed string) (string, error) {
	path := Path(typed)
	if !strings.ContainsAny(path, "~$%{`\"'") {
		return path, nil
	}
	if _, err := os.Lstat(path); err == nil && filepath.IsAbs(path) {
		return path, nil // an odd name, but the same one from everywhere
	}
	left := regexp.MustCompile(`^\s*["'~` + "`" + `]|(^|[/\\])\s*(\$[{(]?[A-Za-z_][\w:.]*[})]?|%[A-Za-z_][\w()]*%|\{\{?[\w:. ]+\}\}?)|\$\{[\w:.]+\}`).FindString(path)
	if left == "" {
		return path, nil
	}
	return "", fmt.Errorf("the path holds %s, which no shell has expanded; write the whole path, or begin it with ~/", strings.Trim(left, `/\ `))
}

// homeDir returns the home as an absolute path. Two spellings of one home must
// never give two journals, or a request id could pay once in each.
func homeDir(flag string) (string, error) {
	if typed := cmp.Or(strings.TrimSpace(flag), env("BUYER_HOME")); typed != "" {
		dir, err := Expanded(typed)
		if err != nil {
			return "", fmt.Errorf("--home or BUYER_HOME: %w", err)
		}
		return filepath.Abs(dir)
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		dir = Path(env("XDG_CONFIG_HOME")) // the standard library takes its ~ for a relative path
	}
	if !filepath.IsAbs(dir) {
		return "", fmt.Errorf("no folder for the journal (%w); name one with --home or BUYER_HOME",
			cmp.Or(err, fmt.Errorf("%s is not a whole path", dir)))
	}
	return filepath.Join(dir, "buyer"), nil
}

// OnlyHome resolves the home and no other setting, and reads no file.
func OnlyHome(flags Options) (Settings, error) {
	home, err := homeDir(flags.Home)
	return Settings{Options: Options{Home: home}, flags: flags}, err
}

// HomeIsRelative reports whether another working folder would give another home.
func (s Settings) HomeIsRelative() bool {
	typed := cmp.Or(strings.TrimSpace(s.flags.Home), env("BUYER_HOME"))
	return typed != "" && !filepath.IsAbs(Path(typed))
}

var errBackslash = errors.New(`a path holds a control character such as a backspace, because a backslash in "double quotes" begins an escape; ` +
	`write Windows paths in 'single quotes', or with forward slashes`)

// checkPaths catches a Windows path in double quotes, where TOML has read the
// \b of "keys\buyer.json" as a backspace.
func (f file) checkPaths() error {
	paths := []string{string(f.Roles.Bundle)}
	for _, s := range []section{f.section, f.Sandbox, f.Devnet, f.Mainnet} {
		paths = append(paths, s.Keypair, s.OwnerKeypair)
	}
	for _, path := range paths {
		if strings.ContainsFunc(path, unicode.IsControl) {
			return errBackslash
		}
	}
	return nil
}
