package cards_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/pin"
)

func TestReplayDevnetRecordings(t *testing.T) {
	t.Parallel()
	var results []cards.Result
	for _, path := range must(filepath.Glob(filepath.Join(testkit.SharedPath(t, "recorded"), "ca*s", "*.json"))) {
		results = append(results, cards.Replay(t.Context(), path, ""))
	}
	if allMatch(t, results); len(results) != 10 || t.Failed() {
		t.Fatalf("%d results", len(results))
	}
	submitted := testkit.SharedJSON[struct {
		Calls struct {
			Submit struct{ Signature string } `json:"submit_transaction"`
		}
	}](t, "recorded/cases/1-espresso.json").Calls.Submit.Signature
	made := results[4].Outcome.Receipt
	got := fmt.Sprint(made.Signature, made.BuyerDeltaRaw, made.StoreDeltaRaw, made.TotalPurchasesBefore, made.TotalPurchasesAfter, " ", made.Source, made.Explorer)
	if want := submitted + " -1000000 1000000 0 1 recorded"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestReplayFindsEdits(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ file, old, edited, finding string }{
		{"cases/1-espresso", "AcbdidsxEboB", "AcbdidsxEboC", "does not verify"},
		{"cases/1-espresso", "4yc7jA8L", "4yc7jA8M", "submitted signature"},
		{"cases/1-espresso", ": 99000000", ": 99500000", "the recording ends with buyer 99500000"},
		{"cases/1-espresso", `"price_raw": 1000000`, `"price_raw": 900000`, "but its transaction gives 99100000"},
		{"cases/1-espresso", `"one espresso"`, `"one bag of beans"`, "expected landed"},
		{"cases/1-espresso", `"signed_transaction"`, `"lost"`, "expected landed"},
		{"cases/1-espresso", `"genesis": "EtWT`, `"genesis": "EtWU`, "cluster"},
		{"cases/5-beans", "AQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAABAAUKwgkd", "AQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAABAAUKwgke", "recorded binding"},
		{"cards/tampered", `"card": "tampered"`, `"card": "late"`, "no fault is named"},
		{"cards/budget", `"ask"`, `"version": 2, "ask"`, "upgrade buyer"},
		{"cards/budget", `"context"`, `"other"`, "not a recording"},
		{"cards/budget", `"calls":`, `"calls"`, "is not JSON"},
	} {
		data := string(must(os.ReadFile(testkit.SharedPath(t, "recorded/"+c.file+".json"))))
		path := filepath.Join(t.TempDir(), "edited.json")
		check(os.WriteFile(path, []byte(strings.ReplaceAll(data, c.old, c.edited)), 0o600))
		failsWith(t, cards.Replay(t.Context(), path, ""), c.finding)
	}
}

// The release wrote these: one with no guard, and one with a single allowance for its whole order.
func TestRecordingsOfVersion1Replay(t *testing.T) {
	for name, want := range map[string]string{"gecko": "landed: 1", "locked": "landed: 2"} {
		path := "testdata/recording-v1-" + name + ".json"
		if r := cards.Replay(t.Context(), path, ""); !r.Match || !strings.HasPrefix(r.Got, want) {
			t.Errorf("%s replayed as %s, %q", name, r.Got, r.Findings)
		}
	}
	// The locked one is replayed under another key, so its own bytes are compared with the pin.
	edited := filepath.Join(t.TempDir(), "edited.json")
	data := string(must(os.ReadFile("testdata/recording-v1-locked.json")))
	check(os.WriteFile(edited, []byte(strings.Replace(data, `"built_locally"`, `"table": 4, "built_locally"`, 1)), 0o600))
	failsWith(t, cards.Replay(t.Context(), edited, ""), "its signed transaction differs from the pin on table")
}

func TestRecordingsReplay(t *testing.T) {
	const secret = "s3cret-api-key"
	decline := func(w *world) {
		w.gecko(sandbox.GeckoOptions{Rewrite: func(gecko.Tool, json.RawMessage, json.RawMessage) json.RawMessage {
			return json.RawMessage(`{"refused": true, "code": "closed", "reason": "not for ` + secret + `"}`)
		}})
	}
	local := func(w *world) { w.config.PrepareWith = buyer.BuildLocal }
	for name, c := range map[string]struct {
		req     buyer.Request
		fault   cards.Fault
		prepare func(*world)
		want    string
	}{
		"landed":      {req: buyer.Request{Ask: "one espresso", Table: 7}, want: "landed"},
		"second sale": {req: buyer.Request{Ask: "one espresso"}, prepare: func(w *world) { w.sell(w.BuyerKey()) }, want: "landed"},
		"locked":      {req: buyer.Request{Ask: "two espressos"}, prepare: local, want: "landed: 2"},
		"dry run":     {req: buyer.Request{Ask: "one espresso", DryRun: true}, want: "checked"},
		"no product":  {req: buyer.Request{Ask: "one unicorn"}, want: "refused on product"},
		"no store":    {req: buyer.Request{Ask: "one espresso", Store: "nowhere"}, want: "refused on store"},
		"mint":        {req: buyer.Request{Ask: "module 3"}, want: "refused on mint"},
		"budget":      {req: buyer.Request{Ask: "one espresso", BudgetRaw: new(uint64(5))}, want: "refused on price_raw"},
		"tampered":    {req: buyer.Request{Ask: "one espresso"}, fault: cards.Tampered, want: "refused on signed bytes"},
		"stale":       {req: buyer.Request{Ask: "one espresso"}, fault: cards.Stale, want: "refused on blockhash"},
		"stale lock":  {req: buyer.Request{Ask: "one espresso"}, fault: cards.Stale, prepare: local, want: "refused on blockhash"},
		"declined":    {req: buyer.Request{Ask: "one espresso"}, prepare: decline, want: "gecko-refused on gecko:closed"},
		"poor": {req: buyer.Request{Ask: "one espresso"}, want: "refused on funds: asked 1000000, found 3", prepare: func(w *world) {
			check(w.SetBalance(w.buyer, program.ClassMint, 3))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, pin.Sandbox)
			if c.prepare != nil {
				c.prepare(w)
			}
			w.config.RPC, w.config.Gecko = w.config.RPC+"?key="+secret, w.config.Gecko+"/"+secret
			path := filepath.Join(t.TempDir(), "run.json")
			outcome := must(cards.Buy(t.Context(), w.config, c.req, cards.BuyOptions{Fault: c.fault, Record: path}))
			again := cards.Replay(t.Context(), path, "")
			if !again.Match || !strings.HasPrefix(again.Got, c.want) {
				t.Fatalf("replayed as %s, %q; the run warned %q", again.Got, again.Findings, outcome.Warnings)
			}
			// Bytes built here are replayed under a throwaway key.
			if got := fmt.Sprint(again.Outcome.Signature, again.Outcome.Guard); !outcome.Locked && got != fmt.Sprint(outcome.Signature, outcome.Guard) {
				t.Errorf("replayed with the signature and the guard %s", got)
			}
			data := must(os.ReadFile(path))
			for _, private := range []string{secret, w.config.Home, w.BuyerKey().String(), base64.StdEncoding.EncodeToString(w.BuyerKey())[:40]} {
				if bytes.Contains(data, []byte(private)) {
					t.Errorf("the recording holds %q", private)
				}
			}
			if unsigned := bytes.Contains(data, []byte(`"signed_transaction": null`)); unsigned == outcome.Sent {
				t.Errorf("sent is %t, and the recording's lack of a signature %t", outcome.Sent, unsigned)
			}
		})
	}
}

func TestRecordOnMainnet(t *testing.T) {
	w := newWorld(t, pin.Mainnet)
	check(os.WriteFile(filepath.Join(w.config.Home, "config.toml"), []byte("[mainnet]\nbudget_raw = 1000000\ndaily_raw = 1000000\nmint = '"+program.ClassMint.String()+"'\n"), 0o600))
	w.config.Mint = program.ClassMint
	path, req := filepath.Join(t.TempDir(), "run.json"), buyer.Request{Ask: "one espresso"}
	must(cards.Buy(t.Context(), w.config, req, cards.BuyOptions{Record: path}))

	// The daily total is the operator's, so this refusal would not replay.
	check(w.Advance(1))
	outcome := must(cards.Buy(t.Context(), w.config, req, cards.BuyOptions{Record: path}))
	if outcome.Kind != buyer.Refused || !strings.Contains(strings.Join(outcome.Warnings, "\n"), "is not written") {
		t.Errorf("got %s with warnings %q", outcome.Kind, outcome.Warnings)
	}
	if again := cards.Replay(t.Context(), path, ""); !again.Match || again.Outcome.Kind != buyer.Landed {
		t.Errorf("the first recording now gives %s, %q", again.Got, again.Findings)
	}
}
