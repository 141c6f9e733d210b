package journal

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

const (
	ids, dailyTotal = 6, 3
	opOpen          = "open"
	opReserve       = "reserve"
	opRelease       = "release"
	opClose         = "close"
	opExpire        = "expire"
	opAbandon       = "abandon"
	opRead          = "read"
)

// A call is one operation on one id's attempt. Every payment is of 1.
type call struct {
	op      string
	id      int
	attempt payment.Attempt
	bytes   uint // the release's, of which there are few enough to collide
}

// An entry is how an id stands, and also what a read returns.
type entry struct {
	attempt payment.Attempt
	phase   payment.Phase
}

// A book is the journal as its specification has it, written without Next.
type book struct {
	entries [ids]entry
	signed  uint64 // a bit for each set of bytes
}

func (b book) after(c call) (book, bool) {
	e := &b.entries[c.id]
	if c.op == opOpen {
		free := e.phase == payment.PhaseUnused || e.phase == payment.PhaseClosed || e.phase == payment.PhaseExpired
		ok := free && c.attempt == e.attempt+1
		*e = entry{c.attempt, payment.PhasePinned}
		return b, ok
	}
	counted := 0
	for id, other := range b.entries {
		if id != c.id && (other.phase == payment.PhaseReserved || other.phase == payment.PhaseReleased || other.phase == payment.PhaseAbandoned) {
			counted++
		}
	}
	unsigned, ok := e.phase == payment.PhasePinned || e.phase == payment.PhaseReserved, c.attempt == e.attempt
	switch c.op {
	case opReserve:
		ok, e.phase = ok && unsigned && counted < dailyTotal, payment.PhaseReserved
	case opRelease:
		ok, e.phase = ok && e.phase == payment.PhaseReserved && b.signed&(1<<c.bytes) == 0, payment.PhaseReleased
		b.signed |= 1 << c.bytes
	case opClose:
		ok, e.phase = ok && unsigned, payment.PhaseClosed
	case opExpire:
		ok, e.phase = ok && e.phase == payment.PhaseReleased, payment.PhaseExpired
	case opAbandon:
		ok, e.phase = ok && e.phase == payment.PhaseReleased, payment.PhaseAbandoned
	}
	return b, ok
}

var specification = porcupine.Model{
	Init: func() any { return book{} },
	Step: func(state, input, output any) (bool, any) {
		b, c := state.(book), input.(call)
		if c.op == opRead {
			return output == b.entries[c.id], b
		}
		next, ok := b.after(c)
		if !ok {
			next = b
		}
		return output == ok, next
	},
}

func expiry(s payment.State) payment.Verdict {
	node := payment.NodeReport{
		Genesis: pin.Sandbox.Genesis(), Horizon: receipt.Horizon{Height: 999, Slot: 999},
		Lookup:    &payment.Lookup{Status: receipt.Status{NodeSlot: 999}},
		Statement: &payment.Statement{Lines: make([]payment.Line, 1), After: receipt.Read{Slot: 999}},
	}
	node.Statement.Lines[0].Signature[63] = 1 // the account's funding
	return payment.Judge(payment.Evidence{Payment: s, Node: node})
}

// Six callers, in three journals that share nothing but the file as processes
// do, each act on what they last read. Their history must be that of one caller.
func TestConcurrentHistoriesAreLinearizable(t *testing.T) {
	if testing.Short() {
		t.Skip("takes a second")
	}
	var (
		home     = t.TempDir()
		journals = []*Journal{New(home), New(home), New(home)}
		clock    atomic.Int64
		mu       sync.Mutex
		history  []porcupine.Operation
		callers  sync.WaitGroup
	)
	for caller := range 6 {
		record := func(c call, do func() any) {
			start := clock.Add(1)
			output := do()
			end := clock.Add(1)
			mu.Lock()
			defer mu.Unlock()
			history = append(history, porcupine.Operation{ClientId: caller, Input: c, Call: start, Output: output, Return: end})
		}
		callers.Go(func() {
			j, random := journals[caller%len(journals)], rand.New(rand.NewPCG(7, uint64(caller)))
			for range 60 {
				c, s := call{op: opRead, id: random.IntN(ids)}, payment.State{}
				id := fmt.Sprint(c.id)
				record(c, func() any {
					var err error
					if s, err = j.Latest(ctx, payment.Key{ID: id}); err != nil {
						t.Error(err)
					}
					return entry{s.Attempt, s.Phase()}
				})
				c.attempt, c.bytes = s.Attempt, random.UintN(40)
				var events []payment.Event
				switch phase, luck := s.Phase(), random.IntN(12); {
				case luck == 0:
					c.op, events = opClose, []payment.Event{payment.Closed{Attempt: c.attempt, End: payment.End{Kind: payment.Refused}}}
				case luck == 1 && c.id == 0:
					c.op, events = opAbandon, []payment.Event{payment.Abandoned{Attempt: c.attempt}}
				case luck == 2 || s.End != nil || phase == payment.PhaseUnused:
					c.attempt++
					c.op, events = opOpen, []payment.Event{opened(id, c.attempt), payment.Pinned{Attempt: c.attempt, Pin: pinned(1).Pin}}
				case phase == payment.PhasePinned:
					terms := payment.Reservation{Limits: []payment.DailyLimit{{Scope: budget, TotalRaw: dailyTotal}}}
					c.op, events = opReserve, []payment.Event{payment.Reserved{Attempt: c.attempt, Reservation: terms}}
				case phase == payment.PhaseReserved:
					c.op, events = opRelease, []payment.Event{payment.Released{Attempt: c.attempt, Signed: released(fmt.Sprint(c.bytes)).Signed}}
				default:
					c.op, events = opExpire, []payment.Event{expiry(s)}
				}
				record(c, func() any { return apply(j, id, events...) == nil })
			}
		})
	}
	callers.Wait()
	if !porcupine.CheckOperations(specification, history) {
		t.Fatal("no order of these operations explains their results")
	}
	// The check can fail: one expiry that is said to have been refused spoils the history.
	for i, operation := range history {
		if operation.Input.(call).op == opExpire && operation.Output == true {
			history[i].Output = false
		}
	}
	if porcupine.CheckOperations(specification, history) {
		t.Error("the history holds no expiry that matters")
	}
}
