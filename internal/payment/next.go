package payment

import (
	"errors"
	"time"

	"github.com/pinbuy/pinbuy/pin"
)

// Why Next refuses an event.
var (
	// ErrUsedUp means that the id has paid, or may have.
	ErrUsedUp = errors.New("this request id is used up")
	// ErrOtherRequest means that the id is bound to another request.
	ErrOtherRequest = errors.New("this id names another request")
	// ErrOutOfOrder means that the attempt is not where the event needs it to be.
	// Most likely another process has moved it on.
	ErrOutOfOrder = errors.New("another process has taken over this request")
	// ErrInvalid means that the event could never apply, which is a bug.
	ErrInvalid = errors.New("the event does not fit its payment")
)

// An Event is something that happens to one attempt. Each carries the attempt's
// number, so a process that has fallen behind cannot touch a later one.
type Event interface{ attempt() Attempt }

func (a Attempt) attempt() Attempt { return a }

// The events. Verdict comes only from Judge, and hold.go has those that set Milestones.
type (
	// Opened starts the next attempt.
	Opened struct {
		Attempt
		Key   Key
		Order Order
	}
	// Pinned fixes the payment, before any transaction exists.
	Pinned struct {
		Attempt
		Pin pin.Pin
	}
	// Reserved sets the pin's total aside. The journal also refuses it unless
	// the Reservation fits beside all other requests.
	Reserved struct {
		Attempt
		Reservation Reservation
	}
	// Released saves the signed bytes, with their guard: the point of no return. The journal also
	// refuses it if another request has the same signature, or if Confirm fails.
	Released struct {
		Attempt
		Signed  Signed
		Confirm Confirm
	}
	// Closed ends an attempt from which nothing has left the process.
	Closed struct {
		Attempt
		End End
	}
	// Abandoned gives up on a released payment, and counts it as spent.
	Abandoned struct {
		Attempt
		At, ChainTime time.Time
	}
	// Noted brings the story of an attempt up to date, until it is final.
	Noted struct {
		Attempt
		Story Story
	}
	// Replied keeps what a seller said to a released payment.
	Replied struct {
		Attempt
		Reply Reply
	}
)

// Next returns the state that follows an event, or refuses the event and
// returns s unchanged. It is total and pure.
func Next(s State, event Event) (State, error) {
	if opened, ok := event.(Opened); ok {
		return open(s, opened)
	}
	if event == nil || s.Attempt == 0 || event.attempt() != s.Attempt {
		return s, ErrOutOfOrder
	}
	next, phase := s, s.Phase()
	var inOrder, valid bool
	switch e := event.(type) {
	case Pinned:
		inOrder, valid = phase == PhaseOpened, s.Asked.describes(e.Pin) && beyondFirstPin(s.FirstPin, e.Pin) == nil
		next.Pin = &e.Pin
	case Reserved: // again, if the first bytes could not be released
		inOrder = (phase == PhasePinned || phase == PhaseReserved) && !s.StrayRevoke.mayLand()
		valid = inOrder && withinBudget(*s.Pin)
		next.Reserved = true
	case Released:
		inOrder = phase == PhaseReserved
		valid = len(e.Signed.Bytes) > 0 && !e.Signed.Signature.IsZero() && s.fitsGuard(e.Signed)
		next.Signed = &e.Signed
	case Closed:
		inOrder, valid = phase < PhaseReleased, e.End.movedNothing()
		next.End = &e.End
	case Merged:
		inOrder = phase == PhaseClosed && s.RecordedAs == nil && s.Repeats.Count == 0
		valid = inOrder && s.mayMerge(*s.End) && e.RemoveFiles != nil
	case Abandoned:
		inOrder, valid = phase == PhaseReleased, true
		next.End = &End{
			Kind: Pending, Abandoned: true, At: e.At, SpentRaw: s.TotalRaw(), SpentAt: e.ChainTime,
			Detail: "abandoned with no proof either way; its amount counts as spent",
		}
	case Verdict:
		// An abandoned payment can still get its receipt, but never its id back.
		inOrder = phase == PhaseReleased || phase == PhaseAbandoned && e.end != nil && e.end.Receipt != nil
		valid = inOrder && e.end != nil && e.signature == s.Signed.Signature
		next.End = e.end
	case Noted:
		inOrder, valid = phase <= PhaseReleased || phase == PhaseAbandoned, true
		next.Story = e.Story
	case Replied:
		inOrder, valid = s.Signed != nil, true
		next.Reply = e.Reply
	default:
		next.Milestones, inOrder, valid = s.nextMilestones(event)
	}
	switch {
	case !inOrder:
		return s, ErrOutOfOrder
	case !valid:
		return s, ErrInvalid
	default:
		return next, nil
	}
}

// open is the rule that an id pays at most once: a new attempt may follow only
// one that is known to have paid nothing.
func open(s State, e Opened) (State, error) {
	if s.Attempt > 0 && (e.Key != s.Key || e.Order.Asked != s.Asked) {
		return s, ErrOtherRequest
	}
	switch s.Phase() {
	case PhaseUnused, PhaseClosed, PhaseFailed, PhaseExpired:
	case PhaseLanded, PhaseMismatch, PhaseAbandoned:
		return s, ErrUsedUp
	default:
		return s, ErrOutOfOrder
	}
	if e.Attempt != s.Attempt+1 {
		return s, ErrOutOfOrder
	}
	return State{Key: e.Key, Attempt: e.Attempt, Order: e.Order, FirstPin: s.firstPin()}, nil
}

func (s State) firstPin() *pin.Pin {
	if s.FirstPin != nil {
		return s.FirstPin
	}
	return s.Pin
}

// describes reports whether a pin spends from the wallet, and in the mint, that
// the request names. Budgets and the proof of expiry are kept by those.
func (a Asked) describes(p pin.Pin) bool {
	return p.Network == a.Network && p.Buyer == a.Buyer && p.Mint == a.Mint && p.Rail.Requested() == a.Rail
}

func withinBudget(p pin.Pin) bool {
	total, fits := p.TotalRaw()
	return fits && total <= p.BudgetRaw
}

// TotalRaw returns what the attempt is to pay. No total that overflows is ever reserved.
func (s State) TotalRaw() (total uint64) {
	if s.Pin != nil {
		total, _ = s.Pin.TotalRaw()
	}
	return total
}

func (e End) movedNothing() bool {
	switch e.Kind {
	case "", Landed, Mismatch, Failed, Expired, Pending:
		return false
	default:
		return e.Receipt == nil && e.SpentRaw == 0 && !e.Abandoned
	}
}

// beyondFirstPin returns a refusal unless a pin keeps within its id's first one:
// the same payees and mint, and no more for any of them. Otherwise a retry would
// accept a price that whoever chose the id has never seen.
func beyondFirstPin(first *pin.Pin, p pin.Pin) *pin.Refusal {
	if first == nil {
		return nil
	}
	refuse := func(field pin.Field, asked, found pin.Value, change string) *pin.Refusal {
		return &pin.Refusal{
			Field: field, Asked: asked, Found: found, Where: pin.InMenu,
			Note: change + " since this id was first pinned; ask under a new id to accept that",
		}
	}
	firstTotal, _ := first.TotalRaw()
	total, _ := p.TotalRaw()
	switch {
	case p.Mint != first.Mint:
		return refuse(pin.FieldMint, pin.Address(first.Mint), pin.Address(p.Mint), "the token has changed")
	case p.Destination != first.Destination:
		return refuse(pin.FieldDestination, pin.Address(first.Destination), pin.Address(p.Destination), "the payee has changed")
	case total > firstTotal:
		return refuse(pin.FieldPrice, pin.AtMost(firstTotal), pin.Number(total), "the price has risen")
	}
	for _, payee := range p.Payees() {
		if share, firstShare := p.ShareRaw(payee), first.ShareRaw(payee); share > firstShare {
			return refuse(pin.FieldPrice, pin.AtMost(firstShare), pin.Number(share), "the share of "+payee.String()+" has risen")
		}
	}
	return nil
}
