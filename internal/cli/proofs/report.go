package proofs

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/pin"
)

// maxOnPage keeps a page to about 7 MB, which a phone still opens.
const maxOnPage = 1000

func reportCommand(a group) *cobra.Command {
	var (
		file  string
		limit = 50
	)
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Write recent purchases and the last scores as one HTML page",
		Long: `Report writes one HTML page from the journal: each purchase as its steps with
timings, asked against found for every field, and the two chain reads, below the
last smoke and card scores. A score over a day old is marked stale.

With --sandbox, --devnet or --mainnet the page shows that network alone, and
otherwise all of them. It needs no script or connection. Sandbox and recorded
results are marked as not live, and have no explorer link.`,
		Example: "  buyer report\n  buyer report --devnet --file defence.html --limit 10",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.writePage(file, limit) },
	}
	const fileUsage = "the `page` to write or replace, ending in .html (default: report.html in the home folder)"
	cmd.Flags().FuncP("file", "f", fileUsage, func(s string) error {
		// A slip of the shell's completion must not replace a key or the journal.
		if ext := strings.ToLower(filepath.Ext(s)); ext != ".html" && ext != ".htm" {
			return errors.New("the name must end in .html")
		}
		file = s
		return nil
	})
	limitUsage := fmt.Sprintf("the `number` of latest attempts to show, at most %d (default %d)", maxOnPage, limit)
	cmd.Flags().FuncP("limit", "n", limitUsage, func(s string) error {
		n, err := app.WholeNumber(s, 16)
		if err != nil || n < 1 || n > maxOnPage {
			return fmt.Errorf("expected a whole number from 1 to %d; `buyer log --json` lists any number", maxOnPage)
		}
		limit = int(n)
		return nil
	})
	app.MarkPath(cmd.Flags(), "file")
	_ = cmd.MarkFlagFilename("file", "html")
	return cmd
}

func (a group) writePage(file string, limit int) error {
	settings, err := a.Settings()
	if err != nil {
		return err
	}
	b, err := a.Open(buyer.Config{})
	if err != nil {
		return err
	}
	only := a.Chosen
	latest, err := latestOn(b, only, limit+1)
	if err != nil {
		return err
	}
	page := reportPage{At: time.Now(), Purchases: latest[:min(len(latest), limit)], More: len(latest) > limit}
	page.Scores, err = home.LoadScores(settings.Home)
	if err != nil {
		a.Out.Notef("warning: %v", err)
	}
	page.Scores = slices.DeleteFunc(page.Scores, func(s home.Score) bool {
		return only != "" && pin.Network(s.Source) != only
	})
	html, err := page.HTML()
	if err != nil {
		return err
	}
	file = cmp.Or(file, filepath.Join(settings.Home, "report.html"))
	if err := disk.Write(file, html, 0o644); err != nil {
		return fmt.Errorf("write the page: %w; name a writable one with --file", err)
	}
	a.Out.Linef("Wrote %s. Purchases: %d. Scores: %d.", file, len(page.Purchases), len(page.Scores))
	if page.More {
		a.Out.Linef("The journal has older purchases; --limit shows up to %d.", maxOnPage)
	}
	return app.Document(a.Out, struct {
		File      string `json:"file"`
		Purchases int    `json:"purchases"`
		More      bool   `json:"more"`
		Scores    int    `json:"scores"`
	}{file, len(page.Purchases), page.More, len(page.Scores)})
}

// latestOn returns at least want of the latest attempts, if the journal has
// them: on one network, or with "" on all.
func latestOn(b *buyer.Buyer, only pin.Network, want int) ([]buyer.Outcome, error) {
	for depth := want; ; depth *= 4 {
		all, err := b.Log(depth)
		whole := len(all) < depth
		all = slices.DeleteFunc(all, func(o buyer.Outcome) bool { return only != "" && o.Network != only })
		if err != nil || whole || len(all) >= want {
			return all, err
		}
	}
}
