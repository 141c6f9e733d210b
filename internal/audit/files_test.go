package audit

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/pin"
)

func replace(from, to string) func(string) string {
	return func(s string) string { return strings.Replace(s, from, to, 1) }
}

func resaved(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", " \r\n") }

// sorted writes the same values in another order, on one line.
func sorted(s string) string {
	var v map[string]json.RawMessage
	must(0, json.Unmarshal([]byte(s), &v))
	return string(must(json.Marshal(v)))
}

func TestEditsToFiles(t *testing.T) {
	s := newScene(t, pin.Sandbox)
	_, landed := s.buy("one espresso")
	_, refused := s.buy("two bags of beans")
	intent, receipt := s.file(landed, home.IntentPath(landed)), s.file(landed, home.ResultPath(landed))
	page, refusal := strings.TrimSuffix(receipt, "json")+"md", s.file(refused, home.ResultPath(refused))
	for _, c := range []struct {
		name, file string
		edit       func(string) string
		problem    Problem
		words      string
	}{
		{"resaved JSON", receipt, resaved, "", ""},
		{"resaved page", page, resaved, "", ""},
		{"sorted keys", refusal, sorted, "", ""},
		{"escaped letter", intent, replace("Espresso", `\u0045spresso`), "", ""},
		{"another spelling of UTC", intent, replace("+00:00", "Z"), "", ""},
		{"another time", intent, replace("+00:00", "+01:00"), problemEdited, "pinned_at is"},
		{"a whole number with a point", intent, replace("2000000", "2000000.0"), "", ""},
		{"budget", intent, replace("2000000", "9000000"), problemEdited, "budget_raw is 9000000, should be 2000000"},
		{"nested value", receipt, replace(`"total_purchases": 1`, `"total_purchases": 2`), problemEdited, "after.total_purchases is 2"},
		{"found", refusal, replace(`"found": 1`, `"found": 2`), problemEdited, "found is 2, should be 1"},
		{"source removed", receipt, replace(`"source": "sandbox",`, ""), problemEdited, "source is absent"},
		{"field added", receipt, replace("{", `{"delivered": true,`), problemEdited, "delivered is true, should be absent"},
		{"field given twice", receipt, replace("{", `{"source": "devnet",`), problemEdited, `gives "source" twice`},
		{"cut short", receipt, func(s string) string { return s[:50] }, problemEdited, "not JSON"},
		{"deep", receipt, func(string) string { return strings.Repeat("[", 5000) + strings.Repeat("]", 5000) }, problemEdited, "too deeply"},
		{"huge", page, func(string) string { return strings.Repeat("x", maxFileBytes+1) }, problemEdited, "the limit is"},
		{"page amount", page, replace("buyer delta: -1000000", "buyer delta: -1"), problemEdited, `buyer_delta is "-1"`},
		{"page warning removed", page, replace("This purchase ran in the sandbox. It is on no public chain, and no money moved.", ""), problemEdited, "is absent"},
		{"page link", page, replace("- slot", "- explorer: https://explorer.solana.com/tx/x\n- slot"), problemMislabelled, "presented as live"},
		{"link", receipt, replace(`"explorer": ""`, `"explorer": "https://solscan.io/tx/x"`), problemMislabelled, "presented as live"},
		{"network", intent, replace(`"network": "sandbox"`, `"network": "mainnet"`), problemMislabelled, "presented as live"},
	} {
		t.Run(c.name, func(t *testing.T) {
			original := string(must(os.ReadFile(c.file)))
			defer s.write(c.file, original)
			if c.edit(original) == original {
				t.Fatal("the edit changed nothing")
			}
			s.write(c.file, c.edit(original))
			for _, f := range s.expect(t, c.problem, c.words).Findings {
				if filepath.Base(f.File) != filepath.Base(c.file) {
					t.Errorf("named %s", f.File)
				}
			}
		})
	}
}

func TestWhereFilesAre(t *testing.T) {
	s := newScene(t, pin.Sandbox)
	s.config.Out = t.TempDir()
	_, r := s.buy("one espresso")
	name := home.ResultPath(r)
	content := string(must(os.ReadFile(s.file(r, name))))
	s.Copy = s.config.Out + "/."
	s.write(s.file(r, "receipts/.gitkeep"), "")
	if n := s.expect(t, "", "").Counts.Files; n != 3 {
		t.Errorf("one folder under two names: %d files", n)
	}
	for path, problem := range map[string]Problem{
		filepath.Join(s.Settings.Home, "evidence", "devnet", name): problemMislabelled,
		s.file(r, "receipts/11111111.json"):                        problemUnknown,
	} {
		s.write(path, content)
		s.expect(t, problem, "")
		must(0, os.Remove(path))
	}
	must(0, os.Remove(s.file(r, name)))
	s.expect(t, problemMissing, "gone")
}

func TestALaterFieldIsNoEdit(t *testing.T) {
	old := must(parseDocument([]byte(`{"source": "devnet", "before": {"slot": 1}}`)))
	later := must(parseDocument([]byte(`{"source": "devnet", "before": {"slot": 1, "epoch": 2}, "refund": {"slot": 3}, "tags": ["a"]}`)))
	if changed := compare(later, old, receiptFields); len(changed) != 0 {
		t.Error(changed)
	}
	delete(old, "before.slot")
	if changed := compare(later, old, receiptFields); len(changed) != 1 {
		t.Errorf("a removed field: %v", changed)
	}
}

func TestAnAuditChangesNothing(t *testing.T) {
	s := newScene(t, pin.Sandbox)
	s.buy("one espresso")
	snapshot := func() map[string][]byte {
		files := map[string][]byte{}
		must(0, filepath.WalkDir(s.Settings.Home, func(path string, _ os.DirEntry, err error) error {
			files[path], _ = os.ReadFile(path)
			return err
		}))
		return files
	}
	before := snapshot()
	if s.expect(t, "", ""); !maps.EqualFunc(before, snapshot(), bytes.Equal) {
		t.Error("the home changed")
	}
}

func TestSmokeReports(t *testing.T) {
	report := func(s *scene) string {
		landed, _ := s.buy("one espresso")
		unlisted, _ := s.buy("one general-admission ticket")
		row := func(name string, o buyer.Outcome, expected map[string]any) map[string]any {
			return map[string]any{"source": o.Source, "case": name, "ask": o.Ask, "expected": expected, "match": true, "outcome": o}
		}
		return string(must(json.Marshal([]any{
			row("1-espresso", landed, map[string]any{"outcome": "landed"}),
			row("2-ticket", unlisted, map[string]any{"outcome": "refused", "field": []string{"price_raw", "product"}}),
		})))
	}
	s, elsewhere := newScene(t, pin.Sandbox), newScene(t, pin.Sandbox)
	own, foreign := report(s), report(elsewhere)
	var rows []json.RawMessage
	must(0, json.Unmarshal([]byte(own), &rows))
	landed := string(rows[0])
	s.Reports = []string{filepath.Join(t.TempDir(), "smoke-report.json")}
	for _, c := range []struct {
		name, content string
		problem       Problem
		words         string
		unchecked     int
	}{
		{"as written", resaved(own), "", "", 0},
		{"absolute paths", strings.ReplaceAll(own, `"intents/`, `"C:\\class\\intents\\`), "", "", 0},
		{"another home's rehearsal", foreign, "", "", 2},
		{"marked devnet", strings.ReplaceAll(own, `"sandbox"`, `"devnet"`), problemMislabelled, "presented as live", 0},
		{"another home's, marked devnet", strings.ReplaceAll(foreign, `"sandbox"`, `"devnet"`), problemUnknown, "no such purchase", 0},
		{"amount", replace(`"buyer_delta_raw":-1000000`, `"buyer_delta_raw":-1`)(own), problemEdited, "outcome.receipt.buyer_delta_raw is -1", 0},
		{"network", strings.ReplaceAll(own, `"network":"sandbox","source"`, `"network":"devnet","source"`), problemMislabelled, "outcome.network", 0},
		{"pin", replace(`"quantity":1`, `"quantity":7`)(own), problemEdited, "outcome.pin.quantity is 7", 0},
		{"sent", replace(`"sent":false`, `"sent":true`)(own), problemEdited, "outcome.sent is true", 0},
		{"another file", replace(`"receipts/`, `"receipts/x`)(own), problemEdited, "outcome.record_path", 0},
		{"a later date", replace(`"match"`, `"at":"2999-01-01T00:00:00Z","match"`)(own), problemEdited, "at is", 0},
		{"another value", replace(`"outcome":"refused"`, `"outcome":"refused","asked":9`)(own), problemEdited, "marked as a match", 0},
		{"a finding overruled", replace(`"match"`, `"findings":["bytes were sent"],"match"`)(own), problemEdited, "marked as a match", 0},
		{"another case's name", replace(`"2-ticket"`, `"4-tip"`)(own), problemEdited, "marked as a match", 0},
		{"one purchase twice", "[" + landed + "," + landed + "]", problemEdited, "repeats the purchase", 0},
		{"a match with no outcome", "[" + landed + `,{"source":"devnet","case":"x","match":true,"skipped":true}]`, problemEdited, "marked as a match", 0},
		{"unearned match", replace(`"price_raw","product"`, `"mint"`)(own), problemEdited, "marked as a match", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			s.write(s.Reports[0], c.content)
			if n := s.expect(t, c.problem, c.words).Counts; n.Rows != 2 || n.Unchecked != c.unchecked {
				t.Errorf("%+v", n)
			}
		})
	}

	s.write(s.Reports[0], own)
	report(s)
	s.expect(t, "", "") // a later run that ends the same way
	_, r := s.buy("one espresso")
	must(0, s.box.SetBalance(r.Pin.Buyer, r.Pin.Mint, 0))
	report(s)
	s.expect(t, problemStale, "a later run ended refused on funds")
}
