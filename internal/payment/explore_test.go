package payment_test

import (
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
)

// This file explores every order in which things can happen to two attempts of one
// wallet, over the real Next, Judge and Wallet.Admit. It has no processes: at each
// step anyone may try any event, on any answer that a node could give, however
// stale. That covers any number of callers, each crashing anywhere. Bytes are
// public from the moment that the journal lets them leave, and land at any later
// moment of their life, or never. explore_chain_test.go has the chain.

// A setting is what may happen around the two attempts.
type setting struct {
	twoIDs    bool // else they are two attempts at one id
	guarded   [2]bool
	sponsored bool
	reprices  bool // a guarded purchase may be charged anything

	deposit        bool // of exactly the price, at any moment
	spendElsewhere bool // the same, while no guard stands
	spendAnyTime   bool // even while one does

	drops   int  // how many of the account's transactions the node may lose
	witness bool // an honest one, which a later run may leave out
}

// A model is one state of the whole world. It is comparable, so that it is visited once.
type model struct {
	toyChain
	attempts [2]uint16 // indexes into explorer.states
	readAt   [2]view   // of each check, until its bytes are saved
	released [2]bool   // the payment's bytes have been allowed to leave
}

// findings are what an exploration has met.
type findings struct {
	states      int
	paidTwice   bool
	overcharged bool
	retried     bool // an attempt paid after the other had expired
	revoked     bool
}

type explorer struct {
	*testing.T
	setting
	findings
	states   []payment.State
	indexes  map[stateKey]uint16
	verdicts map[question][]payment.Verdict
	seen     map[model]bool
	queue    []model
}

// A stateKey tells apart all the States that an exploration makes.
type stateKey struct {
	key                                          payment.Key
	attempt                                      payment.Attempt
	phase                                        payment.Phase
	slot, balance, paid, paidAt                  uint64
	guardSlot, confirmedSlot, deadSlot           uint64
	revokeSlot, revokeLandedSlot, revokeDeadSlot uint64
	guardGone                                    bool
}

func (x *explorer) index(s payment.State) uint16 {
	k := stateKey{
		key: s.Key, attempt: s.Attempt, phase: s.Phase(),
		guardSlot: s.GuardSlot, confirmedSlot: s.ConfirmedSlot, deadSlot: s.DeadSlot, guardGone: s.GuardGone,
	}
	if s.Signed != nil {
		k.slot, k.balance = s.Signed.Slot, s.Signed.Before.BuyerRaw
	}
	if s.Paid() {
		k.paid, k.paidAt = s.End.SpentRaw, s.End.Receipt.Slot
	}
	if r := s.Revoke; r != nil {
		k.revokeSlot, k.revokeLandedSlot, k.revokeDeadSlot = r.Baseline.Slot, r.LandedSlot, r.DeadSlot
	}
	if _, known := x.indexes[k]; !known {
		x.indexes[k] = uint16(len(x.states))
		x.states = append(x.states, s)
	}
	return x.indexes[k]
}

func (x *explorer) visit(m model) {
	if !x.seen[m] {
		x.seen[m] = true
		x.queue = append(x.queue, m)
	}
}

// priceOf makes the second id the dearer, so that its guard would let the first be overcharged.
func (x *explorer) priceOf(k int) uint64 {
	if x.twoIDs {
		return price * uint64(1+k)
	}
	return price
}

// write is the journal: it passes events to Next and Admit, starting from a state, all or none.
func (x *explorer) write(m model, k int, s payment.State, events ...payment.Event) {
	wallet := payment.Wallet{Holders: []payment.Holder{x.states[m.attempts[1-k]].Holder()}}
	for _, event := range events {
		var err error
		s, err = payment.Next(s, event)
		if err != nil || wallet.Admit(s, event) != nil {
			return
		}
	}
	m.attempts[k] = x.index(s)
	m.released[k] = m.released[k] || s.MayDeliver()
	if s.Phase() != payment.PhaseReserved {
		m.readAt[k] = view{}
	}
	x.visit(m)
}

// signingSteps take attempt k to the point of no return.
func (x *explorer) signingSteps(m model, k int) {
	s := x.states[m.attempts[k]]
	switch s.Phase() {
	case payment.PhaseUnused:
		id, number, last := key, payment.Attempt(1+k), x.states[m.attempts[0]]
		if x.twoIDs {
			id, number, last = payment.Key{ID: "ab"[k : k+1]}, 1, payment.State{}
		}
		asked, pinned := order, tea
		asked.Exclusive, asked.Guarded = x.guarded[k], x.guarded[k]
		pinned.PriceRaw, pinned.BudgetRaw = x.priceOf(k), x.priceOf(k)
		for _, read := range []view{m.now(), m.lagging()} {
			m.readAt[k] = read
			x.write(m, k, last, payment.Opened{number, id, asked}, payment.Pinned{number, pinned},
				payment.Reserved{Attempt: number, Reservation: payment.Reservation{ReadSlot: read.slot()}})
		}
	case payment.PhaseReserved:
		x.write(m, k, s, payment.Closed{s.Attempt, payment.End{Kind: payment.Unavailable}})
		x.write(m, k, s, payment.Released{Attempt: s.Attempt, Signed: x.sign(m, k)})
	default: // it has been closed
	}
}

func (x *explorer) sign(m model, k int) payment.Signed {
	read := m.readAt[k]
	signed := signedAt(0, read.slot(), m.balanceAt(read))
	signed.Signature = signatureOf(paymentOf(k))
	signed.Bytes = slices.Concat([]byte{1}, signed.Signature[:])
	if x.sponsored {
		signed.Bytes = slices.Concat([]byte{2}, make([]byte, solana.SignatureLength), signed.Signature[:])
	}
	if x.guarded[k] {
		signed.Guard = &payment.Guard{Bytes: []byte{1}, Signature: signatureOf(guardOf(k)), AllowanceRaw: x.priceOf(k)}
	}
	if x.witness {
		signed.Witness = "witness"
	}
	return signed
}

// settlingSteps are all that can be recorded of attempt k once it is signed.
func (x *explorer) settlingSteps(m model, k int) {
	s := x.states[m.attempts[k]]
	horizon := horizonOf(m.era)
	if status := m.statusOf(guardOf(k)); status.Seen {
		x.write(m, k, s, payment.GuardConfirmed{s.Attempt, status.Slot})
	}
	if status := m.statusOf(paymentOf(k)); status.Seen && status.Error == "" {
		x.write(m, k, s, payment.Confirmed{s.Attempt, status.Slot})
	}
	x.write(m, k, s, payment.Outlived{s.Attempt, horizon})
	if x.guarded[k] {
		x.cleaningSteps(m, k)
	}

	// These go to the id's latest attempt, which need not be the one that they are for.
	latest := k
	if !x.twoIDs && m.attempts[1] != 0 {
		latest = 1
	}
	x.write(m, latest, x.states[m.attempts[latest]], payment.Abandoned{Attempt: s.Attempt})
	if s.End == nil || s.End.Abandoned || latest != k {
		for _, verdict := range x.possibleVerdicts(m, k) {
			x.write(m, latest, x.states[m.attempts[latest]], verdict)
		}
	}
}

func (x *explorer) cleaningSteps(m model, k int) {
	s := x.states[m.attempts[k]]
	if s.Revoke != nil {
		x.write(m, k, s, payment.RevokeEnded{s.Attempt, s.Revoke.Signature, m.statusOf(revokeOf(k)), horizonOf(m.era)})
	}
	if s.Hold() != payment.HoldLeftover {
		return
	}
	for _, read := range m.views() {
		if m.allowanceAt(read) == 0 {
			x.write(m, k, s, payment.GuardGone{s.Attempt, read.slot()})
		}
	}
	if m.allowanceAt(m.now()) > 0 && !m.statusOf(revokeOf(k)).Seen {
		life := signedAt(0, horizonOf(m.era).Slot, 0).Baseline
		x.write(m, k, s, payment.RevokeSigned{s.Attempt, payment.Revoke{Bytes: []byte{1}, Signature: signatureOf(revokeOf(k)), Baseline: life}})
	}
}

// chainSteps are what happens whatever the buyer does.
func (x *explorer) chainSteps(m model) {
	land := func(tx txName, change int64) {
		if next := m; !m.statusOf(tx).Seen {
			next.toyChain = m.with(tx, change, x.priceOf(tx.attempt()))
			x.visit(next)
		}
	}
	if next := m; m.era < lastEra {
		next.era++
		x.visit(next)
	}
	if x.deposit {
		land(depositTx, price)
	}
	if x.spendAnyTime || x.spendElsewhere && m.allowanceAt(m.now()) == 0 {
		land(spendTx, -price)
	}
	for k, index := range m.attempts {
		s := &x.states[index]
		if s.Revoke != nil && eraOf(s.Revoke.Baseline.Slot) == m.era {
			land(revokeOf(k), 0)
		}
		if s.Signed == nil || eraOf(s.Signed.Slot) != m.era {
			continue
		}
		if x.guarded[k] {
			land(guardOf(k), 0)
		}
		if !m.released[k] {
			continue
		}
		land(paymentOf(k), -int64(x.priceOf(k)))
		land(paymentOf(k), -2*funds) // it fails
		if x.guarded[k] && x.reprices {
			land(paymentOf(k), -price/2)
			land(paymentOf(k), -2*price)
			land(paymentOf(k), -3*price)
		}
	}
}

// A question is all that the nodes' answers about an attempt depend on.
type question struct {
	toyChain
	k    int
	slot uint64
}

// possibleVerdicts returns one verdict of each kind that any answers of the nodes
// could lead to. It also demands that honest nodes, in time, give one.
func (x *explorer) possibleVerdicts(m model, k int) []payment.Verdict {
	s := x.states[m.attempts[k]]
	q := question{m.toyChain, k, s.Signed.Slot}
	if verdicts, known := x.verdicts[q]; known {
		return verdicts
	}
	s.End = nil
	witnessOn := func(c toyChain) *payment.NodeReport {
		if !x.witness {
			return nil
		}
		return new(c.report("witness", s, k, c.era, c.now(), nil))
	}

	later := m.toyChain
	later.era++
	honest := payment.Evidence{Payment: s, Node: later.report("node", s, k, later.era, later.now(), nil), Witness: witnessOn(later)}
	if gap := payment.Judge(honest).Gap; gap != nil {
		x.Fatalf("on honest nodes a payment does not end: %v\n%+v", gap, m)
	}

	var verdicts []payment.Verdict
	kinds := map[payment.Kind]bool{}
	witnesses := slices.Compact([]*payment.NodeReport{nil, witnessOn(m.toyChain)})
	for _, report := range x.reports(m.toyChain, s, k) {
		for _, witness := range witnesses {
			verdict := payment.Judge(payment.Evidence{Payment: s, Node: report, Witness: witness})
			if verdict.Gap != nil {
				continue
			}
			if kind := after(s, verdict).End.Kind; !kinds[kind] {
				kinds[kind], verdicts = true, append(verdicts, verdict)
			}
		}
	}
	x.verdicts[q] = verdicts
	return verdicts
}

// reports are all that our own node may say: from any point of the past, and with transactions lost.
func (x *explorer) reports(c toyChain, s payment.State, k int) (reports []payment.NodeReport) {
	if x.drops == 0 {
		return []payment.NodeReport{c.report("node", s, k, c.era, c.now(), nil)}
	}
	names := []txName{noTx, fundingTx}
	for _, tx := range c.landed[:c.count] {
		names = append(names, tx.name)
	}
	for _, read := range c.views() {
		for i, first := range names {
			reports = append(reports, c.report("node", s, k, c.era, read, []txName{first}))
			for _, second := range names[:i] {
				if x.drops > 1 {
					reports = append(reports, c.report("node", s, k, c.era, read, []txName{first, second}))
				}
			}
		}
	}
	return reports
}

// inspect notes what has happened in one state, and fails on a false receipt.
func (x *explorer) inspect(m model) {
	var debits [2]uint64
	for k, index := range m.attempts {
		debits[k] = m.debitOf(paymentOf(k))
		x.overcharged = x.overcharged || debits[k] > x.priceOf(k)
		x.revoked = x.revoked || m.statusOf(revokeOf(k)).Seen
		if s := &x.states[index]; s.Paid() && s.End.SpentRaw != debits[k] {
			x.Fatalf("the journal has a receipt for what the chain did not do: %+v", m)
		}
	}
	x.paidTwice = x.paidTwice || !x.twoIDs && debits[0] > 0 && debits[1] > 0
	x.retried = x.retried || x.states[m.attempts[0]].Phase() == payment.PhaseExpired && x.states[m.attempts[1]].Paid()
}

// explore visits every state, unless it meets a loss.
func explore(t *testing.T, s setting) findings {
	if testing.Short() {
		t.Skip("takes some seconds")
	}
	t.Parallel()
	x := &explorer{
		T: t, setting: s,
		indexes: map[stateKey]uint16{}, verdicts: map[question][]payment.Verdict{}, seen: map[model]bool{},
	}
	x.index(payment.State{})
	for x.visit(model{}); len(x.queue) > 0 && !x.paidTwice && !x.overcharged; {
		m := x.queue[0]
		x.queue = x.queue[1:]
		x.inspect(m)
		x.chainSteps(m)
		for k, index := range m.attempts {
			if x.states[index].Signed == nil {
				x.signingSteps(m, k)
			} else {
				x.settlingSteps(m, k)
			}
		}
	}
	x.findings.states = len(x.seen)
	return x.findings
}

var both, firstOnly = [2]bool{true, true}, [2]bool{true, false}

func TestNoInterleavingPaysTwiceOrTooMuchOrNeverEnds(t *testing.T) {
	for name, s := range map[string]setting{
		"a transfer, on a node that loses any one transaction":  {deposit: true, spendElsewhere: true, drops: 1},
		"the same, where the seller pays the fee":               {deposit: true, spendElsewhere: true, drops: 1, sponsored: true},
		"a node that loses any two, and a witness":              {deposit: true, drops: 2, witness: true, sponsored: true},
		"a guarded purchase, a deposit and a lost transaction":  {guarded: both, deposit: true, drops: 1},
		"a guarded purchase, re-priced, and spending elsewhere": {guarded: both, reprices: true, spendElsewhere: true},
		"the same, with a deposit and a lost transaction":       {guarded: both, reprices: true, spendElsewhere: true, deposit: true, drops: 1},
		"two guarded purchases, re-priced":                      {twoIDs: true, guarded: both, reprices: true},
		"a guarded purchase, re-priced, and a transfer":         {twoIDs: true, guarded: firstOnly, reprices: true, deposit: true},
	} {
		t.Run(name, func(t *testing.T) {
			found := explore(t, s)
			t.Logf("%d states", found.states)
			if found.paidTwice || found.overcharged || !found.retried || found.revoked != s.guarded[0] {
				t.Errorf("%+v", found)
			}
		})
	}
}

// The docs state these two limits. They also show that explore can find a loss.
func TestTheExplorationFindsTheKnownLimits(t *testing.T) {
	t.Run("a node loses both the payment and a deposit of its amount", func(t *testing.T) {
		if found := explore(t, setting{deposit: true, drops: 2}); !found.paidTwice {
			t.Errorf("%+v", found)
		}
	})
	t.Run("the key is used elsewhere while a guard stands", func(t *testing.T) {
		if found := explore(t, setting{guarded: both, reprices: true, spendAnyTime: true}); !found.overcharged {
			t.Errorf("%+v", found)
		}
	})
}
