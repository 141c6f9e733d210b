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

// A Note is a line of progress that belongs to no step.
type Note struct {
	Kind NoteKind
	Text string
	// Private says that Text holds an error which is for the operator alone.
	Private bool
}

// A NoteKind says how long a note matters, so that a front end can place it.
type NoteKind uint8

// The kinds of note.
const (
	NoteWait         NoteKind = iota // what is being waited for; it holds until the next note or step
	NoteInfo                         // something that has happened
	NoteWarning                      // something that the user may want to mend
	NoteOrderWarning                 // a warning that matters only if the payment is made
)

// String returns the text, marked if it is a warning.
func (n Note) String() string {
	if n.Kind == NoteWarning || n.Kind == NoteOrderWarning {
		return "warning: " + n.Text
	}
	return n.Text
}

// Note reports what is being waited for.
func (t *Trace) Note(format string, args ...any) {
	t.Tell(Note{Kind: NoteWait, Text: fmt.Sprintf(format, args...)})
}

// Inform reports something that has happened.
func (t *Trace) Inform(format string, args ...any) {
	t.Tell(Note{Kind: NoteInfo, Text: fmt.Sprintf(format, args...)})
}

// Warn reports a warning.
func (t *Trace) Warn(format string, args ...any) {
	t.Tell(Note{Kind: NoteWarning, Text: fmt.Sprintf(format, args...)})
}

// Tell reports a note, unless it has just done so. A warning is reported once,
// and kept with the attempt.
func (t *Trace) Tell(note Note) {
	t.with(func() {
		if note.Kind == NoteWarning || note.Kind == NoteOrderWarning {
			if slices.Contains(t.story.Warnings, note.Text) {
				return
			}
			t.story.Warnings = append(slices.Clip(t.story.Warnings), note.Text)
		}
		if note != t.lastNote && t.progress.OnNote != nil {
			t.lastNote = note
			t.progress.OnNote(note)
		}
	})
}
