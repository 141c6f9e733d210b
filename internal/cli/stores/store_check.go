package stores

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/doctor"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

func checkCommand(a group) *cobra.Command {
	var (
		list   string
		report app.SheetFile
	)
	cmd := &cobra.Command{
		Use:   "check NAME... | --list FILE",
		Short: "Test any number of stores, with no key and no funds",
		Long: `Check tests each store as a buyer would meet it:

  store     it exists
  mint      its tokens are real, and its owner can receive them
  purchase  Gecko's bytes for its cheapest product pass the buyer's check
  listing   Gecko lists it as the chain does
  rules     it obeys the class's rules
  channel   it names a Telegram channel, so that orders reach someone

For the bytes it borrows the address of a wallet that holds the token. Nothing
is signed or sent. Where there is no such wallet, it says what was not tested.

The list has one name a line, or is a CSV file with a column headed "store".

Exit codes: 0 no store has a problem, 1 one has, or could not be tested because
the node or Gecko did not answer.`,
		Example: `  buyer store check dev3-kiosk --devnet
  buyer store check --list class.csv --devnet --report stores.html`,
		RunE: func(cmd *cobra.Command, args []string) error {
			names, err := a.storesToCheck(args, list, report)
			if err != nil {
				return err
			}
			return a.checkStores(cmd.Context(), names, report)
		},
	}
	cmd.Flags().StringVar(&list, "list", "", "a `file` of names, typed or saved from a spreadsheet as CSV")
	app.JudgesLive(cmd)
	app.AddSheetFlag(cmd, &report, "store")
	return cmd
}

func (a group) storesToCheck(args []string, list string, report app.SheetFile) ([]string, error) {
	names := strings.FieldsFunc(strings.Join(args, ","), func(r rune) bool { return r == ',' || r == '\n' })
	names = slices.DeleteFunc(names, func(name string) bool { return strings.TrimSpace(name) == "" })
	for _, name := range names {
		// No store's name has a dot.
		if _, err := os.Stat(name); err == nil && strings.Contains(name, ".") {
			return nil, fmt.Errorf("%s is a file; give a list of stores with --list", text.Quote(name))
		}
	}
	if list == "" {
		if len(names) == 0 {
			return nil, errors.New("name the stores to check, or a file of their names with --list")
		}
		return names, nil
	}
	listed, blank, err := doctor.ReadStoreList(list)
	if err != nil {
		return nil, err
	}
	from, _ := os.Stat(list)
	if to, err := os.Stat(string(report)); err == nil && os.SameFile(from, to) {
		return nil, errors.New("--report would replace the list; give it another name")
	}
	if blank > 0 {
		a.Out.Notef("warning: %s has %s with no store's name", list, app.Count(blank, "row"))
	}
	return append(names, listed...), nil
}

func (a group) checkStores(ctx context.Context, names []string, report app.SheetFile) error {
	links, err := a.Links()
	if err != nil {
		return err
	}
	checker := doctor.StoreChecker{Network: links.Settings.Network, Progress: a.Counting("stores")}
	if checker.Node, err = links.Node(); err != nil {
		return err
	}
	if checker.Gecko, err = links.Gecko(); err != nil {
		return err
	}
	stop := a.Out.Heartbeat()
	results, err := checker.Run(ctx, names)
	if stop(); err != nil {
		return err
	}

	a.printStores(results)
	summary := summarize(results, checker.Network)
	_, tone := standing(results[0])
	a.Out.Prosef(tone, "%s", summary)
	err = errors.Join(app.Document(a.Out, struct {
		Network pin.Network          `json:"network"`
		Stores  []doctor.StoreResult `json:"stores"`
	}{checker.Network, results}), a.WriteSheet(report, storeSheet(results, checker.Network, summary)))
	if err != nil || results[0].OK {
		return err
	}
	return app.ExitNo
}

// The words for how a store stands.
const (
	standsFailing   = "fails"
	standsUnchecked = "unknown"
	standsPartly    = "partly"
	standsOK        = "ok"
)

func standing(r doctor.StoreResult) (string, app.Tone) {
	switch {
	case !r.OK && r.Problems[0].Check.Outage():
		return standsUnchecked, app.Warn
	case !r.OK:
		return standsFailing, app.Bad
	case len(r.Untested) > 0:
		return standsPartly, app.Warn
	default:
		return standsOK, app.Good
	}
}

func (a group) printStores(results []doctor.StoreResult) {
	const row = "%-32s  %8s  %5s  %s"
	a.Out.Tonef(app.Faint, "%-9s"+row, "result", "store", "products", "sales", "bytes passed for")
	explain := func(indent string, p doctor.StoreProblem) {
		a.Out.Prosef(app.Plain, "%s%s: %s", indent, p.Check, p.Detail)
		a.Out.Prosef(app.Faint, "%s  remedy: %s", indent, p.Remedy)
	}
	var outages []doctor.StoreProblem // each is told once, below the table
	for _, r := range results {
		word, tone := standing(r)
		products, sales, tested := storeFigures(r)
		a.Out.Tonef(tone, "%s", strings.TrimSpace(fmt.Sprintf("%-9s"+row, word, text.Cut(r.Store, 60), products, sales, tested)))
		for _, p := range slices.Concat(r.Problems, r.Untested) {
			if !p.Check.Outage() {
				explain("  ", p)
			} else if !slices.Contains(outages, p) {
				outages = append(outages, p)
			}
		}
	}
	for _, p := range outages {
		explain("", p)
	}
}

func storeFigures(r doctor.StoreResult) (products, sales, tested string) {
	if !r.Authority.IsZero() {
		products, sales = strconv.Itoa(r.Products), strconv.FormatUint(r.Sales, 10)
	}
	if r.Tested != "" {
		tested = text.Quote(r.Tested)
	}
	return products, sales, tested
}

func summarize(results []doctor.StoreResult, network pin.Network) string {
	counts := map[string]int{}
	for _, r := range results {
		word, _ := standing(r)
		counts[word]++
	}
	var parts []string
	for _, kind := range []struct{ word, means string }{
		{standsFailing, "with problems"}, {standsUnchecked, "not checked for an outage"}, {standsPartly, "ok as far as tested"}, {standsOK, "ok"},
	} {
		if n := counts[kind.word]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, kind.means))
		}
	}
	return fmt.Sprintf("%s on %s: %s.", app.Count(len(results), "store"), receipt.Source(network).Place(), strings.Join(parts, ", "))
}

func storeSheet(results []doctor.StoreResult, network pin.Network, summary string) app.Sheet {
	table := app.Sheet{
		Title: fmt.Sprintf("Stores on %s, %s", network, time.Now().UTC().Format("2006-01-02 15:04 UTC")), Notes: []string{summary},
		Columns: []string{"store", "result", "network", "products", "sales", "bytes passed for", "problems", "remedies"},
	}
	for _, r := range results {
		word, tone := standing(r)
		products, sales, _ := storeFigures(r)
		var problems, remedies app.SheetCell
		for _, p := range slices.Concat(r.Problems, r.Untested) {
			problems, remedies = append(problems, fmt.Sprintf("%s: %s", p.Check, p.Detail)), append(remedies, fmt.Sprintf("%s: %s", p.Check, p.Remedy))
		}
		table.Rows = append(table.Rows, app.SheetRow{
			Tone:  app.SheetTone(tone),
			Cells: []app.SheetCell{{r.Store}, {word}, {string(network)}, {products}, {sales}, {r.Tested}, problems, slices.Compact(remedies)},
		})
	}
	return table
}
