package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	scriptCommands["serving"], scriptCommands["terminate"], scriptCommands["render"] = serving, terminate, render
}

// render FROM TO copies a file, with its variables filled in.
func render(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
}

// serving FLAGS... starts buyer serve on a free port, and sets $URL.
func serving(ts *testscript.TestScript, _ bool, args []string) {
	cmd := exec.Command("buyer", append([]string{"serve", "--json"}, args...)...)
	cmd.Dir, cmd.Env = ts.MkAbs("."), []string{"PORT=0"}
	for _, name := range []string{"BUYER_HOME", "DEV3PACK_HOME", "GECKO_DEVNET_RPC", "GECKO_MAINNET_RPC", "GECKO_MCP_URL", "GOCOVERDIR", "PATH", "SSH_AUTH_SOCK"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	out, err := cmd.StdoutPipe()
	ts.Check(err)
	ts.Check(cmd.Start())
	ts.Defer(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	var ready struct{ URL, Error string }
	ts.Check(json.NewDecoder(out).Decode(&ready))
	if ready.Error != "" {
		ts.Fatalf("%s", ready.Error)
	}
	ts.Setenv("URL", ready.URL)
	servers.Store(ts, cmd)
}

var servers sync.Map // each transcript's latest server

// terminate sends that server SIGTERM, and demands a clean exit.
func terminate(ts *testscript.TestScript, _ bool, _ []string) {
	stored, _ := servers.LoadAndDelete(ts)
	cmd := stored.(*exec.Cmd)
	ts.Check(cmd.Process.Signal(syscall.SIGTERM))
	ts.Check(cmd.Wait())
}
