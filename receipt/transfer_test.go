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
	s.Pin.Rail, s.Pin.Invoice = pin.RailX402, program.Invoice{FeePayer: stranger}.String()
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

func TestEachSplitIsReconciled(t *testing.T) {
	s := newScene(t)
	total, _ := s.Pin.TotalRaw()
	s.Pin.Rail, s.Pin.PriceRaw, s.Pin.Quantity = pin.RailMPP, total, 1
	s.Pin.Splits = pin.Splits{{Payee: s.Pin.Authority, AmountRaw: 25, Memo: "fee"}, {Payee: stranger, AmountRaw: 7}}
	till := s.tx.Tokens[s.Pin.Destination]
	till.After -= 7
	s.tx.Tokens[s.Pin.Destination], s.after.StoreRaw = till, s.after.StoreRaw-7

	if r := s.receipt(t); r.Reconciled || len(r.Findings) != 1 || !strings.Contains(r.Findings[0], "+0, not the pinned +7") {
		t.Errorf("a split that did not arrive: %q", r.Findings)
	}
	s.tx.Tokens[s.Pin.TokenAccount(stranger)] = receipt.Change{Before: 1, After: 8}
	r := s.receipt(t)
	if !r.Reconciled || r.PaidRaw() != total || r.Splits != s.Pin.Splits || r.FeeLamports == 0 || strings.Count(string(r.Markdown()), "- leg: ") != 3 {
		t.Errorf("%+v\n%s", r, r.Markdown())
	}
}
