package cli

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	// holds FOLDER TEXT demands that some file under the folder holds the text.
	scriptCommands["holds"] = func(ts *testscript.TestScript, neg bool, args []string) {
		var holders []string
		ts.Check(filepath.WalkDir(ts.MkAbs(args[0]), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			content, err := os.ReadFile(path)
			if bytes.Contains(content, []byte(args[1])) {
				holders = append(holders, path)
			}
			return err
		}))
		if (holders != nil) == neg {
			ts.Fatalf("%q is in %q", args[1], holders)
		}
	}
	// replace FILE OLD NEW edits a file in place.
	scriptCommands["replace"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), bytes.ReplaceAll([]byte(ts.ReadFile(args[0])), []byte(args[1]), []byte(args[2])), 0o600))
	}
}
