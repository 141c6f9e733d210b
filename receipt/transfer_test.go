package receipt_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

func TestAnX402PaymentIsKnownByItsMessage(t *testing.T) {
	s := newScene(t)
	s.Pin.Rail, s.Pin.Terms = pin.RailX402, program.Terms{FeePayer: stranger}.String()
	s.before.Authority, s.after.Authority = solana.PublicKey{}, solana.PublicKey{}
	s.Signed, _ = program.BuildTransfer(s.Pin, solana.Hash{}, "nonce", 0)
	s.tx.Bytes = slices.Clone(s.Signed)
	copy(s.tx.Bytes[1:], signature[:])

	r := s.receipt(t)
	if !r.Reconciled || len(r.Notes) > 0 || r.Signature != signature || r.FeeLamports+r.RentLamports != 0 || r.Payee != s.Pin.Authority {
		t.Errorf("%+v", r)
	}
	if page := string(r.Markdown()); strings.Contains(page, "total_purchases") || !strings.Contains(page, "by x402") {
		t.Error(page)
	}
	s.tx.Bytes[len(s.tx.Bytes)-1]++ // the same amount to the same payee, under another nonce
	if _, err := receipt.New(s.Purchase, s.before, s.after, s.tx); err == nil {
		t.Error("an earlier payment gave this one a receipt")
	}
}
