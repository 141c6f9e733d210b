package payment_test

import (
	"context"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
	"github.com/pinbuy/pinbuy/verify"
)

// guards is the part of a stage that lands guards and Revokes.
type guards struct {
	purposes    map[solana.Signature]verify.Purpose
	guardStands bool
	swapped     bool   // the rail gives a purchase in place of a guard or a Revoke
	readLag     uint64 // in slots, of the rail's reads, which then show no guard
}

func (s *stage) guarded() payment.Request {
	req := s.request("a")
	req.Guarded, req.Exclusive = true, true
	return req
}

// Send loses the bytes if the hook "send" fails.
func (s *stage) Send(_ context.Context, signed []byte) (time.Duration, error) {
	err := s.call("send")
	if err == nil {
		s.land(solana.Signature(signed[1:65]))
	}
	return 4 * time.Second, err
}

func (s *stage) ProposeRevoke(context.Context, payment.State) (payment.RevokeProposal, error) {
	s.nonce++
	s.mu.Lock()
	defer s.mu.Unlock()
	proposal := payment.RevokeProposal{
		Baseline: signedAt(0, s.slot-s.readLag, s.balance).Baseline,
		Needed:   s.guardStands && s.readLag == 0, Checked: checkedRevoke(solana.Hash{s.nonce}),
	}
	if s.swapped {
		proposal.Checked = checkedPurchase(tea, solana.Hash{s.nonce})
	}
	return proposal, nil
}

func TestAPurchaseInPlaceOfItsGuardIsNotSigned(t *testing.T) {
	play(t, func(s *stage) {
		s.swapped = true
		if _, err := s.try(s.guarded()); err == nil {
			t.Error("no error")
		}
		s.counted("sign", 0)
	})
}

func TestAWrongSignatureOnEitherHalfSendsNeither(t *testing.T) {
	for _, wrong := range []int{1, 2} {
		play(t, func(s *stage) {
			s.on("verify", func() error { return map[int]error{wrong: errDown}[s.count("verify")] })
			s.run(s.guarded(), payment.PhaseClosed)
			s.counted("send", 0)
		})
	}
}

// statuses are what a node may say of a transaction that it has, in a block that is not final.
var statuses = map[string]struct {
	amend func(*receipt.Status)
	ran   bool
}{
	"confirmed": {func(status *receipt.Status) { status.Final, status.Confirmed = false, true }, true},
	"only seen": {func(status *receipt.Status) { status.Final = false }, false},
	"failed":    {func(status *receipt.Status) { status.Final, status.Confirmed, status.Error = false, true, "error" }, false},
}

func TestAPurchaseLeavesOnlyOnceItsGuardHasRun(t *testing.T) {
	for name, test := range statuses {
		play(t, func(s *stage) {
			s.own.amend = test.amend
			s.run(s.guarded(), payment.PhaseReleased)
			if left := s.count("deliver") > 0; left != test.ran {
				t.Errorf("under a guard that is %s, the purchase left: %v", name, left)
			}
		})
	}
}

func TestTheWalletIsHandedOnOnlyOnceItsPaymentHasRun(t *testing.T) {
	for name, test := range statuses {
		play(t, func(s *stage) {
			s.once("deliver", func() error { s.own.amend = test.amend; return nil })
			if hold := s.run(s.guarded(), payment.PhaseReleased).Hold(); (hold == payment.HoldConfirmed) != test.ran {
				t.Errorf("a payment that is %s has the hold %q", name, hold)
			}

			// Sent again after a fork, it could use up the next payment's guard.
			s.own.forgetful = true
			s.recount()
			s.resume(payment.PhaseReleased)
			if sent := s.count("deliver") > 0; sent == test.ran {
				t.Errorf("a payment that was %s is sent again: %v", name, sent)
			}
		})
	}
}

func TestANodeOfAnotherClusterNeitherGetsNorEndsAGuard(t *testing.T) {
	for name, change := range map[string]func(*stage){
		"another": func(s *stage) { s.own.network = pin.Mainnet },
		"unknown": func(s *stage) { s.fail("node cluster", errDown) },
	} {
		for _, slots := range []uint64{0, 999} {
			for _, lostAt := range []string{"send", "deliver"} {
				play(t, func(s *stage) {
					s.fail(lostAt, errDown)
					s.run(s.guarded(), payment.PhaseReleased)
					s.unhook()
					s.recount()
					s.pass(slots)
					change(s)
					s.resume(payment.PhaseReleased)
					if hold := s.saved("a", payment.PhaseReleased).Hold(); hold != payment.HoldInFlight {
						t.Errorf("%s cluster, %d slots on: the hold is %q", name, slots, hold)
					}
					s.counted("send", 0)
					s.counted("deliver", 0)
				})
			}
		}
	}
}

func TestALeftoverGuardGetsOneCheckedRevoke(t *testing.T) {
	for name, test := range map[string]struct {
		change            func(*stage)
		signatures, sends int
		want              payment.Hold
	}{
		"it stands":           {func(*stage) {}, 1, 1, payment.HoldNone},
		"it is gone":          {func(s *stage) { s.guardStands = false }, 0, 0, payment.HoldNone},
		"the read is too old": {func(s *stage) { s.readLag = 1000 }, 0, 0, payment.HoldLeftover},
		"a purchase is given": {func(s *stage) { s.swapped = true }, 0, 0, payment.HoldLeftover},
		"the signer fails":    {func(s *stage) { s.fail("sign", errDown) }, 1, 0, payment.HoldLeftover},
		"a wrong signature":   {func(s *stage) { s.fail("verify", errDown) }, 1, 0, payment.HoldLeftover},
		"the Revoke is lost":  {func(s *stage) { s.on("send", func() error { s.pass(999); return errDown }) }, 1, 1, payment.HoldLeftover},
		"the Revoke is slow":  {func(s *stage) { s.fail("send", errDown) }, 1, 3, payment.HoldRevoking},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(s *stage) {
				s.strand(s.guarded())
				s.pass(999)
				s.recount()
				test.change(s)
				if hold := s.run(s.guarded(), payment.PhaseExpired).Hold(); hold != test.want {
					t.Errorf("the hold is %q, want %q", hold, test.want)
				}
				s.counted("sign", test.signatures)
				s.counted("send", test.sends)
			})
		})
	}
}

func TestAStrayGuardIsRevokedOnlyAfterALookBack(t *testing.T) {
	for name, test := range map[string]struct {
		cannotList, dryRun bool
		want               payment.Phase
		signatures         int
	}{
		"with one":   {false, false, payment.PhaseLanded, 2},
		"without":    {true, false, payment.PhaseClosed, 0},
		"in dry run": {false, true, payment.PhaseClosed, 0},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(s *stage) {
				s.witness = &toyNode{stage: s, host: "witness", network: pin.Devnet}
				s.guardStands, s.cannotList = true, test.cannotList
				s.once("propose", func() error { return &payment.Stop{Kind: payment.Refused, OnlyAGuard: true} })
				req := s.request("a")
				req.DryRun = test.dryRun
				s.run(req, test.want)
				s.counted("sign", test.signatures)
			})
		})
	}
}
