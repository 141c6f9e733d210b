package audit

// This file gives each hand-in its verdict, and compares the hand-ins with each other.

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// A FolderFindingKind names a fact about a hand-in. Scripts branch on it.
type FolderFindingKind string

// The kinds of finding.
const (
	NothingHandedIn FolderFindingKind = "nothing-handed-in"
	SharedWallet    FolderFindingKind = "shared-wallet"
	OtherStore      FolderFindingKind = "other-store"
	CopiedReport    FolderFindingKind = "copied-report"
)

// A FolderFinding is a fact that an instructor may want to ask about. Each can
// have an innocent cause, so none changes a verdict.
type FolderFinding struct {
	Kind   FolderFindingKind `json:"kind"`
	Detail string            `json:"detail"`
}

// A Folder is the results of one hand-in.
type Folder struct {
	Path     string          `json:"folder"`
	Verdict  Verdict         `json:"verdict"` // the worst among its results
	Findings []FolderFinding `json:"findings"`
	Store    string          `json:"store,omitempty"` // that its store file names

	Name    string          `json:"-"` // the part of Path that tells it from the others
	Results []ReceiptResult `json:"-"` // the worst first

	runs []smokeRun
}

// A smokeRun is what marks a smoke report as the work of one run.
type smokeRun struct {
	file       string
	signatures []string
	buyers     []string
	intents    []string // the files' names, which hold the time to the microsecond
}

// Folders groups the results by hand-in. The worst come first, and among equals
// those with findings.
func (h HandIns) Folders(results []ReceiptResult, network pin.Network) []*Folder {
	var folders []*Folder
	byPath := map[string]*Folder{}
	for _, r := range results {
		f := byPath[r.Folder]
		if f == nil {
			f = &Folder{Path: r.Folder, Findings: []FolderFinding{}}
			f.Store, _ = h.StoreOf(r.Folder) // a hand-in need not have a store
			f.runs = readRuns(h.reports[r.Folder], network)
			byPath[r.Folder], folders = f, append(folders, f)
		}
		f.Results = append(f.Results, r)
	}
	nameFolders(folders)
	for _, f := range folders {
		slices.SortStableFunc(f.Results, func(a, b ReceiptResult) int { return a.Verdict.rank() - b.Verdict.rank() })
		f.Verdict = f.Results[0].Verdict
		others := slices.DeleteFunc(slices.Clone(folders), func(other *Folder) bool { return other == f })
		if f.Verdict == Empty {
			f.find(NothingHandedIn, "the folder holds no receipts")
		}
		f.compareWallets(others)
		f.compareStores(others, network)
		for _, run := range f.runs {
			f.compareRun(run, others)
		}
	}
	slices.SortStableFunc(folders, func(a, b *Folder) int {
		return cmp.Or(a.Verdict.rank()-b.Verdict.rank(), min(len(b.Findings), 1)-min(len(a.Findings), 1))
	})
	return folders
}

// nameFolders names each folder by its last part, unless another ends alike.
func nameFolders(folders []*Folder) {
	ending := map[string]int{}
	for _, f := range folders {
		ending[filepath.Base(f.Path)]++
	}
	for _, f := range folders {
		f.Name = filepath.ToSlash(f.Path)
		if last := filepath.Base(f.Path); ending[last] == 1 {
			f.Name = last
		}
	}
}

func (f *Folder) find(kind FolderFindingKind, format string, args ...any) {
	f.Findings = append(f.Findings, FolderFinding{kind, fmt.Sprintf(format, args...)})
}

// namesOf lists the folders for which a test holds, or returns "".
func namesOf(folders []*Folder, holds func(*Folder) bool) string {
	var names []string
	for _, f := range folders {
		if holds(f) {
			names = append(names, text.Line(f.Name))
		}
	}
	return strings.Join(names, ", ")
}

// Distinct returns the results without the second copies of a genuine receipt,
// so that one purchase is counted once.
func (f *Folder) Distinct() []ReceiptResult {
	var distinct []ReceiptResult
	counted := map[string]bool{}
	for _, r := range f.Results {
		if r.Verdict == Genuine {
			if counted[r.Signature] {
				continue
			}
			counted[r.Signature] = true
		}
		distinct = append(distinct, r)
	}
	return distinct
}

// paid returns the results of the files whose payments are on the chain.
func (f *Folder) paid() []ReceiptResult {
	return slices.DeleteFunc(slices.Clone(f.Results),
		func(r ReceiptResult) bool { return r.Payment == nil || r.Path == "" })
}

// Wallets returns the wallets that paid for the folder's receipts.
func (f *Folder) Wallets() []solana.PublicKey {
	var wallets []solana.PublicKey
	for _, r := range f.paid() {
		if !slices.Contains(wallets, r.Payment.Buyer) {
			wallets = append(wallets, r.Payment.Buyer)
		}
	}
	return wallets
}

func (f *Folder) hasReceipt(signature string) bool {
	return slices.ContainsFunc(f.Results, func(r ReceiptResult) bool { return r.Path != "" && r.Signature == signature })
}

// paysBeyond reports whether a wallet made a payment that is in f and not in other.
func (f *Folder) paysBeyond(other *Folder, wallet solana.PublicKey) bool {
	return slices.ContainsFunc(f.Results, func(r ReceiptResult) bool {
		return r.Path != "" && r.Payment != nil && r.Payment.Buyer == wallet && !other.hasReceipt(r.Signature)
	})
}

// compareWallets leaves out a wallet that is shared only through a duplicate receipt.
func (f *Folder) compareWallets(others []*Folder) {
	for _, wallet := range f.Wallets() {
		sharers := namesOf(others, func(other *Folder) bool {
			return other.paysBeyond(f, wallet) && f.paysBeyond(other, wallet)
		})
		if sharers != "" {
			f.find(SharedWallet, "the wallet %s also paid for receipts of %s", wallet, sharers)
		}
	}
}

// compareStores notes purchases at others' stores where there is none at the
// folder's own. Everyone buys at the class's store, so that one is left out.
func (f *Folder) compareStores(others []*Folder, network pin.Network) {
	var stores []string
	for _, r := range f.paid() {
		if p := r.Payment; p.Rail == pin.RailStore && !slices.Contains(stores, p.Store) {
			stores = append(stores, p.Store)
		}
	}
	if slices.Contains(stores, f.Store) {
		// With a classmate's store file, their store would pass for the folder's own.
		namers := namesOf(others, func(other *Folder) bool { return other.Store == f.Store })
		if namers != "" && f.Store != program.ClassStoreName {
			f.find(OtherStore, "its store, %s, is also named in the store file of %s", text.Quote(f.Store), namers)
		}
		return
	}
	own := "the folder names no store of its own"
	if f.Store != "" {
		own = "none is from its own store, " + text.Quote(f.Store)
	}
	for _, store := range stores {
		owners := namesOf(others, func(other *Folder) bool { return other.Store == store })
		switch {
		case store == program.ClassStoreName:
		case owners != "":
			f.find(OtherStore, "a receipt is from %s, the store of %s, and %s", text.Quote(store), owners, own)
		case f.Store != "" && network != pin.Mainnet: // students' stores are not on mainnet
			f.find(OtherStore, "a receipt is from %s, and %s", text.Quote(store), own)
		}
	}
}

// readRuns reads the reports' rows from one network. A recorded run is the same
// for everyone, and a file that is no report says nothing of whose it is.
func readRuns(files []string, network pin.Network) []smokeRun {
	var runs []smokeRun
	for _, file := range files {
		rows, _ := readRows(file)
		run := smokeRun{file: filepath.Base(file)}
		for _, row := range rows {
			if !strings.EqualFold(row.Text("source"), string(network)) {
				continue
			}
			signature := row.Text("outcome.receipt.signature")
			if signature != "" && signature != program.RecordedSignature.String() {
				run.signatures = append(run.signatures, signature)
				run.buyers = append(run.buyers, row.Text("outcome.receipt.buyer"))
			}
			if intent := row.Text("outcome.intent_path"); intent != "" {
				run.intents = append(run.intents, baseName(intent))
			}
		}
		runs = append(runs, run)
	}
	return runs
}

func (run smokeRun) sameAs(other smokeRun) bool {
	return overlap(run.signatures, other.signatures) || overlap(run.intents, other.intents)
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(s string) bool { return slices.Contains(b, s) })
}

// compareRun notes a smoke report that leads to another folder. Where only one
// of two folders has the run's receipt, that one gets no finding.
func (f *Folder) compareRun(run smokeRun, others []*Folder) {
	hasReceipt := func(f *Folder) bool { return slices.ContainsFunc(run.signatures, f.hasReceipt) }
	hasRun := func(f *Folder) bool { return slices.ContainsFunc(f.runs, run.sameAs) }
	hasWallet := func(f *Folder) bool {
		return slices.ContainsFunc(f.Wallets(),
			func(w solana.PublicKey) bool { return slices.Contains(run.buyers, w.String()) })
	}
	file := text.Line(run.file)
	if hasReceipt(f) {
		if twins := namesOf(others, func(other *Folder) bool { return hasRun(other) && hasReceipt(other) }); twins != "" {
			f.find(CopiedReport, "%s reports the same run as the smoke report of %s", file, twins)
		}
		return
	}
	holders, payers, twins := namesOf(others, hasReceipt), namesOf(others, hasWallet), namesOf(others, hasRun)
	switch {
	case holders != "":
		f.find(CopiedReport, "%s reports a purchase whose receipt is not here, but in the folder of %s", file, holders)
	case payers != "" && !hasWallet(f):
		f.find(CopiedReport, "%s reports a purchase by the wallet of %s, which paid for no receipt here", file, payers)
	case twins != "" && (!hasWallet(f) || payers != ""): // unless only this folder has the run's wallet
		f.find(CopiedReport, "%s reports the same run as the smoke report of %s", file, twins)
	}
}
