package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/pin"
)

func TestMain(m *testing.M) {
	testscript.Main(m, scriptPrograms)
}

// scriptPrograms are on a transcript's PATH. Other test files add theirs in init.
var scriptPrograms = map[string]func(){"buyer": func() { os.Exit(Run("", os.Args[1:])) }}

type scriptCommand = func(ts *testscript.TestScript, neg bool, args []string)

// scriptCommands are the transcripts' own commands. Other test files add theirs in init.
var scriptCommands = map[string]scriptCommand{
	"devnet":  cluster(pin.Devnet),
	"mainnet": cluster(pin.Mainnet),
	"exits":   exits,
	"json":    jsonField,
}

// served holds the sandbox that a transcript's devnet or mainnet command started.
type served struct{ box *sandbox.Sandbox }

// testingT is the key of a transcript's test.
type testingT struct{}

func servedBy(ts *testscript.TestScript) *served { return ts.Value(served{}).(*served) }

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("..", "..", "testdata", "script"), Cmds: scriptCommands, Setup: isolate, RequireExplicitExec: true,
	})
}

// isolate gives a transcript a home of its own, and keeps a live flag that
// lacks a URL away from the public services. The faucet follows Gecko's URL.
func isolate(env *testscript.Env) error {
	env.Values[served{}], env.Values[testingT{}] = &served{}, env.T()
	env.Setenv("BUYER_HOME", filepath.Join(env.WorkDir, "home"))
	env.Setenv("DEV3PACK_HOME", filepath.Join(env.WorkDir, "dev3pack"))
	for _, name := range []string{"GECKO_DEVNET_RPC", "GECKO_MAINNET_RPC", "GECKO_MCP_URL"} {
		env.Setenv(name, "http://127.0.0.1:1")
	}
	return nil
}

// cluster serves a loopback sandbox with a public cluster's genesis hash, and
// points the class's variables at it. It also sets $RPC, $GECKO, $FAUCET, and
// $KEYPAIR and $BUYER for the sandbox's funded buyer.
func cluster(network pin.Network) scriptCommand {
	return func(ts *testscript.TestScript, _ bool, _ []string) {
		box, err := sandbox.Open(sandbox.Options{Dir: ts.MkAbs(".chain-" + string(network)), Genesis: network.Genesis()})
		ts.Check(err)
		ts.Defer(func() { _ = box.Close() })
		urls, err := box.Serve("127.0.0.1:0")
		ts.Check(err)
		servedBy(ts).box = box
		for name, value := range map[string]string{
			"RPC": urls.RPC, "GECKO": urls.Gecko, "FAUCET": urls.Faucet, "KEYPAIR": box.KeyPath(), "BUYER": box.BuyerKey().PublicKey().String(),
			"GECKO_" + strings.ToUpper(string(network)) + "_RPC": urls.RPC, "GECKO_MCP_URL": urls.Gecko,
		} {
			ts.Setenv(name, value)
		}
	}
}

// exits CODE PROGRAM ARGS... runs a program and demands that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exited, ok := err.(interface{ ExitCode() int })
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exited.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// json FILE PATH WANT compares one value of a JSON document, such as
// `json stdout refusal.asked 2`. A WANT of the form =NAME sets $NAME instead.
func jsonField(ts *testscript.TestScript, neg bool, args []string) {
	decoder := json.NewDecoder(strings.NewReader(ts.ReadFile(args[0])))
	decoder.UseNumber()
	var value any
	ts.Check(decoder.Decode(&value))
	if decoder.More() {
		ts.Fatalf("%s holds more than one document", args[0])
	}
	for key := range strings.SplitSeq(args[1], ".") {
		var found bool
		switch parent := value.(type) {
		case map[string]any:
			value, found = parent[key]
		case []any:
			i, err := strconv.Atoi(key)
			if found = err == nil && i < len(parent); found {
				value = parent[i]
			}
		}
		if !found {
			ts.Fatalf("%s has no %s", args[0], args[1])
		}
	}
	got, isString := value.(string)
	if !isString {
		encoded, _ := json.Marshal(value)
		got = string(encoded)
	}
	if name, ok := strings.CutPrefix(args[2], "="); ok {
		ts.Setenv(name, got)
	} else if (got == args[2]) == neg {
		ts.Fatalf("%s is %s, compared with %s", args[1], got, args[2])
	}
}
