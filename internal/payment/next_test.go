package payment_test

import (
	"errors"
	"math"
	"reflect"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

func verdicts(s payment.State) (landed, mismatch, failed, expired payment.Verdict) {
	other := saw("node", *s.Signed, "")
	other.Receipt.Reconciled = false
	return payment.Judge(payment.Evidence{Payment: s, Node: saw("node", *s.Signed, "")}), payment.Judge(payment.Evidence{Payment: s, Node: other}),
		payment.Judge(payment.Evidence{Payment: s, Node: saw("node", *s.Signed, "error")}), payment.Judge(lost(s))
}

// TestEveryEventInEveryPhase lists all that is allowed. Anything else must be
// refused, and leave the state as it was.
func TestEveryEventInEveryPhase(t *testing.T) {
	landed, mismatch, failed, expired := verdicts(released())
	closed := payment.Closed{1, payment.End{Kind: payment.Refused}}
	opened := after(payment.State{}, payment.Opened{1, key, order})
	states := []payment.State{
		{}, opened, after(opened, payment.Pinned{1, tea}), after(opened, payment.Pinned{1, tea}, payment.Reserved{Attempt: 1}), released(), after(opened, closed),
		after(released(), landed), after(released(), mismatch), after(released(), payment.Abandoned{Attempt: 1}), after(released(), failed), after(released(), expired),
	}
	type moves map[payment.Phase]payment.Phase
	for name, test := range map[string]struct {
		event   payment.Event
		allowed moves
	}{
		"first attempt":  {payment.Opened{1, key, order}, moves{payment.PhaseUnused: payment.PhaseOpened}},
		"second attempt": {payment.Opened{2, key, order}, moves{payment.PhaseClosed: payment.PhaseOpened, payment.PhaseFailed: payment.PhaseOpened, payment.PhaseExpired: payment.PhaseOpened}},
		"pinned":         {payment.Pinned{1, tea}, moves{payment.PhaseOpened: payment.PhasePinned}},
		"reserved":       {payment.Reserved{Attempt: 1}, moves{payment.PhasePinned: payment.PhaseReserved, payment.PhaseReserved: payment.PhaseReserved}},
		"released":       {payment.Released{Attempt: 1, Signed: signedAt(7, 1000, funds)}, moves{payment.PhaseReserved: payment.PhaseReleased}},
		"closed":         {closed, moves{payment.PhaseOpened: payment.PhaseClosed, payment.PhasePinned: payment.PhaseClosed, payment.PhaseReserved: payment.PhaseClosed}},
		"abandoned":      {payment.Abandoned{Attempt: 1}, moves{payment.PhaseReleased: payment.PhaseAbandoned}},
		"landed":         {landed, moves{payment.PhaseReleased: payment.PhaseLanded, payment.PhaseAbandoned: payment.PhaseLanded}},
		"mismatch":       {mismatch, moves{payment.PhaseReleased: payment.PhaseMismatch, payment.PhaseAbandoned: payment.PhaseMismatch}},
		"failed":         {failed, moves{payment.PhaseReleased: payment.PhaseFailed}},
		"expired":        {expired, moves{payment.PhaseReleased: payment.PhaseExpired}},
		"noted": {payment.Noted{Attempt: 1}, moves{
			payment.PhaseOpened: payment.PhaseOpened, payment.PhasePinned: payment.PhasePinned, payment.PhaseReserved: payment.PhaseReserved, payment.PhaseReleased: payment.PhaseReleased, payment.PhaseAbandoned: payment.PhaseAbandoned,
		}},
		"replied": {payment.Replied{Attempt: 1}, moves{
			payment.PhaseReleased: payment.PhaseReleased, payment.PhaseLanded: payment.PhaseLanded, payment.PhaseMismatch: payment.PhaseMismatch, payment.PhaseAbandoned: payment.PhaseAbandoned, payment.PhaseFailed: payment.PhaseFailed, payment.PhaseExpired: payment.PhaseExpired,
		}},

		"nothing":                  {nil, nil},
		"a third attempt":          {payment.Opened{3, key, order}, nil},
		"an event of another try":  {payment.Closed{2, payment.End{Kind: payment.Refused}}, nil},
		"an event of no try":       {payment.Noted{}, nil},
		"another request":          {payment.Opened{2, key, payment.Order{}}, nil},
		"another id":               {payment.Opened{2, payment.Key{ID: "b"}, order}, nil},
		"a verdict made by hand":   {payment.Verdict{Attempt: 1}, nil},
		"a pending verdict":        {payment.Judge(payment.Evidence{Payment: released()}), nil},
		"a verdict on other bytes": {payment.Judge(lost(payment.State{Attempt: 1, Order: order, Pin: &tea, Signed: new(signedAt(9, 1000, funds))})), nil},
		"no bytes":                 {payment.Released{Attempt: 1, Signed: payment.Signed{Signature: signedAt(1, 0, 0).Signature}}, nil},
		"no signature":             {payment.Released{Attempt: 1, Signed: payment.Signed{Bytes: []byte{1}}}, nil},
		"closed as expired":        {payment.Closed{1, payment.End{Kind: payment.Expired}}, nil},
		"closed with a receipt":    {payment.Closed{1, payment.End{Kind: payment.Refused, Receipt: &receipt.Receipt{}}}, nil},
		"closed with money spent":  {payment.Closed{1, payment.End{Kind: payment.Refused, SpentRaw: 1}}, nil},
		"closed and abandoned":     {payment.Closed{1, payment.End{Kind: payment.Refused, Abandoned: true}}, nil},
		"a pin for another wallet": {payment.Pinned{1, pin.Pin{Network: tea.Network, Mint: tea.Mint}}, nil},
		"a pin in another mint":    {payment.Pinned{1, pin.Pin{Network: tea.Network, Buyer: tea.Buyer}}, nil},
		"a pin on another network": {payment.Pinned{1, pin.Pin{Buyer: tea.Buyer, Mint: tea.Mint}}, nil},
		"a pin on another rail":    {payment.Pinned{1, pin.Pin{Network: tea.Network, Buyer: tea.Buyer, Mint: tea.Mint, Rail: pin.RailX402}}, nil},
	} {
		for i, s := range states {
			if s.Phase() != payment.Phase(i) {
				t.Fatalf("state %d is in phase %d", i, s.Phase())
			}
			next, err := payment.Next(s, test.event)
			want, allowed := test.allowed[s.Phase()]
			if allowed != (err == nil) || allowed && next.Phase() != want || !allowed && !reflect.DeepEqual(next, s) {
				t.Errorf("%s in phase %d: phase %d, error %v", name, s.Phase(), next.Phase(), err)
			}
		}
	}
	for _, s := range states {
		used := s.Phase() == payment.PhaseLanded || s.Phase() == payment.PhaseMismatch
		if _, err := payment.Next(s, payment.Opened{2, key, order}); s.Paid() != used || errors.Is(err, payment.ErrUsedUp) != (used || s.Phase() == payment.PhaseAbandoned) {
			t.Errorf("phase %d: paid %v, %v", s.Phase(), s.Paid(), err)
		}
	}
}

func TestNoTotalOverItsBudgetIsReserved(t *testing.T) {
	dear, wrapping := tea, tea
	dear.PriceRaw++
	wrapping.PriceRaw, wrapping.Quantity, wrapping.BudgetRaw = 1<<63, 2, math.MaxUint64
	for _, p := range []pin.Pin{dear, wrapping} {
		if _, err := payment.Next(after(payment.State{}, payment.Opened{1, key, order}, payment.Pinned{1, p}), payment.Reserved{Attempt: 1}); !errors.Is(err, payment.ErrInvalid) {
			t.Errorf("%d times %d: %v", p.Quantity, p.PriceRaw, err)
		}
	}
}

func TestAnAbandonedPaymentCountsAsSpent(t *testing.T) {
	if end := after(released(), payment.Abandoned{Attempt: 1, ChainTime: noon}).End; end.SpentRaw != price || end.SpentAt != noon {
		t.Errorf("%+v", end)
	}
}

func TestTheFirstPinOutlivesItsAttempt(t *testing.T) {
	cheaper, dearer, elsewhere, refused := tea, tea, tea, payment.End{Kind: payment.Refused}
	cheaper.PriceRaw--
	dearer.PriceRaw++
	elsewhere.Destination[0]++
	s := after(payment.State{}, payment.Opened{1, key, order}, payment.Pinned{1, tea}, payment.Closed{1, refused},
		payment.Opened{2, key, order}, payment.Pinned{2, cheaper}, payment.Closed{2, refused}, payment.Opened{3, key, order}, payment.Closed{3, refused}, payment.Opened{4, key, order})
	if s.Pin != nil || *s.FirstPin != tea {
		t.Errorf("pin %v, first %v", s.Pin, s.FirstPin)
	}
	for p, want := range map[pin.Pin]error{tea: nil, dearer: payment.ErrInvalid, elsewhere: payment.ErrInvalid} {
		if _, err := payment.Next(s, payment.Pinned{4, p}); !errors.Is(err, want) {
			t.Errorf("a later pin of %d to %s: %v, want %v", p.PriceRaw, p.Destination, err, want)
		}
	}
}

func TestARetryGivesNoPayeeMoreThanTheFirstPinDid(t *testing.T) {
	withSplit := func(payee byte, raw uint64) pin.Pin {
		p := tea
		p.Splits[0] = pin.Split{Payee: solana.PublicKey{payee}, AmountRaw: raw}
		return p
	}
	s := after(payment.State{}, payment.Opened{1, key, order}, payment.Pinned{1, withSplit(8, 3)},
		payment.Closed{1, payment.End{Kind: payment.Refused}}, payment.Opened{2, key, order})
	for p, allowed := range map[pin.Pin]bool{withSplit(8, 3): true, withSplit(8, 4): false, withSplit(8, 2): false, withSplit(9, 3): false} {
		if _, err := payment.Next(s, payment.Pinned{2, p}); (err == nil) != allowed {
			t.Errorf("%+v: %v", p.Legs(), err)
		}
	}
}
