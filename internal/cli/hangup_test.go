package cli

import (
	"os/exec"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"
)

// hangup sends the transcript's latest server SIGHUP.
func init() {
	scriptCommands["hangup"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		stored, _ := servers.Load(ts)
		ts.Check(stored.(*exec.Cmd).Process.Signal(syscall.SIGHUP))
	}
}
