package cli

import (
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pinbuy/pinbuy/internal/cli/app"
)

func init() {
	scriptCommands["fits"] = fits
	scriptCommands["unheard"] = unheard
}

// fits demands that the last command's two streams fit one screen together.
func fits(ts *testscript.TestScript, neg bool, _ []string) {
	output := strings.TrimSuffix(ts.ReadFile("stdout")+ts.ReadFile("stderr"), "\n")
	if rows := app.Height(strings.Split(output, "\n")...); (rows <= app.ScreenRows) == neg {
		ts.Fatalf("the output takes %d rows of a screen's %d", rows, app.ScreenRows)
	}
}

// unheard full|pipe CODE ARGS... runs buyer with its standard output on a full
// disk, or both streams on a pipe that nobody reads, and demands that exit code.
func unheard(ts *testscript.TestScript, _ bool, args []string) {
	cmd := exec.Command("buyer", args[2:]...)
	cmd.Dir = ts.MkAbs(".")
	for _, name := range []string{"BUYER_HOME", "DEV3PACK_HOME", "GECKO_DEVNET_RPC", "GECKO_MAINNET_RPC", "GECKO_MCP_URL", "GOCOVERDIR"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	reader, sink, err := os.Pipe()
	ts.Check(err)
	ts.Check(reader.Close())
	if cmd.Stderr = sink; args[0] == "full" {
		ts.Check(sink.Close())
		sink, err = os.OpenFile("/dev/full", os.O_WRONLY, 0)
		ts.Check(err)
		cmd.Stderr = ts.Stderr()
	}
	defer sink.Close()
	cmd.Stdout = sink
	if err := cmd.Run(); strconv.Itoa(cmd.ProcessState.ExitCode()) != args[1] {
		ts.Fatalf("it ended with %v, want exit code %s", err, args[1])
	}
}
