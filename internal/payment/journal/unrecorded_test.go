package journal

import (
	"errors"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// listed notes a transaction of another home at noon. It returns it as a read would show it, with 5 raw paid.
func listed(t *testing.T, j *Journal, key payment.Key) payment.Unrecorded {
	t.Helper()
	u := payment.Unrecorded{
		Account: payment.PayingAccount{Network: pin.Sandbox, Mint: program.ClassMint},
		Memo:    payment.TagOf(solana.PublicKey{}, key).NewMemo(), Signature: solana.Signature{7}, Time: noon,
	}
	must(t, j.NoteListed(ctx, u.Account, []payment.Unrecorded{u}, payment.Bookmark{}))
	u.Paid = &payment.Debit{Signature: u.Signature, OwnSignature: u.Signature, AmountRaw: 5}
	return u
}

func read(t *testing.T, j *Journal, u payment.Unrecorded) (kept bool) {
	t.Helper()
	kept, err := j.NoteRead(ctx, u, noon)
	must(t, err)
	return kept
}

func TestTheJournalReservesNoIdThatAnotherHomeMayHavePaid(t *testing.T) {
	for _, paid := range []bool{true, false} {
		j := New(t.TempDir())
		begin(t, j, "a")
		u := listed(t, j, payment.Key{ID: "a"})
		if err := apply(j, "a", reserving(payment.Reservation{})); !errors.Is(err, payment.ErrWalletBusy) {
			t.Errorf("before it is read: %v", err)
		}
		if !paid {
			u.Paid = nil
		}
		read(t, j, u)
		err := apply(j, "a", reserving(payment.Reservation{}))
		if _, refused := errors.AsType[*pin.Refusal](err); refused != paid || (err != nil) != paid {
			t.Errorf("paid %v: %v", paid, err)
		}
	}
}

func TestAnotherHomesPaymentCountsOnceAndForADay(t *testing.T) {
	j := New(t.TempDir())
	u := listed(t, j, payment.Key{Agent: "bot", ID: "a"})
	read(t, j, u)
	read(t, j, u) // as a second caller would
	for name, test := range map[string]struct {
		agent, seller string
		after         time.Duration
		left          uint64
	}{
		"the wallet":    {"", "", 0, 5},
		"its agent":     {"bot", "", 0, 5},
		"another agent": {"other", "", 0, 10},
		"any seller":    {"", "cafe", 0, 5},
		"a day later":   {"bot", "", 25 * time.Hour, 10},
	} {
		scope := budget
		scope.Agent, scope.Seller = test.agent, test.seller
		wanted := payment.Reservation{Limits: []payment.DailyLimit{{Scope: scope, TotalRaw: 10}}, ChainTime: noon.Add(test.after)}
		if j.Fits(ctx, test.left, wanted) != nil || j.Fits(ctx, test.left+1, wanted) == nil {
			t.Errorf("%s does not have %d left", name, test.left)
		}
	}
}

func TestASellerCannotUseAnIdUpThroughAMemoThatWeSigned(t *testing.T) {
	j := New(t.TempDir())
	pay(t, j, "ours", 5, noon)
	u := listed(t, j, payment.Key{ID: "a"})
	u.Paid.OwnSignature = released("ours").Signed.Signature
	if read(t, j, u) || usage(t, j, noon).SpentRaw != 5 {
		t.Error("it was taken for another home's payment")
	}
	sign(t, j, "a", 1)
}
