package proofs

import (
	"slices"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/cli/app"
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

var tones = map[app.Tone]tone{app.Good: good, app.Plain: held, app.Warn: warn, app.Bad: bad}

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
	From     source
	Tone     tone
	Verdict  string
	Explorer string
	Took     time.Duration
	Fields   []verify.Line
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
	if saved.Name == home.SmokeScore || saved.Name == home.StoreScore {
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
	p := purchase{Outcome: o, From: from, Tone: tones[app.ToneOf(o)], Verdict: verdict(o)}
	if o.Signature != nil {
		p.Explorer = o.Source.Explorer(*o.Signature)
	}
	for _, step := range o.Steps {
		p.Took += step.Took
		p.Fields = append(p.Fields, step.Fields...)
	}
	return p
}

// verdict sums a purchase up in one line. Its detail stands below, when it is unfolded.
func verdict(o buyer.Outcome) string {
	switch {
	case o.Refusal != nil, o.Kind == buyer.Checked, o.Kind == buyer.Free, o.Kind == buyer.Landed && o.Pin != nil:
		return o.Headline() + " " + o.AboutMoney()
	case o.Kind == buyer.Pending && !o.Abandoned:
		return o.AboutMoney() + " Run buyer resume, and do not ask anew."
	default:
		return o.AboutMoney()
	}
}

// Share returns a step's part of the whole time, in percent.
func (p purchase) Share(step buyer.Step) int64 { return int64(100 * step.Took / max(p.Took, 1)) }

// Agreeing counts the fields that agree with the pin.
func (p purchase) Agreeing() int {
	return len(slices.DeleteFunc(slices.Clone(p.Fields), func(l verify.Line) bool { return !l.OK }))
}
