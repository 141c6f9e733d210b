package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func homeWith(t *testing.T, document string) (home string, read func() string) {
	home = t.TempDir()
	path := filepath.Join(home, FileName)
	if err := os.WriteFile(path, []byte(document), 0o600); err != nil {
		t.Fatal(err)
	}
	return home, func() string { saved, _ := os.ReadFile(path); return string(saved) }
}

func TestAddingAndRemovingAnAgentLeavesTheRestAsTyped(t *testing.T) {
	for _, document := range []string{"# mine\n", Example, strings.ReplaceAll(Example, "\n", "\r\n"), "[devnet]\ndaily_raw = '5'\n"} {
		home, read := homeWith(t, document)
		if err := AddAgent(home, Agent{Name: "new", TokenHash: HashToken("t"), DailyRaw: new(uint64(0))}); err != nil {
			t.Fatal(err)
		}
		agents := load(t, Options{Home: home}).Agents
		if added := agents[len(agents)-1]; added.TokenHash != HashToken("t") || added.DailyRaw == nil || *added.DailyRaw != 0 || added.BudgetRaw != nil {
			t.Errorf("%+v", added)
		}
		if err := RemoveAgent(home, "new"); err != nil || read() != document {
			t.Errorf("%v:\n%s", err, read())
		}
	}
}

func TestRemovingAnAgentTakesOnlyItsTable(t *testing.T) {
	const first, last = "[[agent]]\nname = 'a'\nkeyid = 'k'\n", "\n# about c\n[[agent]]\nname = 'c'\nkeyid = 'k'"
	home, read := homeWith(t, first+"[[ Agent ]] # b\n  Name = ' B'\n\n# a limit\nkeyid = 'k'\n"+last)
	if err := RemoveAgent(home, "b"); err != nil || read() != first+last {
		t.Errorf("%v:\n%s", err, read())
	}
	const inline = "agent = [{name = 'a', keyid = 'k'}]\n"
	home, read = homeWith(t, inline)
	for want, err := range map[string]error{
		"by hand": RemoveAgent(home, "a"), "no agent is named": RemoveAgent(home, "b"),
		"already named": AddAgent(home, Agent{Name: "a", KeyID: "k"}), "at most 64": AddAgent(home, Agent{Name: "a/b", KeyID: "k"}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) || read() != inline {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestEditorsLoseNoAgent(t *testing.T) {
	home := t.TempDir()
	var editors sync.WaitGroup
	for i := range 8 {
		editors.Go(func() { _ = AddAgent(home, Agent{Name: Word(fmt.Sprint(i)), TokenHash: HashToken(fmt.Sprint(i))}) })
	}
	editors.Wait()
	if agents := load(t, Options{Home: home}).Agents; len(agents) != 8 {
		t.Error(agents)
	}
}

func TestBadTokensAndWebhooksNameTheCauseAndNoSecret(t *testing.T) {
	token := fmt.Sprintf("token_sha256 = '%s'\n", HashToken("t"))
	for document, want := range map[string]string{
		"[[agent]]\nname = 'a'\ntoken_sha256 = 'secret'":                                      "never the token",
		"[[agent]]\nname = 'a'\n" + token + "[[agent]]\nname = 'b'\n" + token:                 "shares its token",
		"[webhook]\nurl = 'https://a.example/SECRET'":                                         "at least 16 bytes",
		"[webhook]\nurl = 'https://a.example'\nsecret = 'whsec_SECRET!SECRET!SECRET!SECRET!'": "at least 16 bytes",
		"[webhook]\nurl = 'a.example/SECRET'\nsecret = 'SECRETSECRETSECRET'":                  "starts with https://",
	} {
		home, _ := homeWith(t, document)
		if _, err := Load(Options{Home: home}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
