package payment_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/receipt"
)

var (
	guardedOrder = payment.Order{Asked: order.Asked, Exclusive: true, Guarded: true}
	teaGuard     = payment.Guard{Bytes: []byte("guard"), Signature: solana.Signature{'g'}, AllowanceRaw: price}
	teaRevoke    = payment.Revoke{
		Bytes: []byte("revoke"), Signature: solana.Signature{'r'}, Baseline: payment.Baseline{Slot: 2000, LastValidHeight: 2150},
	}
)

func reservedAs(o payment.Order) payment.State {
	return after(payment.State{}, payment.Opened{Attempt: 1, Key: key, Order: o}, payment.Pinned{Attempt: 1, Pin: tea}, payment.Reserved{Attempt: 1})
}

func releasing(guard *payment.Guard) payment.Released {
	signed := signedAt(1, 1000, funds)
	signed.Guard = guard
	return payment.Released{Attempt: 1, Signed: signed}
}

func horizonAt(slot uint64) receipt.Horizon { return receipt.Horizon{Height: slot, Slot: slot} }

// endedAs sets an end directly, since only its kind and what it paid matter to a hold.
func endedAs(s payment.State, kind payment.Kind, paidRaw int64) payment.State {
	s.End = &payment.End{Kind: kind}
	if kind == payment.Landed || kind == payment.Mismatch {
		s.End.Receipt = new(paid(1020, paidRaw))
	}
	return s
}

func TestBytesAreReleasedWithAGuardExactlyIfTheyNeedOne(t *testing.T) {
	edited := func(edit func(*payment.Guard)) *payment.Guard { g := teaGuard; edit(&g); return &g }
	for name, test := range map[string]struct {
		order payment.Order
		guard *payment.Guard
	}{
		"none":              {guardedOrder, nil},
		"one not needed":    {payment.Order{Asked: order.Asked, Exclusive: true}, &teaGuard},
		"not running alone": {payment.Order{Asked: order.Asked, Guarded: true}, &teaGuard},
		"another allowance": {guardedOrder, edited(func(g *payment.Guard) { g.AllowanceRaw++ })},
		"no bytes":          {guardedOrder, edited(func(g *payment.Guard) { g.Bytes = nil })},
		"no signature":      {guardedOrder, edited(func(g *payment.Guard) { g.Signature = solana.Signature{} })},
	} {
		if _, err := payment.Next(reservedAs(test.order), releasing(test.guard)); !errors.Is(err, payment.ErrInvalid) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// TestEveryMilestoneInEveryState lists all that is allowed, with the hold that
// follows. Anything else must be refused, and leave the state as it was.
func TestEveryMilestoneInEveryState(t *testing.T) {
	const none, flying, confirmed, leftover, revoking = payment.HoldNone, payment.HoldInFlight, payment.HoldConfirmed, payment.HoldLeftover, payment.HoldRevoking
	ran := receipt.Status{Seen: true, Confirmed: true, Slot: 2010}
	ending := func(status receipt.Status, horizon uint64) payment.RevokeEnded {
		return payment.RevokeEnded{Attempt: 1, Signature: teaRevoke.Signature, Status: status, Horizon: horizonAt(horizon)}
	}
	dies, revokes := payment.Outlived{Attempt: 1, Horizon: horizonAt(1500)}, payment.RevokeSigned{Attempt: 1, Revoke: teaRevoke}
	signed := after(reservedAs(guardedOrder), releasing(&teaGuard))
	guarded := after(signed, payment.GuardConfirmed{Attempt: 1, Slot: 1010})
	failed := endedAs(guarded, payment.Failed, 0)
	free := endedAs(guarded, payment.Landed, 0)
	free.Signed = new(releasing(&payment.Guard{}).Signed)
	states := map[string]struct {
		payment.State
		hold       payment.Hold
		mayDeliver bool
		fees       uint64
	}{
		"reserved":    {reservedAs(guardedOrder), payment.HoldReserved, false, 0},
		"closed":      {after(reservedAs(guardedOrder), payment.Closed{Attempt: 1, End: payment.End{Kind: payment.Refused}}), none, false, 0},
		"unguarded":   {released(), flying, true, 0},
		"signed":      {signed, flying, false, 0},
		"guarded":     {guarded, flying, true, 5000},
		"abandoned":   {after(guarded, payment.Abandoned{Attempt: 1}), flying, false, 5000},
		"confirmed":   {after(guarded, payment.Confirmed{Attempt: 1, Slot: 1020}), confirmed, false, 5000},
		"dead unsent": {after(signed, dies), leftover, false, 0},
		"dead":        {after(guarded, dies), leftover, false, 5000},
		"landed":      {endedAs(guarded, payment.Landed, price), none, false, 5000},
		"paid less":   {endedAs(guarded, payment.Mismatch, price-1), leftover, false, 5000},
		"free":        {free, leftover, false, 5000},
		"failed":      {failed, leftover, false, 5000},
		"revoking":    {after(failed, revokes), revoking, false, 5000},
		"revoked":     {after(failed, revokes, ending(ran, 0)), leftover, false, 10_000},
		"revoke lost": {after(failed, revokes, ending(receipt.Status{}, 2500)), leftover, false, 5000},
		"gone":        {after(failed, payment.GuardGone{Attempt: 1, ReadSlot: 1010}), none, false, 5000},
	}
	type moves map[string]payment.Hold
	each := func(hold payment.Hold, names ...string) moves {
		m := moves{}
		for _, name := range names {
			m[name] = hold
		}
		return m
	}
	gone := func(slot uint64) payment.GuardGone { return payment.GuardGone{Attempt: 1, ReadSlot: slot} }
	for name, test := range map[string]struct {
		event   payment.Event
		allowed moves
	}{
		"guard confirmed": {payment.GuardConfirmed{Attempt: 1, Slot: 1010}, moves{"signed": flying, "dead unsent": leftover}},
		"confirmed":       {payment.Confirmed{Attempt: 1, Slot: 1020}, each(confirmed, "unguarded", "guarded", "abandoned")},
		"outlived": {dies, moves{
			"unguarded": none, "landed": none, "gone": none, "revoking": revoking, "signed": leftover, "guarded": leftover, "abandoned": leftover,
			"confirmed": leftover, "paid less": leftover, "free": leftover, "failed": leftover, "revoked": leftover, "revoke lost": leftover,
		}},
		"revoke signed": {revokes, each(revoking, "dead unsent", "dead", "paid less", "free", "failed", "revoked", "revoke lost")},
		"revoke landed": {ending(ran, 0), each(leftover, "revoking")},
		"revoke final":  {ending(receipt.Status{Seen: true, Final: true, Slot: 2010}, 0), each(leftover, "revoking")},
		"revoke dead":   {ending(receipt.Status{}, 2500), each(leftover, "revoking")},

		// A read counts only from the slot at which it shows all that the guard and its Revoke will do.
		"gone at 1009": {gone(1009), nil},
		"gone at 1010": {gone(1010), each(none, "dead", "failed")},
		"gone at 1020": {gone(1020), each(none, "dead", "failed", "paid less", "free")},
		"gone at 1500": {gone(1500), each(none, "dead", "failed", "paid less", "free", "dead unsent")},
		"gone at 2010": {gone(2010), each(none, "dead", "failed", "paid less", "free", "dead unsent", "revoked")},
		"gone at 2500": {gone(2500), each(none, "dead", "failed", "paid less", "free", "dead unsent", "revoked", "revoke lost")},

		"a guard in no slot":         {payment.GuardConfirmed{Attempt: 1}, nil},
		"confirmed in no slot":       {payment.Confirmed{Attempt: 1}, nil},
		"outlived too soon":          {payment.Outlived{Attempt: 1, Horizon: horizonAt(1170)}, nil},
		"a Revoke with no bytes":     {payment.RevokeSigned{Attempt: 1, Revoke: payment.Revoke{Signature: teaRevoke.Signature}}, nil},
		"an unsigned Revoke":         {payment.RevokeSigned{Attempt: 1, Revoke: payment.Revoke{Bytes: teaRevoke.Bytes}}, nil},
		"a Revoke only processed":    {ending(receipt.Status{Seen: true, Slot: 2010}, 0), nil},
		"a Revoke that is not seen":  {ending(receipt.Status{Confirmed: true, Slot: 2010}, 2170), nil},
		"a Revoke that failed":       {ending(receipt.Status{Seen: true, Confirmed: true, Slot: 2010, Error: "x"}, 0), nil},
		"the end of another Revoke":  {payment.RevokeEnded{Attempt: 1, Status: ran}, nil},
		"a milestone of another try": {payment.Confirmed{Attempt: 2, Slot: 1020}, nil},
	} {
		for stateName, s := range states {
			next, err := payment.Next(s.State, test.event)
			want, allowed := test.allowed[stateName]
			if allowed != (err == nil) || allowed && next.Hold() != want || !allowed && !reflect.DeepEqual(next, s.State) {
				t.Errorf("%s when %s: hold %q, error %v", name, stateName, next.Hold(), err)
			}
		}
	}
	for name, s := range states {
		keptBack := s.Signed == nil || name == "signed"
		if s.Hold() != s.hold || s.MayDeliver() != s.mayDeliver || s.FeeLamports() != s.fees || (s.PublicSignature() == nil) != keptBack {
			t.Errorf("%s: hold %q, may deliver %t, fees %d, signature %v", name, s.Hold(), s.MayDeliver(), s.FeeLamports(), s.PublicSignature())
		}
	}
}

func TestWhoWaitsForWhom(t *testing.T) {
	const confirmedAt = 500
	holder := func(hold payment.Hold, exclusive bool) payment.Holder {
		return payment.Holder{Mint: tea.Mint, Hold: hold, Exclusive: exclusive, ConfirmedSlot: confirmedAt}
	}
	inAnotherMint := holder(payment.HoldLeftover, true)
	inAnotherMint.Mint[0]++
	// The letters are who must wait: a Purchase that runs alone, a Transfer, and a Revoke.
	// A small letter waits only if its check read the chain before the confirmation.
	for h, want := range map[payment.Holder]string{
		holder(payment.HoldNone, true):       "",
		holder(payment.HoldReserved, true):   "PT",
		holder(payment.HoldReserved, false):  "P",
		holder(payment.HoldInFlight, true):   "PTR",
		holder(payment.HoldInFlight, false):  "P",
		holder(payment.HoldConfirmed, true):  "ptR",
		holder(payment.HoldConfirmed, false): "p",
		holder(payment.HoldLeftover, true):   "PT",
		holder(payment.HoldRevoking, true):   "PTR",
		inAnotherMint:                        "",
	} {
		wallet, got := payment.Wallet{Holders: []payment.Holder{h}}, ""
		for i, o := range []payment.Order{guardedOrder, order} {
			waits := func(readSlot uint64) bool {
				reserving := wallet.Admit(payment.State{Order: o}, payment.Reserved{Reservation: payment.Reservation{ReadSlot: readSlot}})
				if releasing := wallet.Admit(payment.State{Order: o}, payment.Released{Signed: signedAt(1, readSlot, funds)}); !errors.Is(releasing, reserving) {
					t.Errorf("%+v: %v when reserving, and %v when releasing", h, reserving, releasing)
				}
				return errors.Is(reserving, payment.ErrWalletBusy)
			}
			if waits(confirmedAt) {
				got += "PT"[i : i+1]
			} else if waits(confirmedAt - 1) {
				got += "pt"[i : i+1]
			}
		}
		if wallet.Admit(payment.State{Order: guardedOrder}, payment.RevokeSigned{}) != nil {
			got += "R"
		}
		if got != want {
			t.Errorf("%+v holds up %q, want %q", h, got, want)
		}
	}
}

func TestOnlyAnExclusivePaymentMindsOneThatHasJustEnded(t *testing.T) {
	moved := payment.Wallet{Settled: 1}
	if moved.Admit(payment.State{Order: guardedOrder}, payment.Reserved{}) == nil || moved.Admit(payment.State{Order: order}, payment.Reserved{}) != nil {
		t.Error("the wrong one is checked again")
	}
	for _, hold := range []payment.Hold{payment.HoldReserved, payment.HoldInFlight, payment.HoldConfirmed, payment.HoldLeftover, payment.HoldRevoking} {
		flies := hold == payment.HoldInFlight || hold == payment.HoldRevoking
		if payment.EndsFlight(hold, payment.HoldNone) != flies || payment.EndsFlight(hold, hold) {
			t.Errorf("the end of %q is counted wrongly", hold)
		}
	}
}

func TestAStrayRevokeRunsAloneAndEndsBeforeItsPaymentIsReserved(t *testing.T) {
	stray, reserves := payment.StrayRevokeSigned{Attempt: 1, Revoke: teaRevoke}, payment.Reserved{Attempt: 1}
	pinned := after(payment.State{}, payment.Opened{Attempt: 1, Key: key, Order: order}, payment.Pinned{Attempt: 1, Pin: tea})
	revoking := after(pinned, stray)
	closed := after(revoking, payment.Closed{Attempt: 1, End: payment.End{Kind: payment.Unavailable}})
	revoked := after(revoking, payment.RevokeEnded{
		Attempt: 1, Signature: teaRevoke.Signature, Status: receipt.Status{Seen: true, Confirmed: true, Slot: 2010},
	})
	for name, test := range map[string]struct {
		state payment.State
		event payment.Event
	}{
		"reserving while it can land": {revoking, reserves},
		"a second one":                {revoked, stray},
		"one after the reservation":   {reservedAs(order), stray},
		"one after the signature":     {released(), stray},
		"one that is not signed":      {pinned, payment.StrayRevokeSigned{Attempt: 1}},
		"dropping its record":         {closed, payment.Merged{Attempt: 1, RemoveFiles: func(payment.State) error { return nil }}},
	} {
		if _, err := payment.Next(test.state, test.event); err == nil {
			t.Errorf("%s is allowed", name)
		}
	}
	wallet := payment.Wallet{Holders: []payment.Holder{closed.Holder()}}
	if wallet.Admit(pinned, reserves) == nil || wallet.Admit(pinned, stray) == nil {
		t.Error("another payment or Revoke may start beside it")
	}
	if s := after(revoked, reserves); s.Hold() != payment.HoldReserved || s.FeeLamports() != 5000 {
		t.Errorf("afterwards the hold is %q, and the fees are %d", s.Hold(), s.FeeLamports())
	}
}
