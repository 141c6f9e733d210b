package journal

import (
	"errors"
	"math/big"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

var noon = time.Unix(1_800_000_000, 0)

// elsewhere reserves 1, under the price lock, for a request that differs in what change sets.
func elsewhere(j *Journal, id string, at time.Time, change func(*payment.Asked)) error {
	open, p := opened(id, 1), pinned(1)
	change(&open.Order.Asked)
	open.Order.Exclusive, p.Pin.Network, p.Pin.Buyer, p.Pin.Mint = true, open.Order.Asked.Network, open.Order.Asked.Buyer, open.Order.Asked.Mint
	return apply(j, id, open, p, reserving(payment.Reservation{ChainTime: at}))
}

func TestOtherNetworksWalletsAndMintsAreKeptApart(t *testing.T) {
	j := New(t.TempDir())
	pay(t, j, "a", 5, noon)
	sign(t, j, "open", 2)
	must(t, elsewhere(j, "network", noon.AddDate(0, 0, -9), func(a *payment.Asked) { a.Network, a.Mint = pin.Devnet, solana.PublicKey{7} }))
	must(t, elsewhere(j, "wallet", noon, func(a *payment.Asked) { a.Buyer, a.Mint = solana.PublicKey{1}, solana.PublicKey{2} }))
	all, err := j.Usages(ctx, pin.Sandbox, "", noon)
	agents, _ := j.Usages(ctx, pin.Sandbox, "ada", noon)
	if got := usage(t, j, noon); err != nil || len(all) != 2 || len(agents) != 0 || got != (payment.Usage{SpentRaw: 5, ReservedRaw: 2}) {
		t.Errorf("%v and %v, %v", all, agents, err)
	}
}

func TestAReservationReplacesItselfAndCanBeConfirmedAway(t *testing.T) {
	j, no := New(t.TempDir()), errors.New("no")
	begin(t, j, "a")
	again := reserving(payment.Reservation{Limits: []payment.DailyLimit{{Scope: budget, TotalRaw: 1}}})
	must(t, apply(j, "a", again, again))
	release := released("bytes")
	release.Confirm = func(payment.Documents, payment.State) error { return no }
	if err := apply(j, "a", release); !errors.Is(err, no) {
		t.Error(err)
	}
	release.Confirm = func(payment.Documents, payment.State) error { return nil }
	must(t, apply(j, "a", release))
	begin(t, j, "b")
	if err := apply(j, "b", reserving(payment.Reservation{}), release); !errors.Is(err, payment.ErrSameBytes) {
		t.Error(err)
	}
}

func TestAnAbandonedPaymentThatLandsAddsOnlyWhatItPaidBeyondItsPin(t *testing.T) {
	j := New(t.TempDir())
	pay(t, j, "a", 5, noon)
	s, err := j.Latest(ctx, payment.Key{ID: "a"})
	must(t, errors.Join(err, apply(j, "a", payment.Judge(payment.Evidence{Payment: s, Node: payment.NodeReport{
		Genesis: pin.Sandbox.Genesis(), Lookup: &payment.Lookup{Status: receipt.Status{Seen: true, Final: true}},
		Transaction: &receipt.Transaction{Bytes: s.Signed.Bytes, BlockTime: noon}, Receipt: &receipt.Receipt{BuyerDeltaRaw: big.NewInt(-8)},
	}}))))
	if got := usage(t, j, noon); got.SpentRaw != 8 {
		t.Error(got)
	}
}

func TestWithNoNodeTheChainsTimeIsEstimatedFromItsLastReading(t *testing.T) {
	j, machine := New(t.TempDir()), noon.AddDate(1, 0, 0)
	j.now = func() time.Time { return machine }
	pay(t, j, "undated", 1, time.Time{})
	if got := usage(t, j, time.Time{}); got.SpentRaw != 1 {
		t.Errorf("before any reading: %v", got)
	}
	must(t, elsewhere(j, "reading", noon, func(a *payment.Asked) { a.Buyer = solana.PublicKey{1} }))
	for _, step := range []struct {
		by    time.Duration
		spent uint64
	}{{23 * time.Hour, 1}, {time.Hour, 1}, {time.Hour, 0}, {-999 * time.Hour, 1}} {
		machine = machine.Add(step.by)
		if got := usage(t, j, time.Time{}); got.SpentRaw != step.spent {
			t.Errorf("after %s more: %v", step.by, got)
		}
	}
}

func TestADamagedReservationFreesNothing(t *testing.T) {
	j := New(t.TempDir())
	sign(t, j, "a", 1)
	begin(t, j, "b")
	must(t, j.update(ctx, func(tx *bolt.Tx) error { return reserved.in(tx).Put(number(1), []byte("damaged")) }))
	terms := payment.Reservation{Limits: []payment.DailyLimit{{Scope: budget, TotalRaw: 1}}}
	for _, err := range []error{apply(j, "b", reserving(terms)), j.Fits(ctx, 1, terms)} {
		if !errors.Is(err, ErrDamaged) {
			t.Error(err)
		}
	}
}
