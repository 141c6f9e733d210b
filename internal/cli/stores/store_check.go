package stores

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/audit"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/doctor"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

func (s *storeRun) checkCommand() *cobra.Command {
	var (
		list   string
		report app.SheetFile
	)
	cmd := &cobra.Command{
		Use:    "check NAME... | FOLDER | --list FILE",
		PreRun: app.ExpandPathArgs,
		Short:  "Test any number of stores, with no key and no funds",
		Long: `Check tests each store as a buyer would meet it:

  store     it exists
  mint      its tokens are real, and its owner can receive them
  purchase  Gecko's bytes for its cheapest product pass the buyer's check
  listing   Gecko lists it as the chain does
  rules     it obeys the class's rules
  channel   its Telegram channel is well formed; having none is only a note

For the bytes it borrows the address of a wallet that holds the token. Nothing
is signed or sent. Where there is no such wallet, it says what was not tested.

Name the stores, or a folder of cloned projects, each with its store/store.json,
or a list. The list has one name a line, or is a CSV roster with a column headed
"store". Every project or row gets a result under its student's name, and a note
if another names the same store.

Exit codes: 0 no store has a problem, 1 one has, is not named, or could not be
tested because the node or Gecko did not answer.`,
		Example: `  buyer store check dev3-kiosk --devnet
  buyer store check clones/ --devnet --report stores.html
  buyer store check --list class.csv --devnet --report stores.csv`,
		RunE: func(cmd *cobra.Command, args []string) error {
			rows, err := storesToCheck(cmd.Context(), args, list, report)
			if err != nil {
				return err
			}
			return s.checkStores(cmd.Context(), rows, report)
		},
	}
	cmd.Flags().StringVar(&list, "list", "", "a `file` of names, or a roster saved from a spreadsheet as CSV")
	app.MarkPath(cmd.Flags(), "list")
	app.JudgesLive(cmd)
	app.AddSheetFlag(cmd, &report, "store")
	return cmd
}

func storesToCheck(ctx context.Context, args []string, list string, report app.SheetFile) ([]doctor.RosterRow, error) {
	var rows []doctor.RosterRow
	for _, arg := range args {
		more, err := storesIn(ctx, arg)
		if err != nil {
			return nil, err
		}
		for _, row := range more {
			if !slices.Contains(rows, row) { // what is typed twice is meant once
				rows = append(rows, row)
			}
		}
	}
	if list == "" {
		if len(rows) == 0 {
			return nil, errors.New("name the stores to check, a folder of projects, or a file of names with --list")
		}
		return rows, nil
	}
	from, err := os.Stat(list)
	if err == nil && from.IsDir() {
		return nil, fmt.Errorf("%s is a folder; name it without --list", text.Quote(list))
	}
	listed, err := doctor.ReadRoster(list)
	if err != nil {
		return nil, err
	}
	if to, err := os.Stat(string(report)); err == nil && os.SameFile(from, to) {
		return nil, errors.New("--report would replace the list; give it another name")
	}
	return append(rows, listed...), nil
}

// storesIn reads one argument: a folder of projects, or names with commas between them.
func storesIn(ctx context.Context, arg string) ([]doctor.RosterRow, error) {
	isPath := strings.ContainsAny(arg, `./\`) // which no store's name is
	info, err := os.Stat(arg)
	switch {
	case err != nil && strings.ContainsAny(arg, `/\`) && !strings.Contains(arg, "://"):
		return nil, fmt.Errorf("there is no folder %s", text.Quote(arg))
	case err == nil && !info.IsDir() && isPath:
		return nil, fmt.Errorf("%s is a file; give a list of stores with --list", text.Quote(arg))
	case err == nil && info.IsDir():
		// A store may have the name of an unrelated folder.
		rows := projectsIn(ctx, arg)
		if isPath || slices.ContainsFunc(rows, func(row doctor.RosterRow) bool { return row.Store != "" }) {
			return rows, nil
		}
	}
	var rows []doctor.RosterRow
	for _, name := range strings.FieldsFunc(strings.ToLower(arg), func(r rune) bool { return r == ',' || r == '\n' }) {
		name = strings.TrimSpace(name)
		if name != "" {
			rows = append(rows, doctor.RosterRow{Store: name})
		}
	}
	return rows, nil
}

// projectsIn returns a row for each project that verify would find, under its folder's name.
func projectsIn(ctx context.Context, dir string) []doctor.RosterRow {
	handIns := audit.FindHandIns(ctx, []string{dir})
	var rows []doctor.RosterRow
	seen := map[string]bool{}
	for _, submission := range handIns.Submissions {
		if seen[submission.Folder] {
			continue
		}
		seen[submission.Folder] = true
		store, err := handIns.StoreOf(submission.Folder)
		row := doctor.RosterRow{Student: filepath.Base(submission.Folder), Store: store}
		if row.Student == "." {
			row.Student = ""
		}
		if err != nil {
			row.Missing = text.Line(err.Error())
		}
		rows = append(rows, row)
	}
	return rows
}

func (s *storeRun) checkStores(ctx context.Context, rows []doctor.RosterRow, report app.SheetFile) error {
	opened, err := s.Home()
	if err != nil {
		return err
	}
	checker := doctor.StoreChecker{Network: opened.Settings.Network, Progress: s.Counting("stores")}
	if checker.Node, err = opened.Node(); err != nil {
		return err
	}
	if checker.Gecko, err = opened.Gecko(); err != nil {
		return err
	}
	stop := s.Out.Heartbeat()
	results, err := checker.RunRoster(ctx, rows)
	stop()
	if err != nil {
		return err
	}

	s.printStores(results)
	summary := summarize(results, checker.Network)
	_, tone := standing(results[0])
	s.Out.Prosef(tone, "%s", summary)
	err = errors.Join(app.Document(s.Out, struct {
		Network pin.Network          `json:"network"`
		Stores  []doctor.StoreResult `json:"stores"`
	}{checker.Network, results}), s.WriteSheet(report, storeSheet(results, checker.Network)))
	if err != nil || results[0].OK {
		return err
	}
	return app.ExitNo
}
