//go:build conformance

package litesvm

import (
	"fmt"
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

func pinOf(units uint64) pin.Pin {
	return pin.Pin{Buyer: buyer, Mint: mint, Decimals: decimals, PriceRaw: price, Quantity: units}
}

// memoOf returns a memo as long as the product's.
func memoOf(n int) string { return fmt.Sprintf("%064x", n) }

// guard lands the product's own guard for so many units, under the nth memo.
func (p *pair) guard(units uint64, n int) {
	p.t.Helper()
	p.expect("", buyer, program.Guard(pinOf(units), memoOf(n))...)
}

// wantAllowance reads the ledger, which send has just compared with the runtime. Zero is no delegate.
func (p *pair) wantAllowance(raw uint64) {
	p.t.Helper()
	account, err := p.ledger.Account(source)
	check(p.t, err)
	tokens, _ := program.DecodeTokenAccount(account.Data)
	if tokens.DelegatedAmount != raw || (tokens.Delegate != nil) != (raw > 0) {
		p.t.Fatalf("%v may spend %d, want %d", tokens.Delegate, tokens.DelegatedAmount, raw)
	}
}

var tooMuch = custom(0, 1)

func TestTheGuard(t *testing.T) {
	revoke := program.RevokeAllowance(pinOf(1))
	runAll(t, map[string]func(*pair){
		"the price, which clears it": func(p *pair) {
			p.guard(1, 1)
			p.expect("", buyer, charge(price))
			p.wantAllowance(0)
		},
		"one unit more, and the whole balance": func(p *pair) {
			p.guard(1, 1)
			p.expect(tooMuch, buyer, charge(price+1))
			p.expect(tooMuch, buyer, charge(startTokens))
			p.wantAllowance(price)
		},
		"after a deposit": func(p *pair) {
			p.guard(1, 1)
			p.expect("", issuer, program.MintTo(mint, source, issuer, 5*price))
			p.expect(tooMuch, buyer, charge(6*price))
		},
		"half, whose remainder stops a larger payment until it is revoked": func(p *pair) {
			p.guard(1, 1)
			p.expect("", buyer, charge(price/2))
			p.expect(tooMuch, buyer, charge(price))
			p.expect("", buyer, revoke)
			p.wantAllowance(0)
			p.expect("", buyer, charge(price+1))
		},
		"a price of nothing": func(p *pair) {
			p.guard(0, 1)
			p.expect(tooMuch, buyer, charge(1))
			p.expect("", buyer, charge(0))
			p.wantAllowance(0)
		},
		"a failed purchase cannot be replayed after the Revoke": func(p *pair) {
			p.guard(1, 1)
			p.expect(tooMuch, buyer, charge(startTokens))
			p.expect("", buyer, revoke)
			p.expect("AlreadyProcessed", buyer, charge(startTokens))
		},
		"a stranger cannot remove it": func(p *pair) {
			p.guard(1, 1)
			p.expect(custom(0, 4), stranger, program.Revoke(source, stranger))
			p.expect(custom(0, 4), stranger, program.ApproveChecked(source, mint, stranger, stranger, startTokens, decimals))
			p.wantAllowance(price)
		},
	})
}

// Each of these ends in a loss, and is the reason for one of the engine's rules.
func TestWhatDefeatsAGuard(t *testing.T) {
	runAll(t, map[string]func(*pair){
		"another payment that lands in between": func(p *pair) {
			p.guard(1, 1)
			p.expect("", buyer, charge(price))
			p.expect("", buyer, charge(startTokens-price))
		},
		"a larger guard that lands after it": func(p *pair) {
			p.guard(1, 1)
			p.guard(5, 2)
			p.expect("", buyer, charge(5*price))
		},
		"a Revoke while the purchase can land": func(p *pair) {
			p.guard(1, 1)
			p.expect("", buyer, program.RevokeAllowance(pinOf(1)))
			p.expect("", buyer, charge(startTokens))
		},
		"the same memo twice": func(p *pair) {
			p.guard(1, 1)
			p.expect("", buyer, charge(price))
			p.expect("AlreadyProcessed", buyer, program.Guard(pinOf(1), memoOf(1))...)
			p.wantAllowance(0)
			p.guard(1, 2)
			p.wantAllowance(price)
		},
		"another delegate, which it erases": func(p *pair) {
			p.expect("", buyer, program.ApproveChecked(source, mint, stranger, buyer, price, decimals))
			p.guard(1, 1)
			p.expect(custom(0, 4), stranger, program.TransferChecked(source, mint, till, stranger, 1, decimals))
		},
	})
}

func TestAnAllowanceBeforeEachUnit(t *testing.T) {
	order, each := pinOf(3), program.Allowance(pinOf(3), price)
	closing := func(priorityFee uint64) []solana.Instruction {
		held := program.LockBalances{TokenRaw: startTokens, Lamports: startLamports, PriorityFee: priorityFee}
		return program.NewLock(order, held, memoOf(1)).Instructions(order)
	}
	units := func(raw uint64) []solana.Instruction {
		return slices.Repeat([]solana.Instruction{each, charge(raw)}, 3)
	}
	deposit := program.MintTo(mint, source, issuer, 6*price)
	runAll(t, map[string]func(*pair){
		"the price":      func(p *pair) { p.expect("", buyer, slices.Concat(units(price), closing(0))...) },
		"a priority fee": func(p *pair) { p.expect("", buyer, slices.Concat(units(price), closing(1000))...) },
		"each unit at the total, after a deposit": func(p *pair) {
			p.expect("", issuer, deposit)
			p.expect(custom(1, 1), buyer, slices.Concat(units(3*price), closing(0))...)
		},
		"the same under one allowance for the total, which loses it all": func(p *pair) {
			p.expect("", issuer, deposit)
			whole := []solana.Instruction{program.Allowance(order, 3*price), charge(3 * price), charge(3 * price), charge(3 * price)}
			p.expect("", buyer, slices.Concat(whole, closing(0))...)
		},
		"the compute limit's share for the floors and the memo": func(p *pair) {
			none := pinOf(0)
			held := program.LockBalances{TokenRaw: startTokens, Lamports: startLamports, PriorityFee: 1000}
			p.expect("", buyer, program.NewLock(none, held, memoOf(1)).Instructions(none)...)
		},
	})
}
