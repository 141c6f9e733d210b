package payment_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// A foreign is a transaction on the paying account that this home did not make.
type foreign struct {
	id        string // whose tag it has, if any
	debit     int64
	blockhash byte
	after     uint64        // slots since the one before
	age       time.Duration // at noon; negative if the node does not know
	failed    bool
	stranger  bool // the wallet did not sign it
}

func (s *stage) elsewhere(f foreign) payment.Line {
	s.pass(f.after)
	s.move(-f.debit)
	s.mu.Lock()
	defer s.mu.Unlock()
	line := &s.history[0]
	signer := tea.Buyer
	if f.stranger {
		signer = solana.PublicKey{7}
	}
	line.Record.Bytes = must(program.Unsigned(signer, solana.Hash{f.blockhash}, program.SendLamports(signer, tea.Buyer, 1)))
	copy(line.Record.Bytes[1:], line.Signature[:])
	if f.id != "" {
		line.Memo = "[64] " + string(payment.TagOf(tea.Buyer, payment.Key{ID: f.id}).NewMemo())
	}
	if f.age >= 0 {
		line.BlockTime = noon.Add(-f.age)
	}
	if f.failed {
		line.Error = "error"
	}
	return *line
}

// ends runs a request, and checks that it signed only if it landed.
func (s *stage) ends(id string, want payment.Kind) {
	s.Helper()
	s.recount()
	r, err := s.try(s.request(id))
	if err != nil || r.End == nil || r.End.Kind != want || (s.count("sign") > 0) != (want == payment.Landed) {
		s.Fatalf("%s: %+v after %d signatures (%v), want %s", id, r.End, s.count("sign"), err, want)
	}
	if want == payment.Refused && r.End.Mismatches[0].Field != pin.FieldRequest {
		s.Fatalf("%s is refused on %s", id, r.End.Mismatches[0].Field)
	}
}

func TestAnotherHomeUsesAnIdUpOnlyByPayingForIt(t *testing.T) {
	guard := foreign{id: "a", blockhash: 1}
	purchase := foreign{debit: 1, blockhash: 1}
	for name, test := range map[string]struct {
		history []foreign
		want    payment.Kind
	}{
		"a payment":                           {[]foreign{{id: "a", debit: 1}}, payment.Refused},
		"one with no block time":              {[]foreign{{id: "a", debit: 1, age: -1}}, payment.Refused},
		"another id's":                        {[]foreign{{id: "b", debit: 1}}, payment.Landed},
		"a failed one":                        {[]foreign{{id: "a", debit: 1, failed: true}}, payment.Landed},
		"a stranger's copy of the tag":        {[]foreign{{id: "a", debit: 1, stranger: true}}, payment.Landed},
		"a guard alone":                       {[]foreign{guard}, payment.Landed},
		"a guard and its purchase":            {[]foreign{guard, purchase}, payment.Refused},
		"with others in between":              {[]foreign{guard, {debit: -1, stranger: true}, {failed: true}, {blockhash: 1}, purchase}, payment.Refused},
		"a purchase in the guard's last slot": {[]foreign{guard, {debit: 1, blockhash: 1, after: 299}}, payment.Refused},
		"one after that":                      {[]foreign{guard, {debit: 1, blockhash: 1, after: 300}}, payment.Landed},
		"one before the guard":                {[]foreign{purchase, guard}, payment.Landed},
		"one on another blockhash":            {[]foreign{guard, {debit: 1, blockhash: 2}}, payment.Landed},
		"one that failed":                     {[]foreign{guard, {debit: 1, blockhash: 1, failed: true}}, payment.Landed},
		"a stranger's":                        {[]foreign{guard, {debit: 1, blockhash: 1, stranger: true}}, payment.Landed},
		"one that has another id's tag":       {[]foreign{guard, {id: "b", debit: 1, blockhash: 1}}, payment.Landed},
		"a second try that paid":              {[]foreign{{id: "a", blockhash: 2}, guard, purchase}, payment.Refused},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(s *stage) {
				for _, f := range test.history {
					s.elsewhere(f)
				}
				s.pass(999)
				s.ends("a", test.want)
			})
		})
	}
}

func TestNothingIsSignedWhileAnotherHomesGuardIsUndecided(t *testing.T) {
	for name, doubt := range map[string]func(*stage){
		"its purchase can still land": func(s *stage) { s.pass(300) },
		"it cannot be read":           func(s *stage) { s.pass(999); s.fail("node record", errDown) },
		"a later one cannot be read":  func(s *stage) { s.elsewhere(foreign{}).Record.Bytes = nil; s.pass(999) },
		"the node has no horizon":     func(s *stage) { s.pass(999); s.fail("node horizon", errDown) },
		"the node no longer lists it": func(s *stage) {
			s.pass(999)
			s.once("node horizon", func() error { s.history = s.history[1:]; return nil })
		},
	} {
		for _, id := range []string{"a", "another"} {
			t.Run(name, func(t *testing.T) {
				play(t, func(s *stage) {
					s.ends("first", payment.Landed)
					s.elsewhere(foreign{id: "a"})
					doubt(s)
					s.ends(id, payment.Unavailable)
				})
			})
		}
	}
}

func TestAnotherHomesPurchaseIsAwaited(t *testing.T) {
	play(t, func(s *stage) {
		s.elsewhere(foreign{id: "a"})
		time.AfterFunc(3*time.Second, func() { s.elsewhere(foreign{debit: 1}) })
		s.ends("a", payment.Refused)
	})
	play(t, func(s *stage) {
		s.elsewhere(foreign{id: "a"})
		time.AfterFunc(time.Second, func() { s.pass(301) })
		s.ends("a", payment.Landed)
		s.counted("propose", 2) // the first bytes have expired meanwhile
	})
	play(t, func(s *stage) {
		s.elsewhere(foreign{id: "a", debit: 1})
		s.once("node record", func() error { return errDown }) // its block is not final yet
		s.ends("a", payment.Refused)
	})
}

// Any other refusal would invite a new id, and so a second payment.
func TestThatAnIdHasPaidOutranksOtherRefusals(t *testing.T) {
	play(t, func(s *stage) {
		s.elsewhere(foreign{id: "a", debit: 1})
		s.fail("propose", errRefused)
		s.ends("a", payment.Refused)
	})
}

func TestANewHomeLooksBackThirtyDays(t *testing.T) {
	const days = 24 * time.Hour
	for age, want := range map[time.Duration]payment.Kind{30 * days: payment.Refused, -1: payment.Refused, 31 * days: payment.Landed} {
		play(t, func(s *stage) {
			s.elsewhere(foreign{id: "a", debit: 1, age: age})
			for range 19 { // with the newest, they fill the first page
				s.elsewhere(foreign{age: age})
			}
			s.elsewhere(foreign{})
			s.ends("a", want)
		})
	}
}

// Each listing carries on from the last, whatever lies between them and however far a node trails.
func TestNoPaymentFallsBetweenTwoLookBacks(t *testing.T) {
	for seed := range uint64(12) {
		play(t, func(s *stage) {
			random := rand.New(rand.NewPCG(seed, 1))
			s.move(1000)
			var paidElsewhere []string
			for round := range 8 {
				for range random.IntN(70) {
					var f foreign
					if random.IntN(12) == 0 {
						f = foreign{id: fmt.Sprint("theirs-", len(paidElsewhere)), debit: 1}
						paidElsewhere = append(paidElsewhere, f.id)
					}
					s.slot -= random.Uint64N(2) // it shares the slot of the one before
					s.elsewhere(f)
				}
				s.own.indexLag = random.Uint64N(2) * random.Uint64N(40)
				dry := s.request(fmt.Sprint("ours-", round))
				dry.DryRun = true
				s.run(dry, payment.PhaseClosed)
			}
			s.own.indexLag = 0
			for _, id := range paidElsewhere {
				s.ends(id, payment.Refused)
			}
			s.counted("node listing", 1)
		})
	}
}

func TestAnIdThatAnotherCallerListsDuringItsCheckIsNotSigned(t *testing.T) {
	play(t, func(s *stage) {
		s.once("permit", func() error {
			line := s.elsewhere(foreign{id: "a", debit: 1})
			memo, _ := payment.MemoIn(line.Memo, tea.Buyer)
			listed := payment.Unrecorded{Account: payment.AccountOf(tea), Memo: memo, Signature: line.Signature, Slot: line.Slot, Time: noon}
			return s.Journal.NoteListed(s.Context(), listed.Account, []payment.Unrecorded{listed}, payment.Bookmark{})
		})
		s.ends("a", payment.Refused)
	})
}

func TestWhatAShortHistoryHidIsReadThroughTheNextNode(t *testing.T) {
	for _, isNew := range []bool{true, false} {
		play(t, func(s *stage) {
			if !isNew {
				s.ends("first", payment.Landed)
			}
			s.elsewhere(foreign{id: "a", debit: 1})
			full := s.own
			s.own = &toyNode{stage: s, host: "pruned", network: pin.Devnet, firstSlot: s.pass(10)}
			for i, warnings := range []int{1, 0, 0} {
				for range 30 {
					s.elsewhere(foreign{})
				}
				if r := s.pay(fmt.Sprint(i), payment.PhaseLanded); len(r.Warnings) != warnings {
					t.Errorf("payment %d warns: %q", i, r.Warnings)
				}
			}
			s.own = full
			s.ends("a", payment.Refused)
		})
	}
}

func TestNothingIsSignedThroughANodeThatListsNothing(t *testing.T) {
	play(t, func(s *stage) {
		s.own.firstSlot = s.pass(0)
		s.witness = &toyNode{stage: s, host: "witness", network: pin.Devnet} // the look-back does not ask it
		s.ends("a", payment.Unavailable)
		s.move(1)
		s.ends("a", payment.Landed)
	})
}

func TestALeftoverGuardIsNotRevokedWhileAnotherHomesPurchaseCanLand(t *testing.T) {
	play(t, func(s *stage) {
		s.strand(s.guarded())
		s.pass(999)
		s.elsewhere(foreign{id: "b"})
		s.recount()
		s.run(s.guarded(), payment.PhaseExpired)
		s.counted("sign", 0)
		s.ends("c", payment.Unavailable)

		s.pass(301)
		s.pay("c", payment.PhaseLanded)
		s.counted("send", 1)
	})
}
