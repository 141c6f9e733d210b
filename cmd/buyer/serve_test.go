package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"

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
	for _, name := range []string{"BUYER_HOME", "DEV3PACK_HOME", "GECKO_DEVNET_RPC", "GECKO_MAINNET_RPC", "GECKO_MCP_URL", "GOCOVERDIR"} {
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

func TestListenAddress(t *testing.T) {
	for _, c := range [][3]string{
		{"127.0.0.1", "", "127.0.0.1:8128"},
		{"127.0.0.1", " 10000\r", "127.0.0.1:10000"},
		{"", "10000", "127.0.0.1:10000"},
		{"0.0.0.0", "10000", "0.0.0.0:10000"},
		{"localhost:0", "10000", "localhost:0"},
		{"9000", "10000", "127.0.0.1:9000"},
		{"0", "", "127.0.0.1:0"},
		{"::1", "", "[::1]:8128"},
		{"[::1]", "", "[::1]:8128"},
	} {
		if got := listenAddress(c[0], c[1]); got != c[2] {
			t.Errorf("--listen %q with PORT %q: %s, want %s", c[0], c[1], got, c[2])
		}
	}
}
