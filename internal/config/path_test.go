package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

func asUser(t *testing.T) string {
	user := t.TempDir()
	t.Setenv("HOME", user)
	t.Setenv("USERPROFILE", user)
	return user
}

func TestAHomeThatNoShellExpandedIsNeverUnderTheWorkingFolder(t *testing.T) {
	dir := isolate(t)
	user := asUser(t)
	for typed, want := range map[string]string{
		"~": user, "~/": user, "~/b": filepath.Join(user, "b"),
		"50%": filepath.Join(dir, "50%"), "a~/US$": filepath.Join(dir, "a~", "US$"),
	} {
		if got := load(t, Options{Home: typed}).Home; got != want {
			t.Errorf("%q is %s, want %s", typed, got, want)
		}
	}
	if got := load(t, Options{Home: " ~ "}).Home; got != user {
		t.Errorf("with spaces around it, ~ is %s", got)
	}
	for _, typed := range []string{
		"$HOME", "$HOME/b", "${HOME}/b", "${env:HOME}/b", "${HOME:-/tmp}/b", "$env:APPDATA\\b", "$(pwd)/b", "`pwd`/b", "%APPDATA%\\b", "%ProgramFiles(x86)%",
		"{{home}}/b", "./$HOME", "b-${USER}", "~other/b", `"~/b"`, "'/b'", filepath.Join(user, "$USER"),
	} {
		t.Setenv("BUYER_HOME", typed)
		for _, flags := range []Options{{Home: typed}, {}} {
			if s, err := Load(flags); err == nil || !strings.Contains(err.Error(), "no shell has expanded") {
				t.Errorf("%q is %s (%v)", typed, s.Home, err)
			}
		}
	}
	write(t, filepath.Join(user, "$odd", FileName), "")
	load(t, Options{Home: "~/$odd"})

	t.Setenv("HOME", "")
	t.Setenv("USERPROFILE", "")
	if s, err := Load(Options{Home: "~/b"}); err == nil {
		t.Errorf("with no user's folder, the home is %s", s.Home)
	}
}

func TestATildeIsTheUsersFolderInVariablesAndSettings(t *testing.T) {
	isolate(t)
	user := asUser(t)
	t.Setenv("DEV3PACK_HOME", "~")
	write(t, filepath.Join(user, "devnet-owner.json"), "[]")
	t.Setenv("GECKO_DEVNET_KEYPAIR", "~/k.json")
	write(t, FileName, "[roles]\nbundle = '~/roles.json'")
	s := load(t, Options{Network: pin.Devnet})
	for got, want := range map[string]string{s.Keypair: "k.json", s.OwnerKeypair: "devnet-owner.json", string(s.Roles.Bundle): "roles.json"} {
		if got != filepath.Join(user, want) {
			t.Errorf("%s is at %s", want, got)
		}
	}
}

func TestADanglingLinkIsNotAMissingFile(t *testing.T) {
	dir := isolate(t)
	for link, home := range map[string]string{FileName: dir, "linked": filepath.Join(dir, "linked", "home")} {
		if err := os.Symlink("unmounted", link); err != nil {
			t.Skip(err)
		}
		if _, err := Load(Options{Home: home}); err == nil || !strings.Contains(err.Error(), "is a link to unmounted") {
			t.Errorf("%s: %v", link, err)
		}
	}
}

func TestABackslashInDoubleQuotesGetsAHint(t *testing.T) {
	isolate(t)
	for _, content := range []string{
		`keypair = "keys\buyer.json"`, `keypair = "C:\Users\k.json"`, "[devnet]\n" + `owner_keypair = "keys\new.json"`, "[roles]\n" + `bundle = "my\roles.json"`,
	} {
		write(t, FileName, content)
		if _, err := Load(Options{}); err == nil || !strings.Contains(err.Error(), "'single quotes'") {
			t.Errorf("%s: %v", content, err)
		}
	}
}

func TestAnotherTokenHasNoMainnetTotalUntilMainnetGivesItOne(t *testing.T) {
	isolate(t)
	other := program.LookalikeMint
	for content, want := range map[string][2]uint64{
		"":                                   {300_000, 0},
		"[mainnet]\ndaily_raw = 9":           {9, 0},
		"[daily_raw_by_mint]\n% = 7":         {300_000, 0},
		"[mainnet.daily_raw_by_mint]\n% = 7": {300_000, 7},
		"[mainnet]\nmint = '%'":              {0, 300_000},
	} {
		write(t, FileName, strings.ReplaceAll(content, "%", other.String()))
		s := load(t, Options{Network: pin.Mainnet, Mint: Address(other)})
		if got := [2]uint64{s.DailyRaw(program.USDC), s.DailyRaw(other)}; got != want {
			t.Errorf("%q: %v, want %v", content, got, want)
		}
	}
}

func TestARemedyCarriesWhatItsCommandNeeds(t *testing.T) {
	dir := isolate(t)
	key := filepath.Join(dir, "k.json")
	write(t, key, "[]")
	s := load(t, Options{Network: pin.Devnet, RPC: "http://a.test/", WitnessRPC: "http://b.test/SECRET", Gecko: "http://u:SECRET@c.test", Keypair: key, Store: "mine"})
	for words, flags := range map[string]string{
		"resume": "--rpc http://a.test --witness-rpc SAME-WITNESS-URL --keypair " + ShellWord(key),
		"doctor": fmt.Sprintf("--rpc http://a.test --gecko SAME-GECKO-URL --keypair %s --store mine", ShellWord(key)),
		"audit":  "--rpc http://a.test",
	} {
		if got, want := s.NodeCommand(pin.Devnet, words), "buyer "+words+" --devnet "+flags; got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func TestReloadFollowsTheFileAndNeverTakesItsLossForNoLimits(t *testing.T) {
	isolate(t)
	s := load(t, Options{Store: "flag"})
	if _, err := s.Reload(); err != nil {
		t.Errorf("with no file from the start: %v", err)
	}
	write(t, FileName, "network = 'devnet'\nstore = 'file'\ndaily_raw = 5")
	if now, err := s.Reload(); err != nil || now.DailyRaw(program.ClassMint) != 5 || now.Store != "flag" || now.Network != pin.Sandbox {
		t.Errorf("%+v, %v", now, err)
	}
	for _, content := range []string{"daily_raw = ", ""} {
		write(t, FileName, content)
		if _, err := s.Reload(); err == nil {
			t.Errorf("%q passed", content)
		}
	}
	_ = os.Remove(FileName)
	if _, err := s.Reload(); err == nil {
		t.Error("a removed file passed")
	}
}
