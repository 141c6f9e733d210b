package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/pin"
)

func TestTheTemplatesFilesOfAnotherNetworkAreNotChecked(t *testing.T) {
	s := newScene(t, pin.Sandbox)
	s.Copy = testkit.SharedPath(t, "reported/template-evidence")
	gaps := s.expect(t, "", "").Unchecked
	if len(gaps) != 2 || !strings.HasPrefix(gaps[1].Command, "buyer audit --out ") || !strings.HasSuffix(gaps[1].Command, " --devnet") {
		t.Errorf("%+v", gaps)
	}
}

func TestTheTemplatesReceiptsAreHeldToTheChain(t *testing.T) {
	s := newScene(t, pin.Devnet)
	outcome, _ := s.buy("one espresso")
	var all map[string]json.RawMessage
	must(0, json.Unmarshal(must(json.Marshal(outcome.Receipt)), &all))
	theirs := map[string]json.RawMessage{}
	for _, field := range strings.Fields(string(receiptFields))[:18] { // ours begin with the template's
		theirs[field] = all[field]
	}
	honest := string(must(json.Marshal(theirs)))
	s.Settings.Home, s.Copy = t.TempDir(), t.TempDir()
	file, page := filepath.Join(s.Copy, "receipts", "a.json"), filepath.Join(s.Copy, "receipts", "a.md")
	s.Reports = []string{filepath.Join(s.Copy, "smoke-report.json")}
	report := func(made string) string {
		return fmt.Sprintf(`[{"source": "devnet", "case": "1-espresso", "ask": "one espresso", "expected": {"outcome": "landed"}, "match": true,
			"outcome": {"kind": "landed", "receipt": %s}}]`, made)
	}
	s.write(file, honest)
	s.write(page, "- price_raw: 1000000 of mint `x`\n- store delta: +1000000\n")
	s.write(s.Reports[0], report(honest))
	if n := s.expect(t, "", "").Counts; n.Template != 2 || n.Unchecked != 0 {
		t.Errorf("%+v", n)
	}

	cheaper := replace(`"price_raw":1000000`, `"price_raw":5`)(honest)
	s.write(s.Reports[0], report(cheaper))
	s.expect(t, problemChain, "price_raw: claimed 5, found 1000000")
	s.Reports = nil
	s.write(file, cheaper)
	s.write(page, "")
	s.expect(t, problemChain, "price_raw: claimed 5, found 1000000")
	s.write(file, honest)
	s.write(page, "- store delta: +5\n")
	s.expect(t, problemEdited, "store_delta is +5, should be 1000000")
	must(0, os.Remove(page))
	s.write(file+".json", honest)
	s.expect(t, problemChain, "also handed in")
	s.write(file+".json", replace("{", `{"version":1,`)(honest))
	s.expect(t, problemUnknown, "no record")

	must(0, os.Remove(file+".json"))
	s.Template.Dial = func(context.Context) (*chain.Client, error) { return nil, errors.New("no answer") }
	if result := must(Run(t.Context(), s.Options)); result.Holds || len(result.Findings) != 0 || len(result.Unchecked) != 1 {
		t.Errorf("an outage: %+v", result)
	}
}
