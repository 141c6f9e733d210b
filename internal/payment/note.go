package payment

import (
	"fmt"
	"slices"
)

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
