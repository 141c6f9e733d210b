package audit

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// auditBackup moves the audit to a copy of the home, which later purchases do not reach.
func (s *scene) auditBackup() {
	s.Settings.Home = s.TempDir()
	must(0, os.CopyFS(s.Settings.Home, os.DirFS(s.config.Home)))
}

func TestARestoredHomeFailsOnWhatItLacks(t *testing.T) {
	for _, builder := range []buyer.Builder{buyer.BuildGecko, buyer.BuildLocal} {
		s := newScene(t, pin.Sandbox)
		s.config.PrepareWith = builder
		s.buy("one espresso")
		s.auditBackup()
		s.expect(t, "", "")

		later, _ := s.buy("one espresso")
		s.expect(t, problemUnrecorded, "1000000 raw from this wallet in "+later.Signature.String())
	}
}

func TestABackupFromBeforeTheFirstPaymentFailsToo(t *testing.T) {
	s := newScene(t, pin.Sandbox)
	s.buy("one unicorn")
	s.auditBackup()
	s.expect(t, "", "")

	time.Sleep(time.Second) // a block's time is in whole seconds
	later, _ := s.buy("one espresso")
	s.expect(t, problemUnrecorded, later.Signature.String())
}

func TestANewHomeIsNotAskedAboutEarlierPayments(t *testing.T) {
	s := newScene(t, pin.Sandbox)
	s.buy("one espresso")
	s.config.Home = t.TempDir()
	s.Settings.Home = s.config.Home
	s.buy("one espresso")
	s.expect(t, "", "")
}

func TestSpendingElsewhereIsListedAndIsNoFinding(t *testing.T) {
	s := newScene(t, pin.Sandbox)
	s.buy("one espresso")
	key := s.box.BuyerKey()
	from, to := program.ATA(key.PublicKey(), program.ClassMint), program.ATA(program.ClassAuthority, program.ClassMint)
	must(s.box.Submit([]solana.PrivateKey{key}, program.TransferChecked(from, program.ClassMint, to, key.PublicKey(), 7, program.ClassDecimals)))
	must(0, s.box.Advance(40))
	if debits := s.expect(t, "", "").OtherDebits; len(debits) != 1 || debits[0].AmountRaw != 7 || debits[0].Tagged {
		t.Errorf("the other debits are %+v", debits)
	}
}

type prunedNode struct {
	Node
	keptSlots uint64
}

func (n prunedNode) Horizon(ctx context.Context) (receipt.Horizon, error) {
	horizon, err := n.Node.Horizon(ctx)
	horizon.FirstSlot = horizon.Slot - n.keptSlots
	return horizon, err
}

func (n prunedNode) Signatures(ctx context.Context, address solana.PublicKey, page receipt.Page) ([]receipt.Mention, error) {
	entries, err := n.Node.Signatures(ctx, address, page)
	return entries[:1], err
}

func TestAShortHistoryLeavesTheWalletUnchecked(t *testing.T) {
	s := newScene(t, pin.Sandbox)
	s.buy("one espresso")
	for keptSlots, want := range map[uint64]int{0: 1, 1_000_000: 0} { // the second reaches back to before the home
		s.Dial = func(context.Context) (Node, error) { return prunedNode{NodeOf(s.client), keptSlots}, nil }
		if gaps := s.expect(t, "", "").Unchecked; len(gaps) != want || want > 0 && gaps[0].ID != "the wallet" {
			t.Errorf("with %d slots kept, the gaps are %+v", keptSlots, gaps)
		}
	}
}
