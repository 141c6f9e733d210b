package proofs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/text"
)

func replayCommand(a group) *cobra.Command {
	var report, out string
	cmd := &cobra.Command{
		Use:    "replay PATH...",
		PreRun: app.ExpandPathArgs,
		Short:  "Run recorded purchases through the pipeline, with no key or network",
		Long: `Replay runs recordings in the class's fixture format, or from "buy --record".
A folder stands for its .json files. Each is played on a sandbox seeded from it,
which executes the recorded signed bytes. Results are marked as recorded, and
your journal and settings are not used.

Exit codes: 0 every recording ends as it says, 1 one does not or is damaged.`,
		Example: `  buyer buy "one espresso" --record espresso.json
  buyer replay espresso.json
  buyer replay fixtures/cases --report smoke-report.recorded.json`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.replay(cmd.Context(), args, report, out) },
	}
	a.addResultFlags(cmd, &report, &out, "none are kept")
	return cmd
}

func (a group) replay(ctx context.Context, paths []string, report, out string) error {
	if len(paths) == 0 {
		return errors.New("name a recording or a folder of them; `buyer buy ASK --record FILE` makes one")
	}
	var files []string
	for _, path := range paths {
		found, err := recordingsAt(path)
		if err != nil {
			return err
		}
		files = append(files, found...)
	}
	var results []cards.Result
	out = a.RehearsalDir(out)
	printer := &cardPrinter{group: a, total: len(files)}
	for _, file := range files {
		result := cards.Replay(ctx, file, out)
		if err := ctx.Err(); err != nil {
			return err
		}
		printer.print(result)
		results = append(results, result)
	}
	return a.score(played{title: "replay", report: report, results: results})
}

func recordingsAt(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	var files []string
	for _, entry := range entries {
		// Hidden files are what editors and macOS leave beside the real ones.
		if name := entry.Name(); strings.EqualFold(filepath.Ext(name), ".json") && !strings.HasPrefix(name, ".") {
			files = append(files, filepath.Join(path, name))
		}
	}
	if err == nil && files == nil {
		err = fmt.Errorf("%s holds no .json file; name the folder that has the recordings", text.Quote(path))
	}
	return files, err
}
