package payment

import "github.com/pinbuy/pinbuy/internal/text"

// This file tells the caller how a settlement is going. It decides nothing.

// told is what a settlement says only once.
type told struct{ confirmed, final bool }

func (s *settlement) tellWaiting(gap error) {
	cause, _ := text.Explain(gap)
	s.trace.Tell(Note{Kind: NoteWait, Text: "waiting: " + cause, Private: text.IsPrivate(gap)})
}

// tellProgress reports that the payment is confirmed, and that it is final.
func (s *settlement) tellProgress(e Evidence) {
	for _, r := range []*NodeReport{&e.Node, e.Witness} {
		switch {
		case r == nil || !r.seen() || s.told.final:
		case r.Lookup.Final:
			s.trace.Done("final in slot %d", r.Lookup.Slot)
			s.told.final = true
		case r.Lookup.Confirmed && r.Lookup.Error == "" && !s.told.confirmed:
			s.trace.Note("confirmed in slot %d; the receipt follows once that block is final", r.Lookup.Slot)
			s.told.confirmed = true
		}
	}
}

func (s *settlement) tellEnd(end End) {
	if end.Receipt == nil {
		s.failStep(StepSubmit, end.Detail)
		return
	}
	s.trace.Begin(StepReceipt)
	s.trace.record(end.Receipt.Reconciled, end.Receipt.Changes())
	s.trace.report()
}
