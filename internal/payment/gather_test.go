package payment_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
)

func TestOneStatementServesAllPaymentsAndNoLineIsReadTwice(t *testing.T) {
	play(t, func(s *stage) {
		const payments, lines = 40, 30
		for i := range payments {
			s.strand(s.request(fmt.Sprint(i)))
		}
		for range lines {
			s.move(1)
		}
		s.slot += 999
		s.recount()
		s.resume(slices.Repeat([]payment.Phase{payment.PhaseExpired}, payments)...)
		s.counted("node listing", 2) // a short page, and the rest
		s.counted("node account", 1)
		s.counted("node record", lines)
	})
}

func TestALaterRunListsAfreshAndKeepsTheLinesThatItHasRead(t *testing.T) {
	play(t, func(s *stage) {
		s.land(s.strand(s.request("a")).Signed.Signature)
		s.move(price)
		s.slot, s.own.forgetful = s.slot+999, true
		if r := s.pay("a", payment.PhaseReleased); r.Need != payment.NeedHistory {
			t.Error(r.Gap)
		}
		s.own.forgetful, s.own.noStatuses = false, true
		s.pay("a", payment.PhaseLanded)
		s.counted("node record", 2)
	})
}

func TestWhatTheWalletDidLongAfterIsListedButNotRead(t *testing.T) {
	play(t, func(s *stage) {
		s.strand(s.request("a"))
		s.move(1)
		s.slot += 999
		for range 1500 {
			s.move(1)
		}
		s.recount()
		s.resume(payment.PhaseExpired)
		s.counted("node listing", 5) // pages of 20, 40, 120, 360 and 1,000
		s.counted("node record", 2)
	})
}

func TestAVetoStandsOnlyOnceEveryLineIsRead(t *testing.T) {
	for _, explained := range []bool{true, false} {
		play(t, func(s *stage) {
			s.strand(s.request("a"))
			s.slot += 999
			s.move(1)
			s.move(1)
			s.veto = func(st payment.Statement) error {
				if explained && st.Lines[0].Record != nil {
					return nil
				}
				return errors.New("a sale")
			}
			if explained {
				s.pay("a", payment.PhaseExpired)
			} else if r := s.pay("a", payment.PhaseReleased); !strings.Contains(r.Gap, "a sale") {
				t.Error(r.Gap)
			}
		})
	}
}

func TestAVetoRestsOnAReadOfItsOwnSeller(t *testing.T) {
	play(t, func(s *stage) {
		other := s.request("b")
		other.Asked.Seller = "bar"
		s.strand(s.request("a"))
		s.strand(other)
		s.slot += 999
		s.resume(payment.PhaseExpired, payment.PhaseExpired)
		s.counted("node account", 2)
	})
}

func TestARecordOfAnotherTransactionIsNoLine(t *testing.T) {
	play(t, func(s *stage) {
		s.strand(s.request("a"))
		s.move(1).Record.Bytes = []byte("another")
		s.slot += 999
		s.resume(payment.PhaseReleased)
	})
}

// sponsor saves a payment whose first signature is its seller's to add, and returns how to land it.
func (s *stage) sponsor(hint solana.Signature) (land func() payment.Line) {
	signed := signedAt(7, s.slot, s.balance)
	signed.Bytes = slices.Concat([]byte{2}, make([]byte, 64), signed.Bytes[1:], []byte{0}) // as version 0 ends
	_, err := s.Journal.Apply(s.Context(), key, payment.Opened{1, key, order}, payment.Pinned{1, tea},
		payment.Reserved{Attempt: 1}, payment.Released{Attempt: 1, Signed: signed}, payment.Replied{1, payment.Reply{Signature: hint}})
	if err != nil {
		s.Fatal(err)
	}
	s.lost = true
	return func() payment.Line {
		line := s.record(sponsors, -price)
		line.Record.Bytes = slices.Concat([]byte{2}, sponsors[:], signed.Bytes[65:])
		return line
	}
}

var sponsors = solana.Signature{8, 8}

func TestASponsoredPaymentIsFoundByOurOwnSignature(t *testing.T) {
	for name, test := range map[string]struct {
		hint     solana.Signature
		listings int
	}{
		"no hint":               {solana.Signature{}, 2},
		"the right one":         {sponsors, 0},
		"an invented one":       {solana.Signature{9}, 2},
		"another transaction's": {funding().Signature, 2},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(s *stage) {
				s.sponsor(test.hint)()
				for range 25 {
					s.move(0)
				}
				s.resume(payment.PhaseLanded)
				s.counted("node listing", test.listings)
			})
		})
	}
}

func TestASponsoredPaymentInAlteredBytesDoesNotExpire(t *testing.T) {
	play(t, func(s *stage) {
		record := s.sponsor(solana.Signature{})().Record
		record.Bytes[len(record.Bytes)-1]++
		s.slot += 999
		s.resume(payment.PhaseReleased)
	})
}

// Some nodes list from an index that steadily trails their other answers.
func TestAListingThatTrailsDelaysOnlyAnExpiry(t *testing.T) {
	play(t, func(s *stage) {
		s.sponsor(solana.Signature{})()
		s.slot, s.own.indexLag = s.slot+999, 20
		start := time.Now()
		if s.resume(payment.PhaseLanded); time.Since(start) > 0 {
			t.Error("a landing waited for the index")
		}
	})
	play(t, func(s *stage) {
		s.sponsor(solana.Signature{})
		s.slot, s.own.indexLag = s.slot+999, 20
		s.resume(payment.PhaseReleased)
		s.on("node horizon", func() error { s.pass(5); return nil })
		s.resume(payment.PhaseExpired)
	})
}

func TestAListingThatHidesAPaymentAndItsRefundProvesNothing(t *testing.T) {
	play(t, func(s *stage) {
		s.sponsor(solana.Signature{})()
		s.move(price)
		s.slot, s.own.indexLag = s.slot+999, 1010
		s.resume(payment.PhaseReleased)
	})
	play(t, func(s *stage) {
		s.land(s.strand(s.request("a")).Signed.Signature)
		s.move(price)
		s.slot, s.own.indexLag, s.own.noStatuses = s.slot+999, 1010, true
		s.resume(payment.PhaseReleased)
	})
}

func TestAHintCountsOnlyOnceItsBytesAreCompared(t *testing.T) {
	play(t, func(s *stage) {
		s.sponsor(s.move(1).Signature)
		s.own.amend = statuses["confirmed"].amend
		s.resume(payment.PhaseReleased)
		if hold := s.saved("a", payment.PhaseReleased).Hold(); hold != payment.HoldInFlight {
			t.Errorf("another transaction made the hold %q", hold)
		}
	})
	play(t, func(s *stage) {
		s.sponsor(sponsors)()
		s.fail("node listing", errDown)
		s.once("node record", func() error { return errDown })
		s.resume(payment.PhaseLanded) // a failed read does not make the hint a wrong one
	})
}

func TestAWitnessThatCannotListLetsNoSponsoredPaymentExpire(t *testing.T) {
	play(t, func(s *stage) {
		s.sponsor(solana.Signature{})
		s.pass(999)
		s.witness = &toyNode{stage: s, host: "witness", network: pin.Devnet}
		s.fail("witness listing", errDown)
		s.resume(payment.PhaseReleased)
		s.unhook()
		s.resume(payment.PhaseExpired)
	})
}

func TestANodeWithNoHorizonIsNoticedByAHomeThatHasListedBefore(t *testing.T) {
	play(t, func(s *stage) {
		s.ends("a", payment.Landed)
		s.own.host = "another"
		s.fail("another horizon", errDown)
		s.ends("b", payment.Unavailable)
	})
}

func TestNothingIsSignedOnNodesThatCouldNotSettleIt(t *testing.T) {
	noLister := fmt.Errorf("%w: %w", payment.ErrNoListing, errors.ErrUnsupported)
	for name, test := range map[string]struct {
		call      string
		err       error
		sponsored bool
		want      payment.Kind
	}{
		"no listing":                       {"node listing", payment.ErrNoListing, false, payment.Unavailable},
		"no horizon":                       {"node horizon", errDown, false, payment.Unavailable},
		"a Chain with no such method":      {"node listing", noLister, false, payment.Landed},
		"the same, for a sponsored one":    {"node listing", noLister, true, payment.Refused},
		"a witness with no listing":        {"witness listing", payment.ErrNoListing, false, payment.Landed},
		"that one, for a sponsored one":    {"witness listing", payment.ErrNoListing, true, payment.Unavailable},
		"a Go witness with no such method": {"witness listing", noLister, true, payment.Refused},
		"a witness with no horizon":        {"witness horizon", errDown, false, payment.Unavailable},
		"a witness with no statuses":       {"witness status", errDown, false, payment.Unavailable},
		"a witness that names no cluster":  {"witness cluster", errDown, false, payment.Unavailable},
		"a witness on another cluster":     {"", nil, false, payment.Unavailable},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(s *stage) {
				s.witness, s.sponsored = &toyNode{stage: s, host: "witness", network: pin.Devnet}, test.sponsored
				if test.call == "" {
					s.witness.network = pin.Mainnet
				}
				s.fail(test.call, test.err)
				s.cannotList = errors.Is(test.err, errors.ErrUnsupported) && test.call == "node listing"
				r, err := s.try(s.request("a"))
				if err != nil || r.End.Kind != test.want || (s.count("sign") > 0) != (test.want == payment.Landed) {
					t.Errorf("%+v after %d signatures, %v", r.End, s.count("sign"), err)
				}
				s.unhook()
				s.witness.network, s.cannotList = pin.Devnet, false
				s.pay("b", payment.PhaseLanded)
				s.recount()
				s.pay("c", payment.PhaseLanded)
				s.counted("witness listing", 0)
			})
		})
	}
}
