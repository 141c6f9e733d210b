package verify_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

var memo = strings.Repeat("5a", 32)

func allowing(delegate solana.PublicKey, amountRaw uint64) func(*scene) {
	return func(s *scene) {
		s.facts.Source.Delegated, s.facts.Source.Delegate, s.facts.Source.DelegatedRaw = true, delegate, amountRaw
	}
}

func TestAPurchaseUnderAGuard(t *testing.T) {
	guarded := func(edit func(*scene)) func(*scene) { return func(s *scene) { s.terms.Guarded = true; edit(s) } }
	holding := func(lamports uint64) func(*scene) { return guarded(func(s *scene) { s.facts.Lamports = lamports }) }
	run(t, []row{
		{"both fees fit the cap", guarded(func(s *scene) { s.terms.MaxFeeLamports = 10_000 }), "", ""},
		{"only one does", guarded(func(s *scene) { s.terms.MaxFeeLamports = 9_999 }), "fee", "found 10000 | a purchase costs 5000 lamports, and its guard 5000"},
		{"both fees and the rent", guarded(func(s *scene) {
			s.facts.Destination, s.terms.MaxLamports = verify.TokenAccount{}, accountRent+9_999
		}), "fee", "the fee is 10000"},
		{"SOL for both fees", holding(walletRent + 10_000), "", ""},
		{"SOL for one", holding(walletRent + 9_999), "funds", "fee 10000"},
		{"SOL that the guard would leave below the rent", holding(10_000), "funds", ""},
		{"a third party's delegate", guarded(allowing(stranger, 5e6)), "token_account", "erase"},
		{"an earlier guard that is large enough", guarded(allowing(buyer, 1e6)), "", ""},
		{"an earlier guard that is too small", guarded(allowing(buyer, 1e6-1)), "token_account", "an allowance of 999999"},
	})
}

// wantRefusal demands a refusal on a field, or with "" a message for a purpose.
func wantRefusal(t *testing.T, field pin.Field, purpose verify.Purpose, checked verify.Checked, err error) {
	t.Helper()
	refusal, refused := errors.AsType[*pin.Refusal](err)
	switch {
	case field == "" && (err != nil || checked.Purpose() != purpose):
		t.Errorf("purpose %q: %v", checked.Purpose(), err)
	case field != "" && (!refused || refusal.Field != field || checked != verify.Checked{}):
		t.Errorf("want a refusal on %s and nothing to sign, got %v", field, err)
	}
}

// These edits spoil a guard and a Revoke alike.
var spoiledUpkeep = []row{
	{name: "as built", edit: func(*scene) {}},
	{name: "a transfer beside it", edit: adding(program.SendLamports(buyer, stranger, 1)), want: "instructions"},
	{name: "a priority fee", edit: adding(unitPrice(1)), want: "instructions"},
	{name: "another fee payer", edit: func(s *scene) { s.payer = stranger }, want: "signers"},
	{name: "another blockhash", want: "blockhash", edit: func(s *scene) {
		s.tx = func(tx *solana.Transaction) { tx.Message.RecentBlockhash[0]++ }
	}},
	{name: "a writable program", want: "accounts", edit: func(s *scene) {
		s.tx = func(tx *solana.Transaction) { tx.Message.Header.NumReadonlyUnsignedAccounts-- }
	}},
	{name: "a trailing byte", edit: func(s *scene) { s.wire = func(b []byte) []byte { return append(b, 0) } }, want: "wire"},
}

func TestCheckGuard(t *testing.T) {
	approving := func(delegate solana.PublicKey, amountRaw uint64) func(*scene) {
		return func(s *scene) {
			s.calls[0] = program.ApproveChecked(source, program.ClassMint, delegate, buyer, amountRaw, 6)
		}
	}
	for _, row := range slices.Concat(spoiledUpkeep, []row{
		{name: "one raw more", edit: approving(buyer, 1e6+1), want: "instructions"},
		{name: "one raw less", edit: approving(buyer, 1e6-1), want: "instructions"},
		{name: "a stranger as delegate", edit: approving(stranger, 1e6), want: "instructions"},
		{name: "no memo", edit: func(s *scene) { s.calls = s.calls[:1] }, want: "instructions"},
		{name: "a short memo", edit: func(s *scene) { s.calls = program.Guard(s.pin, "5a") }, want: "instructions"},
		{name: "words as the memo", edit: func(s *scene) { s.calls = program.Guard(s.pin, memo+" hello") }, want: "instructions"},
	}) {
		t.Run(row.name, func(t *testing.T) {
			s := newScene()
			purchase, _ := check(t, s.pin, s.bytes(t), s.facts, verify.Terms{Guarded: true})
			s.calls = program.Guard(s.pin, memo)
			row.edit(s)
			checked, err := verify.CheckGuard(purchase, s.bytes(t))
			wantRefusal(t, pin.Field(row.want), verify.ForGuard, checked, err)
		})
	}
}

func TestOnlyAPurchaseThatCountedItsFeeGetsAGuard(t *testing.T) {
	s := newScene()
	alone, _ := check(t, s.pin, s.bytes(t), s.facts, verify.Terms{})
	s.calls = program.Guard(s.pin, memo)
	for _, purchase := range []verify.Checked{{}, alone} {
		checked, err := verify.CheckGuard(purchase, s.bytes(t))
		wantRefusal(t, pin.FieldInstructions, "", checked, err)
	}
}

func TestCheckRevoke(t *testing.T) {
	for _, row := range slices.Concat(spoiledUpkeep, []row{
		{name: "another token account", want: "instructions", edit: func(s *scene) {
			s.calls[0] = program.Revoke(program.ATA(buyer, program.LookalikeMint), buyer)
		}},
		{name: "a third party's delegate", edit: allowing(stranger, 1), want: "token_account"},
		{name: "no delegate", edit: func(s *scene) { s.facts.Source.Delegated = false }, want: "token_account"},
		{name: "a frozen account", edit: func(s *scene) { s.facts.Source.Frozen = true }, want: "token_account"},
		{name: "just enough SOL", edit: func(s *scene) { s.facts.Lamports = walletRent + 5000 }},
		{name: "too little SOL", edit: func(s *scene) { s.facts.Lamports = walletRent + 4999 }, want: "funds"},
	}) {
		t.Run(row.name, func(t *testing.T) {
			s := newScene()
			s.calls, s.facts.LatestBlockhash = []solana.Instruction{program.RevokeAllowance(s.pin)}, blockhash
			allowing(buyer, 1e6)(s)
			row.edit(s)
			checked, err := verify.CheckRevoke(s.pin, s.bytes(t), s.facts)
			wantRefusal(t, pin.Field(row.want), verify.ForRevoke, checked, err)
		})
	}
}

func TestAnEarlierLockIsReadFromItsBytes(t *testing.T) {
	const balance = 100e6
	oneAllowance := func(amountRaw uint64) func(*scene) {
		return func(s *scene) {
			s.calls = slices.Replace(s.calls, 0, 3, program.Allowance(s.pin, amountRaw), s.calls[1])
		}
	}
	closing := func(lock program.Lock) func(*scene) {
		return func(s *scene) { s.calls = append(s.calls[:4], lock.Instructions(s.pin)...) }
	}
	for _, row := range []row{
		{name: "today's", edit: func(*scene) {}},
		{name: "one allowance for the total", edit: oneAllowance(2e6)},
		{name: "one allowance above it", edit: oneAllowance(2e6 + 1), want: "instructions"},
		{name: "any compute limit, SOL floor and memo", edit: closing(program.Lock{
			TokenFloor: balance - 2e6, LamportFloor: 7, ComputeLimit: 115_000, PriorityFee: 12_345, Memo: memo,
		})},
		{name: "a lower token floor", edit: closing(program.Lock{TokenFloor: balance - 2e6 - 1}), want: "instructions"},
		{name: "SOL sent away", edit: func(s *scene) { s.calls[6] = program.SendLamports(buyer, stranger, 7) }, want: "instructions"},
		{name: "a call more", edit: adding(program.SendLamports(buyer, buyer, 7)), want: "instructions"},
	} {
		t.Run(row.name, func(t *testing.T) {
			s := newScene()
			s.repin(func(p *pin.Pin) { p.Quantity = 2 })
			s.lock()
			row.edit(s)
			expect(t, verify.InspectLocked(s.pin, s.bytes(t), balance).Mismatches, row.want, "")
		})
	}
}
