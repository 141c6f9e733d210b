package app

import (
	"slices"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

// Progress prints a purchase while it runs. Conclude ends it.
func (a *App) Progress() buyer.Progress {
	var pinned *pin.Pin
	return buyer.Progress{
		OnPin:  func(p buyer.Pinned) { pinned = &p.Pin },
		OnStep: func(step buyer.Step) { a.printStep(pinned, step) },
		OnNote: func(note buyer.Note) {
			if note.Kind == buyer.NoteOrderWarning && !a.Full && !a.Out.JSON {
				a.unheeded = note.String() // Conclude prints it if an order was placed
			} else {
				a.PrintNote(note)
			}
		},
	}
}

// PrintNote prints a purchase's progress or warning. A wait is shown only while it lasts.
func (a *App) PrintNote(note buyer.Note) {
	if note.Kind == buyer.NoteWait {
		a.Out.Waitf("%s", note)
	} else {
		a.Out.Notef("%s", note)
	}
}

// PrintSteps prints the steps of a purchase that has already run.
func (a *App) PrintSteps(o buyer.Outcome) {
	var pinned *pin.Pin
	if o.Pin != nil {
		pinned = &o.Pin.Pin
	}
	for _, step := range o.Steps {
		a.printStep(pinned, step)
	}
	if !a.Full && !a.pinShown && pinned != nil {
		a.PrintFields(pinned, nil)
	}
}

// printStep prints a step, with the fields that it compared. The short form
// leaves the cause of a stop to the verdict.
func (a *App) printStep(pinned *pin.Pin, step buyer.Step) {
	tone, tag := verdictTag(step.OK)
	if a.Full {
		a.Out.Stepf(tone, tag, "%-8s %s", step.Name, step.Detail)
		for _, field := range step.Fields {
			tone, tag := verdictTag(field.OK)
			if field.OK {
				tone = Faint
			}
			a.Out.Tonef(tone, "       %s  %s", tag, field)
		}
		return
	}
	disagree := len(slices.DeleteFunc(slices.Clone(step.Fields), func(l verify.Line) bool { return l.OK }))
	switch {
	case step.OK && isRoutine(step.Name, pinned):
	case step.OK || step.Name == buyer.StepReceipt:
		a.Out.Stepf(tone, tag, "%-8s %s", step.Name, a.Shorten(step.Detail, 3))
	case disagree > 0:
		a.Out.Stepf(tone, tag, "%-8s refused on %d of %d fields", step.Name, disagree, len(step.Fields))
	default:
		a.Out.Stepf(tone, tag, "%-8s stopped here", step.Name)
	}
	if len(step.Fields) > 0 {
		a.PrintFields(pinned, step.Fields)
		a.pinShown = true
	}
}

// isRoutine reports whether the short form leaves out a step that went well. A
// purchase at a store shows each step from its pin on, as the class's script does.
func isRoutine(step buyer.StepName, pinned *pin.Pin) bool {
	if pinned != nil && pinned.Rail == pin.RailStore {
		return step == buyer.StepMenu
	}
	return slices.Contains([]buyer.StepName{buyer.StepMenu, buyer.StepPrepare, buyer.StepVerify, buyer.StepSubmit}, step)
}

// Checks returns the fields that a purchase's check compared, if it got that far.
func Checks(o buyer.Outcome) (lines []verify.Line) {
	for _, step := range o.Steps {
		lines = append(lines, step.Fields...)
	}
	return lines
}

func verdictTag(ok bool) (Tone, string) {
	if ok {
		return Good, "ok"
	}
	return Bad, "NO"
}
