package payment_test

import (
	"bytes"
	"testing"

	"github.com/pinbuy/pinbuy/internal/payment" //nolint:revive // The tests read as the rules do.
)

// This file explores every interleaving of two processes that share one id,
// over the real Next and Judge. The processes hold no claim and follow none of
// Pay's courtesies: each tries whatever it can, and may crash at any step. The
// node may answer truly, forget, lag or fail, at each question.
//
// Time runs in eras of 1,000 slots. Bytes can land only in the era of their
// check. Two eras and two attempts are the least in which an id could pay twice.

const (
	lastEra     = 1
	lastAttempt = 2
)

// A setting is what else happens around the payment.
type setting struct {
	deposit         uint64 // reaches the wallet at any moment, if not zero
	listOverflows   bool   // the seller's record never covers the interval
	witness         bool
	witnessIsHonest bool // else it may forget too
}

type fate uint8

const (
	unsent fate = iota
	inFlight
	debited
	reverted
)

// A model is one state of the whole world. It is comparable, so that it is visited once.
type model struct {
	journal   uint16 // an index into explorer.states
	era       uint8
	fates     [lastAttempt + 1]fate
	checkedIn [lastAttempt + 1]uint8
	deposited bool
	processes [2]process
}

type process struct {
	at      step
	read    uint16 // the journal as it last read or wrote it
	era     uint8  // of its check, or of the horizon that it heard
	balance uint8  // at its check
	nullEra uint8  // how far the node that said "not seen" had come
	verdict uint16 // an index into explorer.states: where its verdict leads
}

type step uint8

const (
	started step = iota
	hasRead
	hasPinned
	hasReserved // and signed: a signature in memory changes nothing
	holdsBytes
	heardNull
	holdsVerdict
)

type explorer struct {
	setting
	states   []payment.State
	indexes  map[stateKey]uint16
	verdicts map[uint16]payment.Verdict
	seen     map[model]bool
	queue    []model
}

// A stateKey tells apart all the States that this exploration makes.
type stateKey struct {
	attempt        payment.Attempt
	phase          payment.Phase
	slot, balance  uint64
	pinned, signed bool
}

func (x *explorer) index(s payment.State) uint16 {
	k := stateKey{attempt: s.Attempt, phase: s.Phase(), pinned: s.Pin != nil, signed: s.Signed != nil}
	if s.Signed != nil {
		k.slot, k.balance = s.Signed.Slot, s.Signed.Before.BuyerRaw
	}
	if _, known := x.indexes[k]; !known {
		x.indexes[k] = uint16(len(x.states))
		x.states = append(x.states, s)
	}
	return x.indexes[k]
}

func slotOf(era uint8) uint64 { return 1000 * (uint64(era) + 1) }

func (m model) debits() (n uint64) {
	for _, f := range m.fates {
		if f == debited {
			n++
		}
	}
	return n
}

func (x *explorer) balance(m model) uint64 {
	balance := funds - price*m.debits()
	if m.deposited {
		balance += x.deposit
	}
	return balance
}

func (x *explorer) visit(m model) {
	// The two processes are alike, so their order does not count.
	code := func(p process) []byte {
		return []byte{byte(p.at), byte(p.read), byte(p.read >> 8), p.era, p.balance, p.nullEra, byte(p.verdict)}
	}
	if bytes.Compare(code(m.processes[0]), code(m.processes[1])) > 0 {
		m.processes[0], m.processes[1] = m.processes[1], m.processes[0]
	}
	if !x.seen[m] {
		x.seen[m] = true
		x.queue = append(x.queue, m)
	}
}

// chainSteps are what happens whatever the processes do.
func (x *explorer) chainSteps(m model) {
	if next := m; m.era < lastEra {
		next.era++
		x.visit(next)
	}
	if next := m; x.deposit > 0 && !m.deposited {
		next.deposited = true
		x.visit(next)
	}
	for attempt, f := range m.fates {
		for _, end := range []fate{debited, reverted} {
			if next := m; f == inFlight && m.checkedIn[attempt] == m.era {
				next.fates[attempt] = end
				x.visit(next)
			}
		}
	}
}

// processSteps are all that one process can do next.
func (x *explorer) processSteps(m model, who int) {
	p := m.processes[who]
	own := x.states[p.read]
	move := func(m model, to process) {
		m.processes[who] = to
		x.visit(m)
	}
	// write is the journal's Apply: Next on the latest state, atomically.
	write := func(to process, events ...payment.Event) {
		s, next := x.states[m.journal], m
		for _, event := range events {
			var err error
			if s, err = payment.Next(s, event); err != nil {
				return
			}
		}
		if next.journal = x.index(s); to.at != started {
			to.read = next.journal
		}
		move(next, to)
	}
	judge := func(e payment.Evidence) {
		if verdict := payment.Judge(e); verdict.Gap == nil {
			i := x.index(after(own, verdict))
			x.verdicts[i] = verdict
			move(m, process{at: holdsVerdict, verdict: i})
		}
	}

	move(m, process{}) // a crash, and a fresh start
	switch p.at {
	case started:
		// What follows a read is a write, and the journal may have moved on in between.
		move(m, process{at: hasRead, read: m.journal})
		if x.states[m.journal].Phase() == payment.PhaseReleased {
			move(m, process{at: holdsBytes, read: m.journal})
		}
	case hasRead:
		if own.Attempt < lastAttempt {
			write(process{at: hasPinned}, payment.Opened{own.Attempt + 1, key, order}, payment.Pinned{own.Attempt + 1, tea})
		}
		write(process{}, payment.Closed{own.Attempt, payment.End{Kind: payment.Unavailable}})
		write(process{}, payment.Abandoned{Attempt: own.Attempt})
	case hasPinned:
		write(process{at: hasReserved, era: m.era, balance: uint8(x.balance(m))}, payment.Reserved{Attempt: own.Attempt})
	case hasReserved:
		signed := signedAt(own.Attempt, slotOf(p.era), uint64(p.balance))
		if x.witness {
			signed.Witness = "witness"
		}
		write(process{at: holdsBytes}, payment.Released{Attempt: own.Attempt, Signed: signed})
	case holdsBytes:
		checkedIn := uint8(own.Signed.Slot/1000 - 1)
		if sent := m; m.fates[own.Attempt] == unsent && checkedIn == m.era {
			sent.fates[own.Attempt], sent.checkedIn[own.Attempt] = inFlight, checkedIn
			move(sent, p)
		}
		for horizon := range m.era + 1 { // it may lag, or have been read earlier
			for _, t := range x.answers(m, own, "node", horizon, false) {
				if judge(payment.Evidence{Payment: own, Node: t}); t.Sighting != nil && !t.Sighting.Seen {
					move(m, process{at: heardNull, read: p.read, era: horizon, nullEra: uint8(t.Sighting.NodeSlot/1000 - 1)})
				}
			}
		}
	case holdsVerdict:
		write(process{}, x.verdicts[p.verdict])
	case heardNull:
		node := silent("node", slotOf(p.era))
		node.Sighting.NodeSlot = slotOf(p.nullEra)
		witnesses := []*payment.Testimony{nil} // a later run may leave it out
		if x.witness {
			for _, t := range x.answers(m, own, "witness", m.era, x.witnessIsHonest) {
				witnesses = append(witnesses, &t)
			}
		}
		sold := m.fates[own.Attempt] == debited
		now := &payment.Account{Slot: slotOf(m.era), BalanceRaw: x.balance(m), Sales: payment.Sales{Complete: !x.listOverflows, Unexplained: sold && !x.listOverflows}}
		lagging := &payment.Account{Slot: own.Signed.Slot, BalanceRaw: own.Signed.Before.BuyerRaw, Sales: payment.Sales{Complete: true}}
		for _, witness := range witnesses {
			for _, account := range []*payment.Account{now, lagging, nil} {
				judge(payment.Evidence{Payment: own, Node: node, Witness: witness, Account: account})
			}
		}
	}
}

// answers are all that a node may say of a payment, once it has given a horizon.
func (x *explorer) answers(m model, s payment.State, host payment.Host, horizon uint8, honest bool) []payment.Testimony {
	down := silent(host, slotOf(horizon))
	down.Sighting = nil
	all := []payment.Testimony{down}
	f := m.fates[s.Attempt]
	for era := range m.era + 1 {
		// An honest node does not know what has not landed, or landed after its slot.
		if !honest || f < debited || era <= m.checkedIn[s.Attempt] {
			null := silent(host, slotOf(horizon))
			null.Sighting.NodeSlot = slotOf(era)
			all = append(all, null)
		}
	}
	if f >= debited {
		seen := saw(host, *s.Signed, map[fate]string{reverted: "error"}[f])
		noRecord := seen
		noRecord.Transaction, noRecord.Receipt = nil, nil
		all = append(all, seen, noRecord)
	}
	return all
}

// explore returns how many states there are, the most debits in any, and
// whether a second attempt ever lands.
func explore(t *testing.T, s setting) (states int, mostDebits uint64, retried bool) {
	if testing.Short() {
		t.Skip("takes a second")
	}
	x := &explorer{setting: s, indexes: map[stateKey]uint16{}, verdicts: map[uint16]payment.Verdict{}, seen: map[model]bool{}}
	for x.visit(model{journal: x.index(payment.State{})}); len(x.queue) > 0 && mostDebits < 2; {
		m := x.queue[0]
		x.queue = x.queue[1:]
		mostDebits = max(mostDebits, m.debits())
		journal := x.states[m.journal]
		retried = retried || journal.Paid() && journal.Attempt == 2 && m.fates[1] == inFlight
		if journal.Paid() && m.fates[journal.Attempt] != debited {
			t.Fatalf("the journal has a receipt for bytes that did not land: %+v", m)
		}
		x.chainSteps(m)
		x.processSteps(m, 0)
		x.processSteps(m, 1)
	}
	return len(x.seen), mostDebits, retried
}

func TestNoInterleavingPaysTwice(t *testing.T) {
	for name, s := range map[string]setting{
		"a busy seller, and a witness that forgets too":  {listOverflows: true, witness: true},
		"a deposit that hides the fall":                  {deposit: price, witness: true},
		"a busy seller and a deposit":                    {listOverflows: true, deposit: 2 * price},
		"both, hiding everything, and an honest witness": {listOverflows: true, deposit: price, witness: true, witnessIsHonest: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			states, debits, retried := explore(t, s)
			t.Logf("%d states", states)
			if debits != 1 || !retried {
				t.Errorf("%d debits at most; a lost payment is retried: %v", debits, retried)
			}
		})
	}
}

// The one world in which the evidence of a payment is gone altogether: the nodes
// forget it, the seller has no record, and a deposit of exactly its amount hides
// the fall. The docs state this limit. It also shows that explore can find a fault.
func TestTheExplorationFindsTheKnownLimit(t *testing.T) {
	if _, debits, _ := explore(t, setting{listOverflows: true, deposit: price}); debits != 2 {
		t.Errorf("%d debits", debits)
	}
}
