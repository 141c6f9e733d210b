package payment_test

import (
	"errors"
	"math"
	"reflect"
	"testing"

	. "github.com/pinbuy/pinbuy/internal/payment" //nolint:revive // The tests read as the rules do.
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

func verdicts(s State) (landed, mismatch, failed, expired Verdict) {
	other := saw("node", *s.Signed, "")
	other.Receipt.Reconciled = false
	return Judge(Evidence{Payment: s, Node: saw("node", *s.Signed, "")}), Judge(Evidence{Payment: s, Node: other}),
		Judge(Evidence{Payment: s, Node: saw("node", *s.Signed, "error")}), Judge(lost(s))
}

// TestEveryEventInEveryPhase lists all that is allowed. Anything else must be
// refused, and leave the state as it was.
func TestEveryEventInEveryPhase(t *testing.T) {
	landed, mismatch, failed, expired := verdicts(released())
	closed := Closed{1, End{Kind: Refused}}
	opened := after(State{}, Opened{1, key, order})
	states := []State{
		{}, opened, after(opened, Pinned{1, tea}), after(opened, Pinned{1, tea}, Reserved{Attempt: 1}), released(), after(opened, closed),
		after(released(), landed), after(released(), mismatch), after(released(), Abandoned{Attempt: 1}), after(released(), failed), after(released(), expired),
	}
	type moves map[Phase]Phase
	for name, test := range map[string]struct {
		event   Event
		allowed moves
	}{
		"first attempt":  {Opened{1, key, order}, moves{PhaseUnused: PhaseOpened}},
		"second attempt": {Opened{2, key, order}, moves{PhaseClosed: PhaseOpened, PhaseFailed: PhaseOpened, PhaseExpired: PhaseOpened}},
		"pinned":         {Pinned{1, tea}, moves{PhaseOpened: PhasePinned}},
		"reserved":       {Reserved{Attempt: 1}, moves{PhasePinned: PhaseReserved, PhaseReserved: PhaseReserved}},
		"released":       {Released{Attempt: 1, Signed: signedAt(7, 1000, funds)}, moves{PhaseReserved: PhaseReleased}},
		"closed":         {closed, moves{PhaseOpened: PhaseClosed, PhasePinned: PhaseClosed, PhaseReserved: PhaseClosed}},
		"abandoned":      {Abandoned{Attempt: 1}, moves{PhaseReleased: PhaseAbandoned}},
		"landed":         {landed, moves{PhaseReleased: PhaseLanded, PhaseAbandoned: PhaseLanded}},
		"mismatch":       {mismatch, moves{PhaseReleased: PhaseMismatch, PhaseAbandoned: PhaseMismatch}},
		"failed":         {failed, moves{PhaseReleased: PhaseFailed}},
		"expired":        {expired, moves{PhaseReleased: PhaseExpired}},
		"noted": {Noted{Attempt: 1}, moves{
			PhaseOpened: PhaseOpened, PhasePinned: PhasePinned, PhaseReserved: PhaseReserved, PhaseReleased: PhaseReleased, PhaseAbandoned: PhaseAbandoned,
		}},
		"replied": {Replied{Attempt: 1}, moves{
			PhaseReleased: PhaseReleased, PhaseLanded: PhaseLanded, PhaseMismatch: PhaseMismatch, PhaseAbandoned: PhaseAbandoned, PhaseFailed: PhaseFailed, PhaseExpired: PhaseExpired,
		}},

		"nothing":                  {nil, nil},
		"a third attempt":          {Opened{3, key, order}, nil},
		"an event of another try":  {Closed{2, End{Kind: Refused}}, nil},
		"an event of no try":       {Noted{}, nil},
		"another request":          {Opened{2, key, Order{}}, nil},
		"another id":               {Opened{2, Key{ID: "b"}, order}, nil},
		"a verdict made by hand":   {Verdict{Attempt: 1}, nil},
		"a pending verdict":        {Judge(Evidence{Payment: released()}), nil},
		"a verdict on other bytes": {Judge(lost(State{Attempt: 1, Order: order, Pin: &tea, Signed: new(signedAt(9, 1000, funds))})), nil},
		"no bytes":                 {Released{Attempt: 1, Signed: Signed{Signature: signedAt(1, 0, 0).Signature}}, nil},
		"no signature":             {Released{Attempt: 1, Signed: Signed{Bytes: []byte{1}}}, nil},
		"closed as expired":        {Closed{1, End{Kind: Expired}}, nil},
		"closed with a receipt":    {Closed{1, End{Kind: Refused, Receipt: &receipt.Receipt{}}}, nil},
		"closed with money spent":  {Closed{1, End{Kind: Refused, SpentRaw: 1}}, nil},
		"closed and abandoned":     {Closed{1, End{Kind: Refused, Abandoned: true}}, nil},
		"a pin for another wallet": {Pinned{1, pin.Pin{Network: tea.Network, Mint: tea.Mint}}, nil},
		"a pin in another mint":    {Pinned{1, pin.Pin{Network: tea.Network, Buyer: tea.Buyer}}, nil},
		"a pin on another network": {Pinned{1, pin.Pin{Buyer: tea.Buyer, Mint: tea.Mint}}, nil},
		"a pin on another rail":    {Pinned{1, pin.Pin{Network: tea.Network, Buyer: tea.Buyer, Mint: tea.Mint, Rail: pin.RailX402}}, nil},
	} {
		for i, s := range states {
			if s.Phase() != Phase(i) {
				t.Fatalf("state %d is in phase %d", i, s.Phase())
			}
			next, err := Next(s, test.event)
			want, allowed := test.allowed[s.Phase()]
			if allowed != (err == nil) || allowed && next.Phase() != want || !allowed && !reflect.DeepEqual(next, s) {
				t.Errorf("%s in phase %d: phase %d, error %v", name, s.Phase(), next.Phase(), err)
			}
		}
	}
	for _, s := range states {
		used := s.Phase() == PhaseLanded || s.Phase() == PhaseMismatch
		if _, err := Next(s, Opened{2, key, order}); s.Paid() != used || errors.Is(err, ErrUsedUp) != (used || s.Phase() == PhaseAbandoned) {
			t.Errorf("phase %d: paid %v, %v", s.Phase(), s.Paid(), err)
		}
	}
}

func TestNoTotalOverItsBudgetIsReserved(t *testing.T) {
	dear, wrapping := tea, tea
	dear.PriceRaw++
	wrapping.PriceRaw, wrapping.Quantity, wrapping.BudgetRaw = 1<<63, 2, math.MaxUint64
	for _, p := range []pin.Pin{dear, wrapping} {
		if _, err := Next(after(State{}, Opened{1, key, order}, Pinned{1, p}), Reserved{Attempt: 1}); !errors.Is(err, ErrInvalid) {
			t.Errorf("%d times %d: %v", p.Quantity, p.PriceRaw, err)
		}
	}
}

func TestAnAbandonedPaymentCountsAsSpent(t *testing.T) {
	if end := after(released(), Abandoned{Attempt: 1, ChainTime: noon}).End; end.SpentRaw != price || end.SpentAt != noon {
		t.Errorf("%+v", end)
	}
}

func TestTheFirstPinOutlivesItsAttempt(t *testing.T) {
	dearer, refused := tea, End{Kind: Refused}
	dearer.PriceRaw++
	s := after(State{}, Opened{1, key, order}, Pinned{1, tea}, Closed{1, refused},
		Opened{2, key, order}, Pinned{2, dearer}, Closed{2, refused}, Opened{3, key, order}, Closed{3, refused}, Opened{4, key, order})
	if s.Pin != nil || *s.FirstPin != tea {
		t.Errorf("pin %v, first %v", s.Pin, s.FirstPin)
	}
}
