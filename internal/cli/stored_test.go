package cli

import (
	"archive/zip"
	"os"
	"path/filepath"
	"testing"

	"github.com/pinbuy/pinbuy/internal/rail/connect"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/solana/wallet"
)

// TestAVersion1HomeOpensWhole guards what users have stored. The archive is a
// real home folder, less its key: journal, sandbox, config, roles, evidence,
// scores and a recording. Never make it anew; a new format gets its own.
func TestAVersion1HomeOpensWhole(t *testing.T) {
	t.Parallel()
	s := shop{T: t, home: t.TempDir()}
	archive, err := zip.OpenReader("../../testdata/home-v1.zip")
	s.must(err)
	defer archive.Close()
	s.must(os.CopyFS(s.home, archive))
	_, err = wallet.Create(filepath.Join(connect.SandboxDir(s.home), "buyer.json"))
	s.must(err)
	box, err := sandbox.Open(sandbox.Options{Dir: connect.SandboxDir(s.home)})
	s.must(err)
	s.must(box.Advance(200))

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
