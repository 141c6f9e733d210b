package proofs

import (
	"fmt"
	"slices"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/receipt"
	"github.com/pinbuy/pinbuy/verify"
)

// staleAfter is how long a score speaks for the present: balances, menus and
// services change from one day to the next.
const staleAfter = 24 * time.Hour

// A tone is a class in page.css.
type tone string

const (
	good tone = "good"
	held tone = "held" // a refusal, which is an answer and no fault
	warn tone = "warn"
	bad  tone = "bad"
)

type view struct {
	At        time.Time
	More      bool
	Rehearsed bool // some result is not from a public cluster
	Live      bool // some result is
	Scores    []score
	Purchases []purchase
}

type source struct {
	Name string
	Live bool
}

type score struct {
	home.Score
	home.Tally
	Title string
	From  source
	Tone  tone
	Stale bool
}

type purchase struct {
	buyer.Outcome
	From           source
	Tone           tone
	Label, Verdict string
	Explorer       string
	Took           time.Duration
	Fields         []verify.Line
}

func viewOf(p reportPage) view {
	v := view{At: p.At, More: p.More}
	from := func(s receipt.Source) source {
		v.Live, v.Rehearsed = v.Live || s.Live(), v.Rehearsed || !s.Live()
		return source{string(s), s.Live()}
	}
	for _, s := range p.Scores {
		v.Scores = append(v.Scores, scoreOf(s, from(s.Source), p.At))
	}
	for _, o := range p.Purchases {
		v.Purchases = append(v.Purchases, purchaseOf(o, from(o.Source)))
	}
	return v
}

func scoreOf(saved home.Score, from source, now time.Time) score {
	s := score{Score: saved, Tally: saved.Tally(), From: from, Title: string(saved.Name) + " cards", Tone: good, Stale: now.Sub(saved.At) > staleAfter}
	if saved.Name == home.SmokeScore || saved.Name == home.Store {
		s.Title = "smoke test"
	}
	if s.Failed() {
		s.Tone = bad
	} else if s.Stale || s.Ran == 0 {
		s.Tone = warn
	}
	return s
}

func purchaseOf(o buyer.Outcome, from source) purchase {
	p := purchase{Outcome: o, From: from, Label: string(o.Kind)}
	p.Tone, p.Verdict = verdict(o)
	if o.Abandoned {
		p.Label = "abandoned"
	}
	if o.Signature != nil {
		p.Explorer = o.Source.Explorer(*o.Signature)
	}
	for _, step := range o.Steps {
		p.Took += step.Took
		p.Fields = append(p.Fields, step.Fields...)
	}
	return p
}

// verdict says what became of the money.
func verdict(o buyer.Outcome) (tone, string) {
	switch {
	case o.Receipt != nil:
		made := o.Receipt
		paid := fmt.Sprintf("Paid %d raw for %s", made.PaidRaw(), made.Summary())
		if o.Kind == buyer.Landed {
			return good, paid + ", as pinned."
		}
		if o.Kind == buyer.Undelivered {
			return bad, paid + ", as pinned, but the seller did not deliver."
		}
		return bad, paid + ", but not as pinned."
	case o.Kind == buyer.Free:
		return good, "The seller asked for no payment. Nothing was signed."
	case o.Refusal != nil && o.Signed:
		return held, fmt.Sprintf("Refused on %s. The signature was discarded, and nothing was sent.", o.Refusal.Field)
	case o.Refusal != nil:
		return held, fmt.Sprintf("Refused on %s. Nothing was signed.", o.Refusal.Field)
	case o.Kind == buyer.Checked:
		return good, "A dry run: the bytes agree with the pin. Nothing was signed."
	case o.Kind == buyer.Failed:
		return bad, fmt.Sprintf("It failed on chain. Only the fee of %d lamports was paid.", o.FeeLamports)
	case o.Kind == buyer.Expired:
		return warn, "It can no longer land. Nothing was paid."
	case o.Abandoned:
		return bad, "It may have been paid; buyer audit asks the chain."
	case o.Sent:
		return warn, "It may still land. Run buyer resume, and do not ask anew."
	default:
		return warn, "Nothing was signed."
	}
}

// Share returns a step's part of the whole time, in percent.
func (p purchase) Share(step buyer.Step) int64 { return int64(100 * step.Took / max(p.Took, 1)) }

// Agreeing counts the fields that agree with the pin.
func (p purchase) Agreeing() int {
	return len(slices.DeleteFunc(slices.Clone(p.Fields), func(l verify.Line) bool { return !l.OK }))
}
