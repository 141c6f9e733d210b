package audit

import (
	"slices"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/receipt"
)

// An expectedRow is a report's row as the journal recomputes it.
type expectedRow struct {
	Source  receipt.Source `json:"source"`
	Ask     string         `json:"ask"`
	Outcome buyer.Outcome  `json:"outcome"`
}

// isFact reports whether a field says what happened. The other fields are sentences, which another version may change.
func isFact(path string) bool {
	rest, inOutcome := strings.CutPrefix(path, "outcome.")
	field, _, _ := strings.Cut(rest, ".")
	facts := []string{"id", "source", "network", "at", "ask", "kind", "pin", "refusal", "signed", "sent", "signature", "receipt"}
	return !inOutcome || slices.Contains(facts, field) && rest != "refusal.remedy"
}

func (row *row) against(r payment.State) []Finding {
	truth := expectedRow{r.Source, r.Asked.Ask, buyer.OutcomeOf(payment.Result{State: r})}
	if said := row.Text("outcome.kind"); said == string(buyer.Pending) && truth.Outcome.Kind != buyer.Pending {
		return finding(problemStale, "it says pending, and the purchase has since ended %s", ending(r))
	}
	want, err := DocumentOf(truth)
	if err != nil {
		return finding(problemBooks, "its row cannot be derived: %v", err)
	}
	changed := slices.DeleteFunc(compare(want, row.Document, rowFields), func(c change) bool { return c.want == "" || !isFact(c.path) })
	if file, own := row.Text("outcome.record_path"), home.ResultPath(r); file != "" && baseName(file) != baseName(own) {
		changed = append(changed, change{"outcome.record_path", own, file})
	}
	// A later date would pass an old run off as today's.
	if at, _ := time.Parse(time.RFC3339, row.Text("at")); r.End != nil && at.After(r.End.At.Add(time.Minute)) {
		changed = append(changed, change{"at", want["outcome.at"], row.Document["at"]})
	}
	return judge(r, changed)
}

// matches reports whether the outcome is the one that the row expects.
func (row *row) matches() bool {
	r := row.claimed
	if r.Outcome == nil || len(r.Findings) > 0 {
		return false
	}
	return cards.Card{Expected: r.Expected}.Judge(*r.Outcome).Match && fitsClass(r)
}

// fitsClass holds a row that is named as a class case to that case, since the
// row's own expectation can be edited to suit its outcome.
func fitsClass(r cards.Result) bool {
	cases := cards.ClassCases()
	i := slices.IndexFunc(cases, func(c cards.Card) bool { return c.Name == r.Case })
	if i < 0 {
		return true
	}
	want, o := cases[i].Expected, r.Outcome
	bought := want.Outcome == buyer.Landed && (o.Kind == buyer.Landed || o.Kind == buyer.Checked)
	refused := o.Refusal != nil && slices.Contains(want.Field, o.Refusal.Field)
	return r.Ask == cases[i].Ask && (bought || refused)
}
