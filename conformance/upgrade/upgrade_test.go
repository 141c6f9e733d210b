//go:build conformance && unix

// Package upgrade has today's binary take over from the released one, which it
// builds from the repository's history.
package upgrade

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
)

func TestWhatEachReleaseLeftPendingIsSettled(t *testing.T) {
	for _, release := range []string{"22b2af9", "3d9dbdf"} {
		t.Run(release, func(t *testing.T) { settleWhatWasLeftBy(t, release) })
	}
}

func settleWhatWasLeftBy(t *testing.T, release string) {
	dir := t.TempDir()
	released, current := filepath.Join(dir, "released"), filepath.Join(dir, "current")
	build := `mkdir "$0/src" && git archive "$1" | tar -x -C "$0/src" && go build -C "$0/src" -trimpath -o "$2" ./cmd/buyer && go build -o "$3" ./cmd/buyer`
	compile := exec.Command("sh", "-c", build, dir, release, released, current)
	compile.Dir = "../.."
	if out, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for name, test := range map[string]struct {
		sent    bool
		blocks  uint64
		code    int
		outcome string
	}{
		"it landed":         {true, 400, 0, "Landed"},
		"it can still land": {false, 1, 0, "Landed"},
		"it was lost":       {false, 400, 5, "Expired"},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			box, err := sandbox.Open(sandbox.Options{Dir: t.TempDir(), Manual: true})
			if err != nil {
				t.Fatal(err)
			}
			serve := func(faults ...fault.NodeFault) string {
				server := httptest.NewServer(fault.Node(box.NodeHandler(), faults...))
				t.Cleanup(server.Close)
				return server.URL
			}
			command := func(binary, node string, args ...string) *exec.Cmd {
				return exec.Command(binary, append(args, "--home", home, "--rpc", node, "--keypair", box.KeyPath())...)
			}
			honest, buy := serve(), []string{"buy", "one espresso", "--id", "a", "--preparer", "local"}
			expect := func(binary string, code int, words string, args ...string) {
				t.Helper()
				run := command(binary, honest, args...)
				if out, _ := run.CombinedOutput(); run.ProcessState.ExitCode() != code || !strings.Contains(string(out), words) {
					t.Fatalf("%v: exit %d, want %d and %q in:\n%s", args, run.ProcessState.ExitCode(), code, words, out)
				}
			}

			running := make(chan *os.Process, 1)
			kill := fault.After(func(fault.Call) { _ = (<-running).Kill() })
			faults := []fault.NodeFault{fault.On(fault.Method("sendTransaction").Nth(1), kill)}
			if !test.sent {
				faults = append(faults, fault.On(fault.Method("sendTransaction"), fault.Swallow()))
			}
			doomed := command(released, serve(faults...), buy...)
			if err := doomed.Start(); err != nil {
				t.Fatal(err)
			}
			running <- doomed.Process
			if doomed.Wait() == nil || box.Advance(test.blocks) != nil {
				t.Fatal("the released buyer was not stopped")
			}

			expect(current, test.code, test.outcome, "resume")
			expect(current, 0, "Landed", buy...)
			expect(current, 0, "spent 1000000, reserved 0", "log")
			expect(current, 0, "", "audit")
			expect(released, 2, "upgrade buyer", buy...)
			if balance, _ := box.Balance(box.BuyerKey().PublicKey(), program.ClassMint); balance != sandbox.StartTokenRaw-1_000_000 {
				t.Errorf("the buyer has %d", balance)
			}
		})
	}
}
