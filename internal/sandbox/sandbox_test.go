package sandbox_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
)

const (
	faucetPath = "/registry/class-wallet/faucet"
	initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func serve(t *testing.T, o sandbox.Options) (*sandbox.Sandbox, sandbox.URLs) {
	s := must(sandbox.Open(o))
	t.Cleanup(func() { equal(t, "close", s.Close(), nil) })
	return s, must(s.Serve("127.0.0.1:0"))
}

func post(t *testing.T, url, body string, header ...string) (int, string) {
	t.Helper()
	request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body)))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func TestStartingState(t *testing.T) {
	for name, c := range map[string]struct {
		options     sandbox.Options
		class, usdc uint64
		stores      int
	}{
		"default": {sandbox.Options{}, 1_000_000_000, 0, 1},
		"mainnet": {sandbox.Options{Genesis: pin.Mainnet.Genesis()}, 1_000_000_000, 1_000_000_000, 1},
		"empty":   {sandbox.Options{Empty: true}, 0, 0, 0},
	} {
		s := must(sandbox.Open(c.options))
		buyer := s.BuyerKey().PublicKey()
		equal(t, name+" class token", must(s.Balance(buyer, program.ClassMint)), c.class)
		equal(t, name+" lookalike", must(s.Balance(buyer, program.LookalikeMint)), c.class)
		equal(t, name+" USDC", must(s.Balance(buyer, program.USDC)), c.usdc)
		equal(t, name+" stores", len(must(s.Stores())), c.stores)
	}
}

func TestKeyFile(t *testing.T) {
	o, reset := sandbox.Options{Dir: t.TempDir()}, sandbox.Options{Reset: true}
	reset.Dir = o.Dir
	s := must(sandbox.Open(o))
	buyer := s.BuyerKey().PublicKey()
	equal(t, "file", must(solana.PrivateKeyFromSolanaKeygenFile(s.KeyPath())).PublicKey(), buyer)
	if runtime.GOOS != "windows" {
		equal(t, "mode", must(os.Stat(s.KeyPath())).Mode().Perm(), 0o600)
	}
	equal(t, "reopened", must(sandbox.Open(o)).BuyerKey().PublicKey(), buyer)
	equal(t, "reset", must(sandbox.Open(reset)).BuyerKey().PublicKey(), buyer)

	equal(t, "damage", os.WriteFile(s.KeyPath(), []byte("[1,2"), 0o600), nil)
	_, err := sandbox.Open(o)
	equal(t, "damaged", errors.Is(err, ledger.ErrDamaged), true)
	s = must(sandbox.Open(reset))
	equal(t, "a new buyer is funded", must(s.Account(s.BuyerKey().PublicKey())).Lamports, sandbox.StartLamports)
}

func TestServe(t *testing.T) {
	s, urls := serve(t, sandbox.Options{})
	_, hello := post(t, urls.Gecko, initialize)
	contains(t, hello, "serverInfo")
	for addr, want := range map[string]string{":0": "loopback", "127.0.0.1": "and a port", strings.TrimPrefix(urls.RPC, "http://"): "another port"} {
		_, err := s.Serve(addr)
		contains(t, fmt.Sprint(err), want)
	}
}

func TestClassEndpointsNeedAKey(t *testing.T) {
	s, urls := serve(t, sandbox.Options{})
	for key, want := range map[string]string{"": "missing_token", "gecko_sk_other": "invalid_token", sandbox.DisabledKey: "not_enabled", sandbox.GeckoKey: "serverInfo"} {
		for _, mount := range []string{"/bootcamp/mcp", "/bootcamp-red/mcp"} {
			status, answer := post(t, urls.RPC+mount, initialize, "Authorization", "Bearer "+key)
			equal(t, "forbidden", status == http.StatusForbidden, key != sandbox.GeckoKey)
			contains(t, answer, want)
		}
	}
	equal(t, "sessions", s.GeckoSessions(), 2)
}

func TestFaucet(t *testing.T) {
	s, urls := serve(t, sandbox.Options{Genesis: pin.Devnet.Genesis()})
	student := solana.NewWallet().PublicKey()
	ask := func(body string, status int, wants ...string) {
		t.Helper()
		got, answer := post(t, urls.Faucet+faucetPath, body)
		equal(t, "status", got, status)
		contains(t, answer, wants...)
	}
	body := fmt.Sprintf(`{"buyer": %q}`, student)
	for code, status := range map[sandbox.FaucetCode]int{sandbox.FaucetRateLimited: 429, sandbox.FaucetSendFailed: 502, sandbox.FaucetEmpty: 503} {
		s.FailFaucet(code)
		ask(body, status, string(code))
	}
	s.FailFaucet("")
	ask(`{"buyer": "me"}`, 400, "bad-address")
	ask(`{}`, 400, "bad-address")
	ask(fmt.Sprintf(`{"buyer": %q}`, program.StoreAddress("nowhere")), 400, "not-a-wallet")
	ask(strings.Repeat(" ", 2000)+body, 413, "too-large")

	equal(t, "set up", errors.Join(s.SetBalance(student, program.LookalikeMint, 1), s.Fund(student, 10_000_000)), nil)
	ask(body, 200, `"network":"devnet"`, `"sent_sol":0.04`, fmt.Sprintf(`"sent_tokens":{%q:20000000}`, program.ClassMint))
	ask(body, 200, `"signature":null`, `"sent_tokens":{}`)
	equal(t, "class token", must(s.Balance(student, program.ClassMint)), 20_000_000)
	equal(t, "lookalike", must(s.Balance(student, program.LookalikeMint)), 1)
	equal(t, "SOL", must(s.Account(student)).Lamports, 50_000_000)

	_, urls = serve(t, sandbox.Options{Empty: true})
	ask(body, 503, "faucet-empty")
	_, urls = serve(t, sandbox.Options{FinalityGap: 32, Manual: true})
	ask(body, 502, "rpc-failed")
}

func TestAirdrop(t *testing.T) {
	s, urls := serve(t, sandbox.Options{Empty: true, Manual: true})
	to := solana.NewWallet().PublicKey()
	for _, c := range []struct {
		fault  sandbox.AirdropFault
		status int
		want   string
	}{
		{sandbox.AirdropWorks, 200, `"result"`},
		{sandbox.AirdropRateLimited, 429, `"code":429`},
		{sandbox.AirdropInternal, 200, `"code":-32603`},
		{sandbox.AirdropWorks, 200, `"result"`},
	} {
		s.FailAirdrop(c.fault)
		status, answer := post(t, urls.RPC, fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"requestAirdrop","params":[%q,100000000]}`, to))
		equal(t, "status", status, c.status)
		contains(t, answer, c.want)
	}
	equal(t, "lamports", must(s.Account(to)).Lamports, 200_000_000)
}
