// Package audit checks the journal against the chain, and evidence files and
// smoke reports against the journal. The class template's receipts, which no
// journal knows, it checks against the chain. It needs no key and writes nothing.
package audit

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
)

// MaxListed bounds each list of a Result. The counts cover everything.
const MaxListed = 500

// A Problem is the kind of a Finding. Scripts may branch on it.
type Problem string

// The problems.
const (
	problemEdited      Problem = "edited"      // a file or a row differs from the journal
	problemMissing     Problem = "missing"     // a record's file is gone
	problemUnknown     Problem = "unknown"     // the journal has no record behind a file or a row
	problemMislabelled Problem = "mislabelled" // a result is presented as another network's
	problemStale       Problem = "stale"       // the journal has a later, different result
	problemBytes       Problem = "bytes"       // the signed bytes are not the pinned purchase
	problemBooks       Problem = "books"       // a record contradicts itself
	problemChain       Problem = "chain"       // the chain contradicts a record, or a receipt of the template's
	problemApproval    Problem = "approval"    // its reviews or approval do not verify
	problemUnrecorded  Problem = "unrecorded"  // a buyer paid from the wallet, and the journal has no record of it
)

// A Finding is one thing that does not hold.
type Finding struct {
	Problem Problem `json:"problem"`
	ID      string  `json:"id,omitempty"`
	File    string  `json:"file,omitempty"`
	Detail  string  `json:"detail"`
}

// A Gap is something that was neither confirmed nor contradicted.
type Gap struct {
	ID      string `json:"id,omitempty"`
	File    string `json:"file,omitempty"`
	Reason  string `json:"reason"`
	Command string `json:"command"` // that would check it
}

// A Result is what an audit found.
type Result struct {
	// Holds means that there is no finding, and that the node answered if a
	// record needed it. It says nothing about what is in Unchecked.
	Holds     bool      `json:"holds"`
	Counts    Counts    `json:"counts"`
	Findings  []Finding `json:"findings"`
	Unchecked []Gap     `json:"unchecked"`
	// OtherDebits have left the wallet since the first record, and have no record.
	OtherDebits []OtherDebit `json:"other_debits"`
}

// Counts says how much an audit covered.
type Counts struct {
	Records   int `json:"records"`
	Signed    int `json:"signed"`
	Confirmed int `json:"confirmed"` // signed records with which the chain agrees
	Template  int `json:"template"`  // the template's receipts that the chain confirms
	Files     int `json:"files"`
	Rows      int `json:"rows"`
	Findings  int `json:"findings"`
	Unchecked int `json:"unchecked"`

	OtherDebits int `json:"other_debits"`
}

// Options say what to audit.
type Options struct {
	Settings config.Settings
	// Dial returns a node that has proved to be on the settings' network, or
	// ErrNoChain. It is called once, and only if a record names a wallet.
	Dial func(context.Context) (Node, error)
	// Template checks the class template's receipts, which are in no journal.
	Template ReceiptChecker
	Copy     string   // a folder with copies of some evidence files, or ""
	Reports  []string // paths of smoke reports
	// Since, unless it is zero, leaves out earlier attempts and their files.
	Since time.Time
	// Surveyed follows the quick first pass over the records, and Progress the check of each.
	Surveyed, Progress func(done, total int)
}

// Run audits a home. It holds one page of records and the names of the
// evidence files, and asks the node one question at a time. An error means that
// the audit could not be made.
func Run(ctx context.Context, o Options) (Result, error) {
	result := Result{Findings: []Finding{}, Unchecked: []Gap{}, OtherDebits: []OtherDebit{}}
	records, period := journal.New(o.Settings.Home), journal.Period{Since: o.Since}
	reports, err := readReports(o.Reports)
	if err != nil {
		return Result{}, err
	}
	total, err := records.Count(ctx, period)
	if err != nil {
		return Result{}, err
	}
	named, err := records.Folders(context.WithoutCancel(ctx), period, func(done int) bool {
		if o.Surveyed != nil {
			o.Surveyed(done, max(total, done))
		}
		return ctx.Err() == nil
	})
	if err != nil {
		return Result{}, err
	}
	// A file is written after its record. Listing first keeps a purchase that
	// runs beside the audit from looking unknown.
	files, err := listFiles(o, named)
	if err != nil {
		return Result{}, err
	}
	onChain := chainChecker{Settings: o.Settings, dial: o.Dial}
	debits := newDebitSearch(records, o.Settings.Network)
	err = records.Within(context.WithoutCancel(ctx), period, func(r payment.State) bool {
		debits.note(r)
		found := slices.Concat(checkBytes(r), checkBooks(r), checkApproval(records, r))
		if r.Signed != nil && r.Pin != nil {
			result.Counts.Signed++
			contradicted, gap := onChain.check(ctx, r)
			found = append(found, contradicted...)
			if gap != nil {
				gap.ID = r.Key.String()
				result.skip(*gap)
			} else if len(found) == 0 {
				result.Counts.Confirmed++
			}
		}
		found = append(found, files.check(r)...)
		for _, f := range append(found, reports.check(r)...) {
			f.ID = r.Key.String()
			result.add(f)
		}
		result.Counts.Records++
		if o.Progress != nil {
			o.Progress(result.Counts.Records, max(total, result.Counts.Records))
		}
		return ctx.Err() == nil
	})
	if err != nil {
		return Result{}, err
	}
	if err := ctx.Err(); err != nil {
		return Result{}, fmt.Errorf("the audit stopped after %d of %d records: %w", result.Counts.Records, total, err)
	}
	recordsNeedNode := onChain.node != nil || onChain.outage != nil
	if debits.hasAccounts() && onChain.outage == nil { // an earlier outage has its gap already
		if err := onChain.searchDebits(ctx, debits, &result); err != nil {
			reason := "the wallet's other payments could not be listed: " + err.Error()
			result.skip(Gap{ID: "the wallet", Reason: reason, Command: o.Settings.Command(o.Settings.Network, "audit") + " --rpc URL"})
		}
	}
	class := template{Settings: o.Settings, checker: o.Template}
	files.finish(&result, &class)
	reports.finish(&result, &class)
	answered := class.finish(ctx, &result)
	if recordsNeedNode && onChain.failed() {
		answered = false
	}
	result.Holds = result.Counts.Findings == 0 && answered
	return result, nil
}

func (r *Result) add(f Finding) {
	r.Counts.Findings++
	if len(r.Findings) < MaxListed {
		r.Findings = append(r.Findings, f)
	}
}

func (r *Result) skip(g Gap) {
	r.Counts.Unchecked++
	if len(r.Unchecked) < MaxListed {
		r.Unchecked = append(r.Unchecked, g)
	}
}

// finding returns one finding, in the form in which checks return them.
func finding(problem Problem, format string, args ...any) []Finding {
	return []Finding{{Problem: problem, Detail: fmt.Sprintf(format, args...)}}
}
