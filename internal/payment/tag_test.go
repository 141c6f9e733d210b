package payment_test

import (
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/program"
)

// Tags on chain outlive every version, so this value must never change.
func TestTheTagsFormatIsFixed(t *testing.T) {
	wallet := solana.SystemProgramID
	if got := payment.TagOf(wallet, payment.Key{Agent: "bot", ID: "order-1"}); got != "3a42a35ab94d7c5befc80e146df807e5" {
		t.Errorf("the tag is %s", got)
	}
}

func TestTheCheckTakesAMemoOfThisLength(t *testing.T) {
	if memo := payment.TagOf(solana.PublicKey{}, key).NewMemo(); len(memo) != program.TaggedMemoDigits {
		t.Errorf("a memo has %d digits", len(memo))
	}
}

func TestOnlyAWalletsOwnFirstMemoIsRead(t *testing.T) {
	wallet := solana.PublicKey{1}
	tag := payment.TagOf(wallet, payment.Key{ID: "a"})
	memo, other := string(tag.NewMemo()), string(payment.TagOf(solana.PublicKey{2}, payment.Key{ID: "a"}).NewMemo())
	for listed, want := range map[string]bool{
		"[64] " + memo:                  true,
		"[64] " + memo + "; [2] hi":     true,
		"[2] hi; [64] " + memo:          false,
		"[64] " + other:                 false,
		"[32] " + memo[:32]:             false,
		"[64] " + strings.ToUpper(memo): false,
		memo:                            false,
		"[64] " + memo + "0":            false,
		"[64] z" + memo[1:]:             false,
		"":                              false,
	} {
		if got, ours := payment.MemoIn(listed, wallet); ours != want || ours && got.Tag() != tag {
			t.Errorf("%q: got %q, %v", listed, got, ours)
		}
	}
}
