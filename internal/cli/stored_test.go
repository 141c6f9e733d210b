package cli

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/wallet"
)

// storedHome unpacks a real home folder, less its key, and lets every blockhash
// in it expire. The archives guard what users have stored: never make one anew.
// A new format gets its own.
func storedHome(t *testing.T, name string) shop {
	t.Parallel()
	s := shop{T: t, home: t.TempDir()}
	archive, err := zip.OpenReader("../../testdata/" + name)
	s.must(err)
	defer archive.Close()
	s.must(os.CopyFS(s.home, archive))
	_, err = wallet.Create(filepath.Join(home.SandboxDir(s.home), "buyer.json"))
	s.must(err)
	box, err := sandbox.Open(sandbox.Options{Dir: home.SandboxDir(s.home)})
	s.must(err)
	s.must(box.Advance(200))
	return s
}

// The archive holds a journal, sandbox, config, roles, evidence, scores and a recording.
func TestAVersion1HomeOpensWhole(t *testing.T) {
	s := storedHome(t, "home-v1.zip")
	for id, want := range map[string]string{
		"landed":    "buyer -1000000, store +1000000, sales 0 to 1",
		"locked":    "buyer -2000000, store +2000000, sales 1 to 3",
		"refused":   "Refused on quantity: asked 2, found 1",
		"approved":  "attempt 2",
		"denied":    "Refused on approval",
		"abandoned": "abandoned with no proof",
		"pending":   "may still land",
	} {
		s.expect(s.start("show", id), 0, want)
	}
	s.expect(s.start("log"), 0, "reserved 1000000")
	s.expect(s.start("menu"), 0, "4 sales")
	s.expect(s.start("show", "approved", "--lifecycle"), 0, "approver")
	s.expect(s.start("resume"), 5, "Expired")
	s.expect(s.start("audit"), 0, "Records: 18. Signed: 5, confirmed by the sandbox: 5. Files: 33.")
	s.expect(s.start("report"), 0, "Scores: 1")
	s.expect(s.start("replay", filepath.Join(s.home, "recording.json")), 0, "1 of 1")
}

// The archive adds an order of several items, both new rails, a body, a token and the freeze.
func TestAVersion2HomeOpensWhole(t *testing.T) {
	s := storedHome(t, "home-v2.zip")
	for id, want := range map[string]string{
		"landed":    "buyer -1000000, store +1000000",
		"round":     `1 × "Espresso", 2 × "Tip"`,
		"refused":   "Refused on product",
		"fetched":   "10000 raw",
		"link":      "250000 raw",
		"abandoned": "abandoned with no proof",
		"pending":   "may still land",
	} {
		s.expect(s.start("show", id), 0, want)
	}
	s.expect(s.start("log"), 0, "reserved 1000000")
	s.expect(s.start("agent", "list"), 0, "ada")
	s.expect(s.start("resume"), 5, "Expired")
	s.expect(s.start("audit"), 0, "Records: 7. Signed: 6")
	s.expect(s.start("buy", "one espresso"), 1, "Refused on frozen")
	// The home's key is gone, and an id with a body needs none.
	s.must(os.WriteFile(filepath.Join(s.home, "config.toml"), []byte(`keypair = "gone.json"`), 0o600))
	s.expect(s.start("fetch", "http://sandbox.invalid/v2", "--id", "fetched"), 0, strings.TrimSpace(sandbox.Goods))
	s.expect(s.start("show", "fetched", "--body"), 0, strings.TrimSpace(sandbox.Goods))
	// The id keeps its binding, headers and all, and its saved payment can be presented again.
	s.expect(s.start("fetch", "http://sandbox.invalid/v2", "--id", "fetched", "-H", "A: b"), 1, "names another request")
	s.must(os.RemoveAll(filepath.Join(s.home, "bodies")))
	s.expect(s.start("fetch", "http://sandbox.invalid/v2", "--id", "fetched"), 8, "answered the payment with 402")
}

// The archive adds a guard, a split MPP price, version 2 bodies, a repeated refusal,
// a payment of another home's, and a request that awaits one approver.
func TestAVersion3HomeOpensWhole(t *testing.T) {
	s := storedHome(t, "home-v3.zip")
	for id, want := range map[string]string{
		"guarded":       "buyer -1000000, store +1000000",
		"round":         `1 × "Espresso", 1 × "Beans"`,
		"refused-again": "Refused on quantity",
		"split":         "10000 raw",
		"link":          "250000 raw",
		"elsewhere":     "paid in 5wRf5og5",
		"pending":       "Pending",
		"waiting":       "Awaiting approval",
	} {
		s.expect(s.start("show", id), 0, want)
	}
	s.expect(s.start("show", "guarded", "--json"), 0, `"allowance_raw": 1000000`)
	s.expect(s.start("show", "fetched", "--body"), 0, strings.TrimSpace(sandbox.Goods))
	s.expect(s.start("log"), 0, "refused on quantity, 2 times")
	s.expect(s.start("resume"), 0, "Landed")
	// The other home's payment is the one finding.
	s.expect(s.start("audit"), 1, "The audit fails. Findings: 1. Not checked: 0.")
}
