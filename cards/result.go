package cards

import (
	"cmp"
	"fmt"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/receipt"
)

const reportVersion = 1

// A Result is one card that has been played. Got, Remedy, Proof and Findings
// are safe to print.
type Result struct {
	Source   receipt.Source `json:"source"`
	Case     string         `json:"case"`
	Ask      string         `json:"ask"`
	Expected Expected       `json:"expected"`
	Match    bool           `json:"match"`
	Outcome  *buyer.Outcome `json:"outcome"` // nil if the card could not be played

	Skipped  bool     `json:"skipped"`          // the store's menu or the wallet cannot produce the case; Got says why
	Remedy   string   `json:"remedy,omitempty"` // how to fund a card that was skipped
	Why      string   `json:"why,omitempty"`
	Cost     string   `json:"cost,omitempty"` // of a hostile card, to a buyer that fell for it
	Got      string   `json:"got"`
	Proof    string   `json:"proof,omitempty"` // of a match, from outside the buyer
	Findings []string `json:"findings"`        // every reason why it does not match

	At      receipt.Time  `json:"at"`
	Took    time.Duration `json:"took_ns"`
	Version int           `json:"version"` // of this format
}

func newResult(card Card, source receipt.Source) Result {
	return Result{
		Source: source, Case: card.Name, Ask: card.Ask, Expected: card.Expected,
		Why: cmp.Or(card.Why, card.Tried), Cost: card.Cost,
		Findings: []string{}, At: receipt.Time{Time: time.Now()}, Version: reportVersion,
	}
}

func (r *Result) findf(format string, args ...any) {
	r.Findings = append(r.Findings, text.Line(fmt.Sprintf(format, args...)))
}

// conclude gives the verdict, once every finding is in.
func (r *Result) conclude() {
	r.Match = !r.Skipped && len(r.Findings) == 0
	if !r.Match {
		r.Proof = ""
	}
}

// Untested reports whether the card was skipped because the wallet could not pay for it.
func (r Result) Untested() bool { return r.Skipped && r.Remedy != "" }
