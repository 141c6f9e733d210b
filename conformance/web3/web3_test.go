//go:build conformance

// Package web3 runs the official @solana/web3.js against `buyer sandbox`.
//
// The test needs Node.js:
//
//	npm ci --prefix conformance/web3
//	go test -tags conformance ./conformance/web3
package web3

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestOfficialClient(t *testing.T) {
	home := t.TempDir()
	t.Setenv("BUYER_HOME", home)
	t.Setenv("DEV3PACK_HOME", home)
	run := func(name string, args ...string) string {
		out, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", name, err, out)
		}
		return string(out)
	}
	binary := filepath.Join(t.TempDir(), "buyer.exe") // Windows needs the suffix
	run("go", "build", "-o", binary, "../../cmd/buyer")
	run(binary, "buy", "one espresso", "--out", t.TempDir())

	server := exec.CommandContext(t.Context(), binary, "sandbox", "--json")
	out, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	if said := run("node", "--no-deprecation", "client.js", line); said != "agreed\n" {
		t.Errorf("the client complained:\n%s", said)
	}
}
