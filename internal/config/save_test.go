package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

func TestSaveOnlyAddsLines(t *testing.T) {
	t.Setenv("DEV3PACK_HOME", t.TempDir())
	for name, written := range map[string]string{
		"heading":     "# mine\r\n[ Devnet ] # here\r\nrpc = 'http://127.0.0.1:1'\r\n[mainnet]\r\n",
		"top level":   "rpc = 'http://127.0.0.1:1' # no final newline",
		"as typed":    "budget_raw = \"5\"\nrpc\u00a0= 'http://127.0.0.1:1'\n",
		"dotted keys": "devnet.rpc = 'http://127.0.0.1:1'\n[[devnet.allow]]\nstore = 'a'\n",
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			path, key := filepath.Join(home, FileName), filepath.Join(home, `it's a\key.json`)
			if err := os.WriteFile(path, []byte(written), 0o600); err != nil {
				t.Fatal(err)
			}
			for range 2 {
				differ, err := Save(home, pin.Devnet, map[Name]string{RPC: "http://127.0.0.1:2", Gecko: "", OwnMint: program.ClassMint.String(), Keypair: key})
				if err != nil || len(differ) != 1 || differ[0] != RPC {
					t.Fatalf("%v differ: %v", differ, err)
				}
			}
			s, err := Load(Options{Home: home, Network: pin.Devnet})
			if err != nil || s.RPC != "http://127.0.0.1:1" || s.OwnMint != program.ClassMint || s.Keypair != key {
				t.Errorf("loaded %+v, %v", s, err)
			}
			saved, _ := os.ReadFile(path)
			for line := range strings.Lines(written) {
				if !strings.Contains(string(saved), line) {
					t.Errorf("lost %q in %q", line, saved)
				}
			}
		})
	}
}

func TestSaveLeavesAFileThatItCannotExtend(t *testing.T) {
	home, written := t.TempDir(), "devnet = { store = 'a' }\n"
	path := filepath.Join(home, FileName)
	if err := os.WriteFile(path, []byte(written), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Save(home, pin.Devnet, map[Name]string{OwnMint: program.ClassMint.String()})
	if saved, _ := os.ReadFile(path); err == nil || string(saved) != written {
		t.Errorf("saved %q, %v", saved, err)
	}
}
