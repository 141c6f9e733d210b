package audit

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// A template gathers what the class's Python template wrote. That has no version
// and is in no journal, so only its receipts can be checked, and only against the chain.
type template struct {
	config.Settings
	checker  ReceiptChecker
	receipts []Submission
}

// takeFile reports whether a file is the template's.
func (t *template) takeFile(result *Result, dir, name string) bool {
	file := filepath.Join(dir, filepath.FromSlash(name))
	if page, isPage := strings.CutSuffix(file, ".md"); isPage || path.Dir(name) == "receipts" {
		if isPage {
			page += ".json"
		}
		submission := readSubmission(page)
		switch {
		case submission.Unusable != nil || !submission.Templated():
			return false
		case isPage:
			checkPage(result, file, submission.Says)
		default:
			submission.Folder = dir
			t.takeReceipt(result, submission, "audit --out "+config.ShellWord(dir))
		}
		return true
	}
	data, _ := disk.ReadText(file, maxFileBytes)
	says, err := parseDocument(data)
	if err != nil || says["version"] != "" || says["ask"] == "" || says["pinned_at"] == "" && says["field"] == "" {
		return false
	}
	t.skipUnsent(result, Submission{Path: file, Says: says}, dir)
	return true
}

// takeRow reports whether a row of a smoke report is the template's, from a live run.
func (t *template) takeRow(result *Result, row *row) bool {
	inner := receipt.Source(row.Text("outcome.receipt.source"))
	if row.Document["outcome.id"] != "" || row.Document["outcome.source"] != "" || !receipt.Source(row.Text("source")).Live() || inner != "" && !inner.Live() {
		return false
	}
	if row.Text("outcome.kind") != "landed" {
		t.skipUnsent(result, Submission{Path: row.file, Says: row.Document}, filepath.Dir(row.file))
		return true
	}
	says := Document{}
	for at, value := range row.Document {
		if field, ok := strings.CutPrefix(at, "outcome.receipt."); ok {
			says[field] = value
		}
	}
	submission := submissionOf(row.file, says)
	submission.Folder = row.file
	if submission.Unusable != nil || !submission.Templated() {
		return false
	}
	t.takeReceipt(result, submission, "audit "+config.ShellWord(row.file))
	return true
}

func (t *template) skipUnsent(result *Result, c Submission, dir string) {
	network := t.Network
	if c.Source().Live() {
		network = pin.Network(c.Source())
	}
	result.skip(Gap{
		File: c.Path, Reason: "it is a pin or a refusal of the class's template, which no chain holds; only its receipts can be checked",
		Command: t.Command(network, "verify "+config.ShellWord(dir)),
	})
}

// takeReceipt keeps a receipt for the chain, or names the command that would ask the right one.
func (t *template) takeReceipt(result *Result, c Submission, again string) {
	switch source := c.Source(); {
	case source == receipt.Recorded:
		result.skip(Gap{File: c.Path, Reason: "the class's template replayed it from a recording, so it paid nobody", Command: "buyer replay FILE"})
	case pin.Network(source) != t.Network && (source.Live() || source == receipt.Sandbox):
		result.skip(Gap{File: c.Path, Reason: fmt.Sprintf("it is a receipt of the class's template, from %s", source), Command: t.Command(pin.Network(source), again)})
	default:
		t.receipts = append(t.receipts, c)
	}
}

// checkPage holds a receipt's page to the figures of the JSON beside it.
func checkPage(result *Result, file string, says Document) {
	data, err := disk.ReadText(file, maxFileBytes)
	if err != nil {
		result.add(Finding{Problem: problemEdited, File: file, Detail: err.Error()})
		return
	}
	page, _ := parseMarkdown(data)
	var changed changes
	for label := range strings.FieldsSeq("signature slot price_raw buyer_delta store_delta source") {
		want := strings.Trim(says[label]+says[label+"_raw"], `"`)
		if got, _, _ := strings.Cut(page.Text(label), " "); page[label] != "" && want != "" && want != "null" && strings.Trim(got, "`+") != want {
			changed = append(changed, change{label, want, got})
		}
	}
	if len(changed) > 0 {
		result.add(Finding{Problem: problemEdited, File: file, Detail: "the page differs from its receipt: " + changed.String()})
	}
}

// finish asks the chain about the receipts, and reports whether the node answered.
func (t *template) finish(ctx context.Context, result *Result) (answered bool) {
	answered = true
	results := t.checker.Check(ctx, t.receipts)
	for i, r := range results {
		// A report repeats its receipt, and a folder may be a copy of another. But
		// two receipts of one purchase in one folder would count it twice.
		holds := func(r ReceiptResult) bool { return r.Verdict == Genuine || r.Verdict == Duplicate }
		first := slices.IndexFunc(results[:i], func(o ReceiptResult) bool {
			return o.Signature == r.Signature && o.Folder == r.Folder && holds(o)
		})
		if holds(r) && first >= 0 {
			r.Reason = handedInAs + results[first].Path
		}
		switch {
		case r.Verdict == Unknown:
			result.skip(Gap{File: r.Path, Reason: r.Reason, Command: t.Command(t.Network, "verify "+config.ShellWord(r.Path)) + " --rpc URL"})
			answered = answered && (r.Trouble == nil || errors.Is(r.Trouble, ErrNoChain))
		case holds(r) && first < 0:
			result.Counts.Template++
		default:
			r.Notes = nil
			result.add(Finding{Problem: problemChain, File: r.Path, Detail: text.Line("a receipt of the class's template: " + strings.Join(r.Explain(), "; "))})
		}
	}
	return answered
}
