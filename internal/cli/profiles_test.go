package cli

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
)

// TestProfiles runs the transcripts in testdata/like on a loopback devnet under
// each profile, with its real limits.
func TestProfiles(t *testing.T) {
	t.Parallel()
	var plays sync.WaitGroup // they mostly wait, so t.Parallel's limit would only slow them
	for _, like := range sandbox.Profiles() {
		like.FinalityGap = min(like.FinalityGap, 5) // 2 s in place of 13
		scripts := []string{"purchase", "resume", "smoke", "defence", "store"}
		if like.Limits.NoHistory {
			scripts = []string{"no_history"}
		}
		for _, script := range scripts {
			plays.Go(func() {
				t.Run(like.Name+"/"+script, func(t *testing.T) {
					testscript.RunT(atOnce{t}, testscript.Params{
						Files: []string{filepath.Join("..", "..", "testdata", "like", script+".txtar")},
						Setup: func(env *testscript.Env) error { return devnetLike(env, like) }, RequireExplicitExec: true,
						Cmds: map[string]scriptCommand{
							"exits": exits, "json": jsonField, "landed": landedCount, "seal": seal, "hurry": hurry, "killed-at-send": killedAtSend,
						},
					})
				})
			})
		}
	}
	plays.Wait()
}

func TestSandboxCommandServesAProfile(t *testing.T) {
	t.Parallel()
	said, _ := exec.CommandContext(t.Context(), "buyer", "sandbox", "--like", "devnet", "--home", t.TempDir()).CombinedOutput()
	if !strings.Contains(string(said), "choose one of public, ") {
		t.Errorf("an unknown profile: %s", said)
	}
	server := exec.CommandContext(t.Context(), "buyer", "sandbox", "--like", "No-History", "--json", "--home", t.TempDir())
	out, err := server.StdoutPipe()
	if err := cmp.Or(err, server.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	var at map[string]string
	if err := json.NewDecoder(out).Decode(&at); err != nil || at["like"] != "no-history" || !strings.HasPrefix(at["ws"], "ws://127.0.0.1:") || at["seller"] != at["rpc"]+"/x402" {
		t.Fatal(at, err)
	}
	said, _ = exec.CommandContext(t.Context(), "buyer", "buy", "one espresso", "--home", t.TempDir(),
		"--rpc", at["rpc"], "--gecko", at["gecko"], "--keypair", at["keypair"]).CombinedOutput()
	if !strings.Contains(string(said), "-32011") || !strings.Contains(string(said), "check    stopped here") {
		t.Errorf("the node's history is not all that is blamed: %s", said)
	}
}

// atOnce runs a transcript in the test that it is given.
type atOnce struct{ *testing.T }

func (atOnce) Parallel()                               {}
func (atOnce) Verbose() bool                           { return false }
func (t atOnce) Run(_ string, play func(testscript.T)) { play(t) }

func devnetLike(env *testscript.Env, like sandbox.Profile) error {
	if err := isolate(env); err != nil {
		return err
	}
	box, err := sandbox.Open(sandbox.Options{Dir: filepath.Join(env.WorkDir, ".chain"), Genesis: pin.Devnet.Genesis(), Like: like})
	if err != nil {
		return err
	}
	env.Defer(func() { _ = box.Close() })
	urls, err := box.Serve("127.0.0.1:0")
	env.Values[served{}] = &served{box}
	env.Setenv("GECKO_DEVNET_RPC", urls.RPC)
	env.Setenv("GECKO_MCP_URL", urls.Gecko)
	env.Setenv("GECKO_DEVNET_KEYPAIR", box.KeyPath())
	return err
}

// landed N demands that the chain holds so many payments, besides their guards.
func landedCount(ts *testscript.TestScript, _ bool, args []string) {
	landed, err := servedBy(ts).box.Transactions()
	payments := slices.DeleteFunc(landed, func(tx ledger.Landed) bool { return fault.IsGuard(tx.Bytes) || fault.IsRevoke(tx.Bytes) })
	if strconv.Itoa(len(payments)) != args[0] || err != nil {
		ts.Fatalf("%d payments have landed (%v)", len(payments), err)
	}
}

// seal N seals so many empty blocks.
func seal(ts *testscript.TestScript, _ bool, args []string) {
	blocks, err := strconv.ParseUint(args[0], 10, 64)
	ts.Check(err)
	ts.Check(servedBy(ts).box.Advance(blocks))
}

// hurry makes a blockhash last 15 s.
func hurry(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(servedBy(ts).box.SetPace(100 * time.Millisecond))
}

// killed-at-send ARGS... runs buyer through a node with no limits, and kills it
// at a send that the chain never sees. The blockhash then lasts a minute,
// however slow the next command is.
func killedAtSend(ts *testscript.TestScript, _ bool, args []string) {
	box := servedBy(ts).box
	ts.Check(box.SetPace(400 * time.Millisecond))
	running := make(chan *os.Process, 1)
	kill := sync.OnceFunc(func() { _ = (<-running).Kill() })
	server := httptest.NewServer(fault.Node(sandbox.NodeHandler(box.Ledger, nil, sandbox.NodeLimits{}),
		fault.On(fault.Method("sendTransaction"), fault.Before(func(fault.Call) { kill() }), fault.HTTPStatus(http.StatusBadGateway, ""))))
	defer server.Close()
	cmd := exec.Command("buyer", slices.Concat(args, []string{"--rpc", server.URL})...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = ts.MkAbs("."), ts.Stdout(), ts.Stderr()
	for _, name := range []string{"BUYER_HOME", "DEV3PACK_HOME", "GECKO_MCP_URL", "GECKO_DEVNET_KEYPAIR", "SYSTEMROOT"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	ts.Check(cmd.Start())
	running <- cmd.Process
	if err := cmd.Wait(); len(running) > 0 {
		ts.Fatalf("it ended without a send: %v", err)
	}
}
