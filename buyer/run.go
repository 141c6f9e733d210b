package buyer

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/proof/evidence"
	"github.com/pinbuy/pinbuy/verify"
)

// A run is one caller's work on one request.
type run struct {
	*Buyer
	req     Request
	record  journal.Record
	journal *journal.Journal // waits for its lock only as long as the caller does

	node     Chain
	proposer Preparer // nil when the bytes are built here
	signer   Signer
	noKey    error // why there is no signer

	facts     verify.Facts // the latest read before signing
	checkedAt time.Time
	turn      journal.Turn

	// looks, if set, bounds how many runs ask the chain at once. A place is held
	// for one look, so purchases that are stuck cannot keep the others out.
	looks chan struct{}

	adopted, stored bool
	warnings        []string
	lap             time.Time // when the last step ended
	lastNote        string
	pauses          int
}

func (b *Buyer) resumed(ctx context.Context, record journal.Record, progress Progress) *run {
	return &run{Buyer: b, record: record, journal: b.journal.Within(ctx), req: Request{Progress: progress}, lap: time.Now()}
}

// step records and reports a step. When a step runs again, it replaces itself
// and what followed it.
func (r *run) step(name StepName, ok bool, detail string) {
	r.recordStep(name, ok, detail)
	r.reportStep()
}

func (r *run) recordStep(name StepName, ok bool, detail string) {
	steps := r.record.Steps
	if i := slices.IndexFunc(steps, func(s journal.Step) bool { return s.Name == string(name) }); i >= 0 {
		steps = steps[:i:i]
	}
	steps = append(steps, journal.Step{Name: string(name), OK: ok, Detail: detail, Took: time.Since(r.lap)})
	r.record.Steps, r.lap = steps, time.Now()
}

func (r *run) reportStep() {
	if steps := r.record.Steps; r.req.OnStep != nil {
		r.req.OnStep(stepOf(r.record, steps[len(steps)-1]))
	}
}

// note reports what is being waited for, unless it has just said so.
func (r *run) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); note != r.lastNote && r.req.OnNote != nil {
		r.lastNote = note
		r.req.OnNote(note)
	}
}

func (r *run) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(r.warnings, warning) {
		r.warnings = append(r.warnings, warning)
		r.note("warning: %s", warning)
	}
}

// pause waits from one Poll up to four as a wait drags on, with jitter so that
// callers fall out of step. It reports false when the time is up.
func (r *run) pause(ctx context.Context) bool {
	wait := r.config.Poll*time.Duration(1+min(r.pauses, 3)) + rand.N(r.config.Poll/4+1)
	r.pauses++
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}

// claim waits for the request's holder, if it has one. The release is nil if
// the time ran out first.
func (r *run) claim(ctx context.Context) (release func(), waited bool, err error) {
	for {
		if release, err = r.journal.Claim(r.record.Key); release != nil || err != nil {
			return release, waited, err
		}
		waited = true
		r.note("waiting for another process that holds %s", r.record.Key)
		if !r.pause(ctx) {
			return nil, waited, nil
		}
	}
}

func (r *run) outcome() Outcome {
	o := outcomeOf(r.record)
	o.Stored, o.Warnings = r.stored, r.warnings
	return o
}

func (r *run) pending(why string) Outcome {
	o := r.outcome()
	o.Detail = why
	return o
}

// conclude writes the files of an attempt whose end is in the journal. The
// outcome stands even if they cannot be written.
func (r *run) conclude() Outcome {
	if err := evidence.Write(r.settings.Home, r.record); err != nil {
		r.warn("the evidence files are not written (%v); the journal has the outcome, and `buyer resume` writes them", err)
	}
	return r.outcome()
}
