package wallet

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	"golang.org/x/text/encoding/unicode"
)

// The secrets are put together here, so that this file passes the scan.
var (
	scannedSecret = solana.PrivateKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{7}, 32)))
	signature     = solana.SignatureFromBytes(ed25519.Sign(ed25519.PrivateKey(scannedSecret), nil))
	opaque        = strings.Repeat("k3Yz", 6)
	words         = strings.TrimSpace(strings.Repeat("act add age ", 4))
)

func numbers(b []byte, separator string) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprintf("%d", b), "[]"), " ", separator)
}

func TestRules(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(scannedSecret.String())
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		text string
		want ScanRule
	}{
		"key file":         {"[" + numbers(scannedSecret, ",") + "]", ruleByteList},
		"indented list":    {"[\r\n  " + numbers(signature[:], ",\r\n  ") + ",\r\n]", ruleByteList},
		"Go literal":       {"[]byte{" + numbers(scannedSecret, ", ") + "}", ruleByteList},
		"lookup table":     {"[]byte{" + numbers(signature[:], ", ") + "}", ""},
		"63 numbers":       {"[" + numbers(scannedSecret[1:], ",") + "]", ""},
		"65 numbers":       {"[1," + numbers(scannedSecret, ",") + "]", ""},
		"above a byte":     {"[256," + numbers(scannedSecret[1:], ",") + "]", ""},
		"base58":           {"see " + scannedSecret.String() + ".", ruleEncodedKey},
		"after an escape":  {`"log\n` + scannedSecret.String() + `"`, ruleEncodedKey},
		"hex":              {"0x" + hex.EncodeToString(scannedSecret), ruleEncodedKey},
		"UTF-16":           {utf16, ruleEncodedKey},
		"UTF-16 appended":  {"notes " + utf16[2:], ruleEncodedKey},
		"between zeros":    {"Comment\x00" + scannedSecret.String() + "\x00IEND", ruleEncodedKey},
		"base64":           {"WALLET=" + base64.StdEncoding.EncodeToString(scannedSecret), ruleEncodedKey},
		"base64 signature": {base64.StdEncoding.EncodeToString(signature[:]), ""},
		"bare list":        {"WALLET=" + numbers(scannedSecret, ",") + "\nPORT=1", ruleByteList},
		"quoted numbers":   {`"` + numbers(signature[:], ",") + `"`, ""},
		"inside an image":  {"\x89PNG\x00\xff" + scannedSecret.String() + "\xfe", ruleEncodedKey},
		"receipt":          {fmt.Sprintf(`{"signature": %q, "buyer": %q}`, signature, scannedSecret.PublicKey()), ""},
		"PEM":              {"-----BEGIN OPENSSH " + "PRIVATE KEY-----", rulePEMKey},
		"public PEM":       {"-----BEGIN PUBLIC KEY-----", ""},
		"prefixed name":    {"export SOLANA_PRIVATE_KEY=" + opaque + " # mine", ruleNamedSecret},
		"quoted JSON key":  {`{"walletSecretKey": "` + opaque + `"}`, ruleNamedSecret},
		"typed Python":     {`private_key: str = '` + opaque + `'`, ruleNamedSecret},
		"short words":      {"Mnemonic: " + words, ruleNamedSecret},
		"call":             {"privateKey := solana.NewRandomPrivateKey()", ""},
		"variable":         {"secret_key = whatever_the_caller_gave", ""},
		"from environment": {`PRIVATE_KEY="${{ secrets.DEPLOY_TOKEN }}"`, ""},
		"blank to fill in": {"PRIVATE_KEY=your_base58_value_here", ""},
		"path":             {"PRIVATE_KEY_PATH=keys/deploy-2026-01", ""},
		"prose":            {"mnemonic: a list of words", ""},
	} {
		found, err := content("f", strings.NewReader(c.text))
		want := []Finding{{"f", 1, c.want}}
		if c.want == "" {
			want = nil
		}
		if err != nil || !slices.Equal(found, want) {
			t.Errorf("%s: found %v, %v; want %v", name, found, err, want)
		}
	}
}

func TestASecretIsFoundOnceAtAnyOffset(t *testing.T) {
	for _, edge := range []int{window - span, window, 2*window - 2*span} {
		for _, before := range []int{edge - 100, edge - 40, edge - 1, edge, edge + 1} {
			found, err := content("f", strings.NewReader(strings.Repeat("\n", before)+scannedSecret.String()+strings.Repeat(" ", window)))
			if want := []Finding{{"f", before + 1, ruleEncodedKey}}; err != nil || !slices.Equal(found, want) {
				t.Errorf("found %v, %v; want %v", found, err, want)
			}
		}
	}
}

func write(tb testing.TB, dir, name, text string, mode os.FileMode) {
	tb.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		tb.Fatal(err)
	}
}

func repository(tb testing.TB) (dir string, run func(args ...string) error) {
	tb.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	tb.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	dir = tb.TempDir()
	run = func(args ...string) error {
		_, err := git(tb.Context(), dir, append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		return err
	}
	if err := run("init"); err != nil {
		tb.Fatal(err)
	}
	return dir, run
}

func TestStagedReadsTheIndexAndWorkTreeTheDisk(t *testing.T) {
	dir, run := repository(t)
	write(t, dir, ".gitignore", ".env\n", 0o600)
	write(t, dir, ".env", scannedSecret.String(), 0o600)
	write(t, dir, "empty", "", 0o600)
	write(t, dir, "my notes/é 1.txt", "\n"+scannedSecret.String(), 0o600)
	if err := run("add", "."); err != nil {
		t.Fatal(err)
	}
	write(t, dir, "my notes/é 1.txt", "edited out", 0o600)
	write(t, dir, "ID.json", "{}", 0o600)

	staged, err := ScanStaged(t.Context(), dir)
	if want := []Finding{{"my notes/é 1.txt", 2, ruleEncodedKey}}; err != nil || staged.Files != 3 || !slices.Equal(staged.Findings, want) {
		t.Errorf("staged: %v, %v", staged, err)
	}
	tree, err := workTree(t.Context(), dir)
	if want := []Finding{{"ID.json", 0, ruleKeyFileName}}; err != nil || tree.Files != 4 || !slices.Equal(tree.Findings, want) {
		t.Errorf("work tree: %v, %v", tree, err)
	}
	if all, err := ScanPaths(t.Context(), dir); err != nil || all.Files != 5 || len(all.Findings) != 2 {
		t.Errorf("folder: %v, %v", all, err)
	}
}

func TestAnExistingHookStillRuns(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the hooks below name POSIX interpreters")
	}
	for name, old := range map[string]string{
		"shell": "#!/usr/bin/env sh\necho old >> ran\n",
		"other": "echo old >> ran\n",
	} {
		t.Run(name, func(t *testing.T) {
			dir, run := repository(t)
			write(t, dir, ".git/hooks/pre-commit", old, 0o700)
			write(t, dir, "it's here/buyer", "#!/bin/sh\necho \"$@\" >> ran\n", 0o700)
			for range 2 {
				if _, err := InstallHook(t.Context(), dir, filepath.Join(dir, "it's here/buyer")); err != nil {
					t.Fatal(err)
				}
			}
			if err := run("commit", "--allow-empty", "-m", "x"); err != nil {
				t.Fatal(err)
			}
			if saved, _ := os.ReadFile(filepath.Join(dir, ".git/hooks/pre-commit")); bytes.Contains(saved, []byte("s here")) {
				t.Errorf("a hook may be committed, and this one holds a local path: %s", saved)
			}
			if ran, _ := os.ReadFile(filepath.Join(dir, "ran")); string(ran) != "scan --staged\nold\n" {
				t.Errorf("ran %q", ran)
			}
		})
	}
}

func TestAKeptHookIsNeverReplaced(t *testing.T) {
	dir, _ := repository(t)
	write(t, dir, ".git/hooks/pre-commit", "second", 0o700)
	write(t, dir, ".git/hooks/"+keptName, "first", 0o700)
	_, err := InstallHook(t.Context(), dir, "buyer")
	if kept, _ := os.ReadFile(filepath.Join(dir, ".git/hooks", keptName)); err == nil || string(kept) != "first" {
		t.Errorf("kept %q, error %v", kept, err)
	}
}

// Each file is about 4 KB of source code with one signature in it.
func BenchmarkTenThousandFiles(b *testing.B) {
	source, err := os.ReadFile("scan.go")
	if err != nil {
		b.Fatal(err)
	}
	dir, run := repository(b)
	for i := range 10_000 {
		write(b, dir, fmt.Sprintf("%d/%d.txt", i%100, i), fmt.Sprintf("%s%d %s", source, i, signature), 0o600)
	}
	if err := run("add", "."); err != nil {
		b.Fatal(err)
	}
	for name, scan := range map[string]func() (ScanReport, error){
		"tree":   func() (ScanReport, error) { return workTree(b.Context(), dir) },
		"staged": func() (ScanReport, error) { return ScanStaged(b.Context(), dir) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if r, err := scan(); err != nil || r.Files != 10_000 || len(r.Findings) != 0 {
					b.Fatal(r.Files, len(r.Findings), err)
				}
			}
		})
	}
}
