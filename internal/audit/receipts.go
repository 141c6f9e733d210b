package audit

// This file checks what a receipt says against the chain alone. It reads
// this program's receipts and the class template's, and needs no key, pin or
// journal: the transaction is decoded here, and nothing in the receipt is believed.

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// A Verdict is what the chain makes of a submission. Scripts branch on it.
type Verdict string

// The verdicts.
const (
	Contradicted Verdict = "contradicted" // the chain says otherwise
	NotFound     Verdict = "not-found"    // a node with that history has no such transaction
	Duplicate    Verdict = "duplicate"    // it holds, but another folder has it too
	Empty        Verdict = "empty"        // a folder holds no receipts
	Unknown      Verdict = "unknown"      // it could not be checked, which is no accusation
	Genuine      Verdict = "genuine"      // the chain bears out all that it can
)

// Verdicts lists them, the worst first.
var Verdicts = []Verdict{Contradicted, NotFound, Duplicate, Empty, Unknown, Genuine}

func (v Verdict) rank() int { return slices.Index(Verdicts, v) }

// A Submission is one thing that was handed in: a receipt, a bare signature, or
// something that should have been a receipt.
type Submission struct {
	Path      string // empty for a bare signature
	Folder    string // the hand-in that it belongs to
	Signature solana.Signature
	Says      Document // nil for a bare signature
	Unusable  error    // why there is nothing to check
}

// A ReceiptResult is the verdict on one submission.
type ReceiptResult struct {
	Path       string     `json:"path"`
	Folder     string     `json:"folder"`
	Signature  string     `json:"signature"`
	Verdict    Verdict    `json:"verdict"`
	Mismatches []Mismatch `json:"mismatches"`
	Reason     string     `json:"reason,omitempty"` // for a verdict that no mismatch explains
	Notes      []string   `json:"notes"`
	Unproven   []string   `json:"unproven"` // the receipt's fields on which the chain is silent
	Payment    *Payment   `json:"payment"`  // as the chain has it
	Trouble    error      `json:"-"`        // set if the verdict is unknown because the node did not answer
}

// Explain returns a line for each thing that is wrong with the result, or of note.
func (r ReceiptResult) Explain() (lines []string) {
	for _, m := range r.Mismatches {
		lines = append(lines, m.String())
	}
	if r.Reason != "" {
		lines = append(lines, r.Reason)
	}
	return append(lines, r.Notes...)
}

// VerdictCount returns how many of the results have a verdict.
func VerdictCount(results []ReceiptResult, v Verdict) (n int) {
	for _, r := range results {
		if r.Verdict == v {
			n++
		}
	}
	return n
}

var errInterrupted = errors.New("the check was interrupted before it came to this one")

// A ReceiptChecker puts submissions to one network.
type ReceiptChecker struct {
	Network pin.Network
	// Dial returns a node that has proved to be on the network. It is called at
	// most once, and only if a submission needs it.
	Dial     func(context.Context) (*chain.Client, error)
	Progress func(done, total int) // of the transactions; may be nil
}

// Check returns a result for each submission, in their order. A submission that could
// not be checked, also because ctx ended, is Unknown.
func (c ReceiptChecker) Check(ctx context.Context, submissions []Submission) []ReceiptResult {
	results := make([]ReceiptResult, len(submissions))
	found := map[solana.Signature]*chainFinding{}
	var wanted []*chainFinding
	for i, submission := range submissions {
		results[i] = c.screen(submission)
		if results[i].Verdict == "" && found[submission.Signature] == nil {
			found[submission.Signature] = &chainFinding{signature: submission.Signature}
			wanted = append(wanted, found[submission.Signature])
		}
	}
	c.gather(ctx, wanted)
	for i, submission := range submissions {
		if results[i].Verdict == "" {
			c.judge(&results[i], submission, found[submission.Signature])
		}
	}
	flagDuplicates(results)
	return results
}

// screen gives a verdict on a submission that no transaction of this network could
// bear out, and leaves it empty for any other.
func (c ReceiptChecker) screen(submission Submission) ReceiptResult {
	r := ReceiptResult{Path: submission.Path, Folder: submission.Folder, Mismatches: []Mismatch{}, Notes: []string{},
		Unproven: []string{}}
	if submission.Unusable != nil {
		r.Verdict, r.Reason = Unknown, submission.Unusable.Error()
		if errors.Is(submission.Unusable, errMadeUp) {
			r.Verdict = NotFound
		}
		if errors.Is(submission.Unusable, errNoReceipts) {
			r.Verdict = Empty
		}
		return r
	}
	r.Signature = submission.Signature.String()
	source, network := submission.Source(), pin.Network(strings.ToLower(submission.Says.Text("network")))
	switch {
	case source == receipt.Recorded:
		r.contradict("source", name(source), name(c.Network), "it is a replay of a recording, which pays nobody")
	case submission.Signature == program.RecordedSignature:
		const note = "this is the purchase recorded in every copy of the class's template"
		if submission.Says == nil {
			r.Notes = append(r.Notes, note)
		} else {
			r.contradict("source", name(source), name(receipt.Recorded), note)
		}
	case source == receipt.Sandbox && c.Network != pin.Sandbox:
		r.contradict("source", name(source), name(c.Network), "it is a rehearsal on a sandbox, where no money moves")
	case source.Live() && pin.Network(source) != c.Network && network != c.Network:
		r.Verdict, r.Reason = Unknown, fmt.Sprintf("it comes from %s, not %s; pass --%[1]s", source, c.Network)
	}
	return r
}

// Source returns where a receipt says that its purchase ran.
func (c Submission) Source() receipt.Source {
	said := c.Says.Text("source")
	if said == "" {
		said = c.Says.Text("network")
	}
	return receipt.Source(strings.ToLower(strings.TrimSpace(said)))
}

func (c ReceiptChecker) judge(r *ReceiptResult, submission Submission, f *chainFinding) {
	switch {
	case errors.Is(f.err, context.Canceled):
		r.Verdict, r.Reason, r.Trouble = Unknown, errInterrupted.Error(), f.err
	case f.err != nil:
		r.Verdict, r.Reason, r.Trouble = Unknown, f.err.Error(), f.err
	case f.absent != nil:
		r.Verdict, r.Reason = f.absent.judge(submission, c.Network)
	case f.failure != "":
		r.contradict("outcome", name("landed"), name("failed"), "the transaction bought nothing: "+f.failure)
	case f.payment == nil && f.indirect:
		r.Verdict, r.Reason = Unknown, "it buys through another program, and only a direct purchase is decoded"
	case f.payment == nil:
		r.contradict("program", name(programOf(submission.rail())), name(f.programs),
			"the transaction is neither a store's purchase nor a transfer of tokens from one account")
	default:
		r.Verdict, r.Payment = Genuine, f.payment.onRail(submission.rail())
		r.compare(submission, *r.Payment, c.Network)
		r.checkPayee(*f.payment, f.owner)
		if f.payment.Rail != pin.RailStore && r.Verdict == Genuine {
			r.Notes = append(r.Notes,
				"it is a transfer of tokens and no store's sale, so the chain does not say what it paid for")
		}
	}
}

// flagDuplicates marks a receipt that holds in more than one folder. It marks
// every copy, since nothing on the chain says which is the first. A student may
// keep a receipt twice, and a copy that is contradicted does not spoil a true one.
func flagDuplicates(results []ReceiptResult) {
	copies := map[string][]ReceiptResult{}
	for _, r := range results {
		if r.Signature != "" && r.Path != "" {
			copies[r.Signature] = append(copies[r.Signature], r)
		}
	}
	for i := range results {
		r := &results[i]
		var elsewhere, holding []string
		for _, other := range copies[r.Signature] {
			if r.Path == "" || other.Folder == r.Folder {
				continue
			}
			elsewhere = append(elsewhere, filepath.ToSlash(other.Path))
			if other.Verdict == Genuine {
				holding = append(holding, filepath.ToSlash(other.Path))
			}
		}
		switch {
		case r.Verdict == Genuine && len(holding) > 0:
			r.Verdict, r.Reason = Duplicate, handedInAs+Some(holding)
		case len(holding) > 0: // an edited copy is pointed to a true one
			r.Notes = append(r.Notes, handedInAs+Some(holding))
		case len(elsewhere) > 0:
			r.Notes = append(r.Notes, handedInAs+Some(elsewhere))
		}
	}
}

const handedInAs = "its signature is also handed in as "
