package proofs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/audit"
	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

const (
	shownInFolder = 10 // results that one folder puts on the screen or in a cell
	fewResults    = 3  // up to which each payment is spelt out
)

func verifyCommand(a group) *cobra.Command {
	var report app.SheetFile
	cmd := &cobra.Command{
		Use:    "verify PATH|SIGNATURE...",
		PreRun: app.ExpandPathArgs,
		Short:  "Check anyone's receipts against the chain alone",
		Long: `Verify decodes each receipt's transaction and compares all that the chain can
confirm: program, store, product, quantity, price, mint, buyer, who was really
paid, deltas and slot. It needs no key and no journal, and reads this program's
receipts and the class template's. Give it files, folders (a project, or a folder
of cloned projects), signatures or explorer links.

Each folder gets the worst verdict among its receipts:

  genuine       the chain confirms it
  contradicted  the chain says otherwise; each field is named with both values
  duplicate     it holds, but another folder has the same receipt
  not-found     the node has that part of the history, and no such transaction
  empty         the folder holds no receipts
  unknown       it could not be checked: an outage, no history, an unreadable file

Findings are facts to ask about, and change no verdict: two folders share a
wallet, the receipts are from a classmate's store, a smoke report is another's.

Exit codes: 0 all are genuine, 3 the rest are only unknown, 1 otherwise.`,
		Example: `  buyer verify --devnet receipts/
  buyer verify --devnet clones/ --report class.html
  buyer verify --mainnet SIGNATURE --json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || slices.ContainsFunc(args, func(arg string) bool { return strings.TrimSpace(arg) == "" }) {
				return errors.New("name a receipt, a folder or a signature, and leave no argument empty")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.verify(cmd.Context(), args, report) },
	}
	app.JudgesLive(cmd)
	app.AddSheetFlag(cmd, &report, "folder")
	return cmd
}

// dialExisting is for commands that only read. Asking for the embedded node of
// a home that has none would make a new, empty chain.
func dialExisting(ctx context.Context, opened *home.Home) (*chain.Client, error) {
	if s := opened.Settings; s.Network == pin.Sandbox && s.RPC == "" {
		if _, err := os.Stat(home.SandboxDir(s.Home)); errors.Is(err, fs.ErrNotExist) {
			return nil, audit.ErrNoChain
		}
	}
	return opened.ConfirmedNode(ctx)
}

func (a group) verify(ctx context.Context, args []string, report app.SheetFile) error {
	opened, err := a.Home()
	if err != nil {
		return err
	}
	network := opened.Settings.Network
	stop := a.Out.Heartbeat()
	handIns := audit.FindHandIns(ctx, args)
	results := audit.ReceiptChecker{
		Network: network, Progress: a.Counting("transactions"),
		Dial: func(ctx context.Context) (*chain.Client, error) {
			node, err := dialExisting(ctx, opened)
			if errors.Is(err, audit.ErrNoChain) {
				err = errors.New("this home has no sandbox to ask; pass --devnet, --mainnet, or a sandbox's URL as --rpc")
			}
			return node, err
		},
	}.Check(ctx, handIns.Submissions)
	stop()

	folders := handIns.Folders(results, network)
	for _, folder := range folders {
		a.printFolder(folder, len(results) <= fewResults)
	}
	a.Out.Prosef(toneOf(folders[0].Verdict), "%s", sumUp(folders, receipt.Source(network).Place()))
	notes := limits(results)
	for _, note := range notes {
		a.Out.Prosef(app.Faint, "%s", note)
	}
	err = errors.Join(app.Document(a.Out, struct {
		Network pin.Network           `json:"network"`
		Results []audit.ReceiptResult `json:"results"`
		Folders []*audit.Folder       `json:"folders"`
	}{network, results, folders}), a.WriteSheet(report, folderSheet(folders, network, notes)))
	switch worst := folders[0].Verdict; {
	case err != nil || worst == audit.Genuine:
		return err
	case worst == audit.Unknown:
		return app.ExitUnavailable
	default:
		return app.ExitNo
	}
}

func toneOf(v audit.Verdict) app.Tone {
	switch v {
	case audit.Genuine:
		return app.Good
	case audit.Unknown:
		return app.Warn
	default:
		return app.Bad
	}
}

// printFolder says what the genuine receipts bought only if there are few.
func (a group) printFolder(f *audit.Folder, few bool) {
	heading := f.Path
	if f.Verdict != audit.Empty {
		heading += ": " + countVerdicts(f.Distinct())
	}
	a.Out.Stepf(toneOf(f.Verdict), fmt.Sprintf("%-14s", f.Verdict), "%s", heading)
	for _, line := range details(f, few) {
		a.Out.Prosef(app.Plain, "  %s", line)
	}
	for _, finding := range f.Findings {
		a.Out.Prosef(app.Warn, "  %s: %s", finding.Kind, finding.Detail)
	}
}

// details lists what is wrong in a folder, each distinct reason once.
func details(f *audit.Folder, withPayments bool) (lines []string) {
	shown := 0
	for i := 0; i < len(f.Results); i++ {
		r := f.Results[i]
		about := r.Explain()
		name := fileIn(f, r)
		if p := r.Payment; p != nil && withPayments {
			about = append(about, fmt.Sprintf("the chain has %s in slot %d: %s paid %s raw of %s to %s",
				p.Summary(), p.Slot, p.Buyer, p.StoreDeltaRaw, p.Mint, p.Payee))
		} else if len(about) > 0 {
			first := i
			for i+1 < len(f.Results) && slices.Equal(f.Results[i+1].Explain(), about) {
				i++
			}
			if i > first {
				name += fmt.Sprintf(" and %d more", i-first)
			}
		}
		if len(about) == 0 || r.Verdict == audit.Empty { // a finding says that
			continue
		}
		shown++
		if shown > shownInFolder {
			return append(lines, "and more, which --json lists")
		}
		for _, line := range about {
			lines = append(lines, strings.TrimPrefix(name+": "+line, ": "))
		}
	}
	return lines
}

// fileIn returns a result's path within its folder, or "" if it is about the folder itself.
func fileIn(f *audit.Folder, r audit.ReceiptResult) string {
	name, err := filepath.Rel(f.Path, r.Path)
	if err != nil || r.Path == "" || name == "." {
		return ""
	}
	return filepath.ToSlash(name)
}

// sumUp counts the verdicts of one folder's receipts, or of a class's folders.
func sumUp(folders []*audit.Folder, place string) string {
	if len(folders) == 1 {
		return fmt.Sprintf("Checked against %s: %s.", place, countVerdicts(folders[0].Distinct()))
	}
	var worst []audit.ReceiptResult
	withFindings := 0
	for _, f := range folders {
		worst = append(worst, f.Results[0])
		if f.Verdict != audit.Empty && len(f.Findings) > 0 {
			withFindings++
		}
	}
	return fmt.Sprintf("Checked %d folders against %s: %s; %d with findings.",
		len(folders), place, countVerdicts(worst), withFindings)
}

func countVerdicts(results []audit.ReceiptResult) string {
	var parts []string
	for _, v := range audit.Verdicts {
		if n := audit.VerdictCount(results, v); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, v))
		}
	}
	return strings.Join(parts, ", ")
}

// limits says what the verdicts do not.
func limits(results []audit.ReceiptResult) (notes []string) {
	var unproven []string
	for _, r := range results {
		for _, field := range r.Unproven {
			if !slices.Contains(unproven, field) {
				unproven = append(unproven, field)
			}
		}
	}
	if slices.ContainsFunc(results, func(r audit.ReceiptResult) bool { return r.Payment != nil }) {
		note := "No chain can prove who holds the buyer's key, or that goods were delivered"
		if len(unproven) > 0 {
			note += ", nor these fields: " + strings.Join(unproven, ", ")
		}
		notes = append(notes, note+".")
	}
	if audit.VerdictCount(results, audit.Unknown) > 0 {
		notes = append(notes, "Unknown means that it could not be checked, not that it is false.")
	}
	return notes
}
