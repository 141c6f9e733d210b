package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// isolate moves into an empty folder that is both the home and the class's.
func isolate(t *testing.T) string {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("BUYER_HOME", dir)
	t.Setenv("DEV3PACK_HOME", filepath.Join(dir, "class"))
	for _, name := range []string{"MCP_URL", "PAY_MINT", "DEVNET_RPC", "DEVNET_KEYPAIR", "MAINNET_RPC", "MAINNET_KEYPAIR"} {
		t.Setenv("GECKO_"+name, "")
	}
	return dir
}

func write(t *testing.T, path, content string) {
	t.Helper()
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, flags Options) Settings {
	t.Helper()
	s, err := Load(flags)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestPrecedence(t *testing.T) {
	isolate(t)
	flags := Options{Network: pin.Devnet}
	expect := func(rpc, store string) {
		t.Helper()
		if s := load(t, flags); s.RPC != rpc || s.Store != store {
			t.Errorf("%s and %s, want %s and %s", s.RPC, s.Store, rpc, store)
		}
	}
	expect(program.DevnetRPC, program.ClassStoreName)
	write(t, "class/devnet.json", `{"rpc": "class"}`)
	write(t, "store/store.json", `{"store": "mine"}`)
	expect("class", "mine")
	if s := load(t, Options{}); s.Store != program.ClassStoreName || s.RPC != "" {
		t.Errorf("the sandbox took %s and %s from a live set-up", s.Store, s.RPC)
	}
	write(t, FileName, "rpc = 'top'\nstore = 'top'")
	expect("top", "top")
	write(t, FileName, "rpc = 'top'\nstore = 'top'\n[devnet]\nrpc = 'table'")
	expect("table", "top")
	t.Setenv("GECKO_DEVNET_RPC", "variable")
	expect("variable", "top")
	flags.RPC, flags.Store = "flag", "flag"
	expect("flag", "flag")
}

func TestTheClassSetupIsAdopted(t *testing.T) {
	dir := isolate(t)
	write(t, "class/devnet-owner.json", "[]")
	write(t, "class/devnet.json", "\ufeff"+`{"buyer": {"keypair": "b.json"}, "mint": "`+program.LookalikeMint.String()+`", "decimals": 6}`)
	s := load(t, Options{Network: pin.Devnet})
	if s.Keypair != filepath.Join(dir, "class", "b.json") || s.OwnerKeypair != filepath.Join(dir, "class", "devnet-owner.json") || s.Mint != program.ClassMint {
		t.Errorf("%+v", s)
	}
	if s := load(t, Options{Network: pin.Devnet, Store: "mine"}); s.Mint != program.LookalikeMint {
		t.Errorf("a student's store is paid in %s", s.Mint)
	}
}

func TestMainnetTakesNothingRiskyFromElsewhere(t *testing.T) {
	dir := isolate(t)
	t.Setenv("GECKO_PAY_MINT", program.ClassMint.String())
	t.Setenv("GECKO_DEVNET_KEYPAIR", "devnet.json")
	write(t, FileName, "keypair = 'k'\nrpc = 'r'\nbudget_raw = 9000000\ndaily_raw = 5\nmax_lamports = 9000000000")
	s := load(t, Options{Network: pin.Mainnet})
	if s.Keypair != filepath.Join(dir, "keys", "mainnet-wallet.json") || s.RPC != program.MainnetRPC || s.Mint != program.USDC ||
		s.CeilingRaw != 300_000 || s.DailyRaw(program.USDC) != 5 || s.MaxLamports != 0 {
		t.Errorf("%+v", s)
	}
}

func TestLimitsByMintMergeAndNeverLoosenMainnet(t *testing.T) {
	isolate(t)
	write(t, FileName, fmt.Sprintf("[daily_raw_by_mint]\n%s = 0\n%s = 5000000\n[sandbox.daily_raw_by_mint]\n%s = 7\n[mainnet]\ndaily_raw = 0",
		program.ClassMint, program.USDC, program.LookalikeMint))
	if s := load(t, Options{}); s.DailyRaw(program.ClassMint) != 0 || s.DailyRaw(program.LookalikeMint) != 7 {
		t.Errorf("%+v", s.Limits)
	}
	if total := load(t, Options{Network: pin.Mainnet}).DailyRaw(program.USDC); total != 0 {
		t.Errorf("mainnet allows %d", total)
	}
}

func TestTheExampleLoadsHoweverItIsSaved(t *testing.T) {
	isolate(t)
	write(t, FileName, Example)
	want := load(t, Options{})
	if want.DailyRaw(program.ClassMint) != 5_000_000 || want.DailyRaw(program.LookalikeMint) != 0 || len(want.Allow) != 2 || len(want.Agents) != 1 {
		t.Errorf("%+v", want)
	}
	write(t, FileName, "\ufeff"+strings.NewReplacer(
		"\n", " \r\n", `"sandbox"`, `" Sandbox"`, `"dev3pack-cafe"`, `"Dev3Pack-Cafe "`, "budget_raw", "Budget_Raw", "[[allow]]", "[[Allow]]",
		"= 5000000", "=\u00a0'5000000'",
	).Replace(Example))
	if got := load(t, Options{}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestErrorsNameTheCauseAndNoSecret(t *testing.T) {
	isolate(t)
	for content, want := range map[string]string{
		"\ndialy_raw = 5":                        `line 2: unknown setting "dialy_raw"`,
		"daily_raw = 2,5":                        "whole raw units",
		"daily_raw = 2.5":                        "whole raw units",
		"daily_raw = -1":                         "line 1",
		"daily_raw = 1\nDAILY_RAW = 9":           "daily_raw",
		"rpc = \"https://node.test/SECRET":       "line 1",
		"mint = 'SECRET'":                        "not an address",
		"version = 2\nnew = 1":                   "upgrade buyer",
		"relay = 'post'":                         "choose one of [node gecko]",
		"network = 'testnet'":                    `network is "testnet"`,
		"[[allow]]\nstore = 'a'\nauthority = ''": "not an address",
		"max_fee_lamports = 0":                   "below the fee",
		"[[allow]]":                              "a store's name",
		"[[agent]]\nname = 'a/b'\nkeyid = 'k'":   "the agent name",
		"[roles]\napproval_above = 1":            "names no bundle",
	} {
		write(t, FileName, content)
		if _, err := Load(Options{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q: %v, want %q", content, err, want)
		}
	}
}

func TestTheFaucetFollowsGecko(t *testing.T) {
	isolate(t)
	for gecko, want := range map[string]string{"": "https://mcp.geckovision.tech", "http://u:p@127.0.0.1:1/mcp?key=k": "http://127.0.0.1:1", "no URL": ""} {
		t.Setenv("GECKO_MCP_URL", gecko)
		if s := load(t, Options{Network: pin.Devnet}); s.Faucet != want {
			t.Errorf("with Gecko at %q the faucet is %q", gecko, s.Faucet)
		}
	}
}
