package cli

import (
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	// forge FILE OLD NEW replaces text that the file must hold.
	scriptCommands["forge"] = func(ts *testscript.TestScript, _ bool, args []string) {
		content := ts.ReadFile(args[0])
		if !strings.Contains(content, args[1]) {
			ts.Fatalf("%s does not hold %s", args[0], args[1])
		}
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(content, args[1], args[2])), 0o600))
	}
}
