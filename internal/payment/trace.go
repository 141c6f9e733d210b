package payment

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pinbuy/pinbuy/verify"
)

// A Story is an attempt's account of itself, for people and audits. No rule reads it.
type Story struct {
	Steps    []Step        `json:"steps,omitempty"`
	Checks   []verify.Line `json:"checks,omitempty"`
	Warnings []string      `json:"warnings,omitempty"`
	// Approval is the policy's record of who approved, as the attempt last saw it.
	Approval json.RawMessage `json:"approval,omitempty"`
}

// LastStep returns the name of the last step that ran.
func (s Story) LastStep() StepName {
	if len(s.Steps) == 0 {
		return ""
	}
	return s.Steps[len(s.Steps)-1].Name
}

// A StepName names a step.
type StepName string

// The steps, in order.
const (
	StepMenu    StepName = "menu" // what the seller offers
	StepPin     StepName = "pin"
	StepPrepare StepName = "prepare"
	StepCheck   StepName = "check"
	StepSign    StepName = "sign"
	StepVerify  StepName = "verify"
	StepSubmit  StepName = "submit"
	StepReceipt StepName = "receipt"
)

// A Step is one step that ran.
type Step struct {
	Name   StepName      `json:"name"`
	OK     bool          `json:"ok"`
	Detail string        `json:"detail"`
	Took   time.Duration `json:"took"`
}

// Progress lets a caller follow a payment. Any function may be nil.
type Progress struct {
	OnPin  func(State)
	OnStep func(Step, []verify.Line)
	OnNote func(Note)
}

// A Trace collects an attempt's Story and reports it as it grows. It is safe for
// concurrent use, and its zero value reports to nobody.
type Trace struct {
	mu       sync.Mutex
	progress Progress
	story    Story
	doing    StepName
	lap      time.Time // when the last step ended
	lastNote Note
}

func newTrace(progress Progress) *Trace { return &Trace{progress: progress, lap: time.Now()} }

func (t *Trace) with(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
}

// Begin names the step that is under way.
func (t *Trace) Begin(name StepName) { t.with(func() { t.doing = name }) }

// Done reports that the step under way has succeeded.
func (t *Trace) Done(format string, args ...any) {
	t.record(true, fmt.Sprintf(format, args...))
	t.report()
}

// record finishes the step under way. One that runs again replaces itself and what followed it.
func (t *Trace) record(ok bool, detail string) {
	t.with(func() {
		steps := t.story.Steps
		if i := slices.IndexFunc(steps, func(s Step) bool { return s.Name == t.doing }); i >= 0 {
			steps = steps[:i]
		}
		t.story.Steps = append(slices.Clip(steps), Step{Name: t.doing, OK: ok, Detail: detail, Took: time.Since(t.lap)})
		t.lap = time.Now()
	})
}

func (t *Trace) report() {
	t.with(func() {
		if t.progress.OnStep != nil {
			t.progress.OnStep(t.story.Steps[len(t.story.Steps)-1], t.story.Checks)
		}
	})
}

func (t *Trace) pinned(s State) {
	t.with(func() {
		if t.progress.OnPin != nil {
			t.progress.OnPin(s)
		}
	})
}

// Compared keeps the fields of the latest check.
func (t *Trace) Compared(checks []verify.Line) { t.with(func() { t.story.Checks = checks }) }

// Approval keeps the policy's record of who approved.
func (t *Trace) Approval(record json.RawMessage) { t.with(func() { t.story.Approval = record }) }

func (t *Trace) current() (story Story) {
	t.with(func() { story = t.story })
	return story
}

// resume carries on the story of an attempt that an earlier run began.
func (t *Trace) resume(s State) { t.with(func() { t.story = s.Story }) }

// mute stops the reports, which must not outlive the caller's call.
func (t *Trace) mute() { t.with(func() { t.progress = Progress{} }) }
