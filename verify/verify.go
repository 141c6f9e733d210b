// Package verify decides whether a transaction is exactly the purchase that a
// pin describes. Its evidence is the pin, the bytes and the buyer's own node;
// nothing that the preparer says about its bytes is an input. It touches no
// network, disk or clock.
package verify

import (
	"cmp"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

const (
	defaultMaxLamports    = 3_000_000
	defaultMaxFeeLamports = 100_000
)

// Terms is what the buyer accepts besides the pin. The zero value suits Gecko's
// bytes taken alone, with no guard.
type Terms struct {
	// Guarded says that a guard will land before the purchase. Its fee counts
	// against the caps and the funds, the bytes may buy only one unit, and
	// CheckGuard takes the result.
	Guarded bool
	// Locked demands the price lock, as built from the same facts, and allows no
	// Compute Budget instruction but those of PriorityFee.
	Locked bool
	// Memo is the one that Locked bytes carry, if any.
	Memo string
	// MaxLamports caps fees and rent together. Zero means 3,000,000.
	MaxLamports uint64
	// MaxFeeLamports caps the fees alone. Zero means 100,000.
	MaxFeeLamports uint64
	// PriorityFee is the price, in micro-lamports for each compute unit, that
	// Locked bytes were built with. The fee that results is capped like any other.
	PriorityFee uint64
}

// Check compares unsigned bytes with the pin and the chain, on whichever rail the
// pin names. The Checked is the zero value, which yields nothing to sign, unless
// every field agrees.
func Check(p pin.Pin, unsigned []byte, facts Facts, terms Terms) (Checked, Report) {
	report := newChecker(p, &facts, terms).examine(unsigned)
	if len(report.Mismatches) > 0 {
		return Checked{}, report
	}
	checked := newChecked(p, unsigned, ForPayment)
	checked.guarded = terms.Guarded
	return checked, report
}

// Inspect reports on someone else's pin and bytes, under the zero Terms.
//
// Without facts it takes the pin's word for the price and the store's
// authority, counts no rent, and lists the fields that only a node can answer
// in Unchecked.
func Inspect(p pin.Pin, unsigned []byte, facts *Facts) Report {
	return newChecker(p, facts, Terms{}).examine(unsigned)
}

// Explain returns the reasons, in a Report's order, for which a preparer of
// single units might decline the pin. It needs no bytes. The SOL that it asks for
// is all that the purchase needs under these terms, a guard's fee included.
func Explain(p pin.Pin, facts Facts, terms Terms) []pin.Refusal {
	c := newChecker(p, &facts, terms)
	c.checkPin()
	c.checkMenu()
	c.bought[0] = 1
	c.checkQuantity()
	cost := c.checkBudget()
	c.checkTokenAccounts(cost)
	c.checkFunds(cost, program.SignatureFee+c.guardFee())
	return c.report().Mismatches
}

func (c *checker) examine(unsigned []byte) Report {
	p, facts := c.pin, c.facts
	message, ok := c.checkWire(unsigned)
	if !ok {
		return c.report()
	}
	if p.Rail != pin.RailStore {
		return c.examineTransfer(message)
	}
	// A field keeps its first disagreement, so causes come before symptoms: a
	// product priced in another mint explains bytes that name that mint.
	c.checkPin()
	if facts != nil {
		c.checkMenu()
	}
	c.checkSigners(message)
	budget := c.checkInstructions(message)
	c.checkKeys(message)
	c.checkQuantity()
	cost := c.checkBudget()
	fee := sum(budget.fee(message), c.guardFee())
	c.checkFee(fee)
	if facts != nil {
		c.checkTokenAccounts(cost)
		c.checkFunds(cost, fee)
		c.checkBlockhash(message.RecentBlockhash)
		c.checkSimulation()
	}
	c.checkGuardable()
	return c.report()
}

// A checker holds the evidence for one comparison and collects its verdicts.
type checker struct {
	verdictSet
	pin    pin.Pin
	facts  *Facts // nil when no node was asked
	terms  Terms
	lines  []pin.Item // the pin's; never empty
	bought []uint64   // for each line, the units that the bytes buy
	// otherMint is set once the menu shows a product in another mint than the pin's.
	otherMint bool
	// earlierBalance is set when the bytes are an earlier purchase under the price lock.
	earlierBalance *uint64
	// want is a purchase built from the pin. Its addresses are derived here,
	// once, and never copied from the pin or the bytes.
	want *solana.GenericInstruction
}

func newChecker(p pin.Pin, facts *Facts, terms Terms) *checker {
	terms.MaxLamports = cmp.Or(terms.MaxLamports, defaultMaxLamports)
	terms.MaxFeeLamports = cmp.Or(terms.MaxFeeLamports, defaultMaxFeeLamports)
	lines := p.Lines()
	want := program.Purchase{Store: p.Store, Buyer: p.Buyer, Authority: p.Authority, Mint: p.Mint}
	return &checker{
		pin: p, facts: facts, terms: terms, lines: lines, bought: make([]uint64, len(lines)), want: want.Instruction(),
	}
}

// derived returns the address that belongs at a position of a purchase.
func (c *checker) derived(position int) solana.PublicKey {
	return c.want.AccountValues[position].PublicKey
}

// unlessMint returns the remedy for a field that another mint upsets too. In
// that case the remedy would mislead, and the mint's own is the only one.
func (c *checker) unlessMint(remedy string) string {
	if c.otherMint {
		return "this only follows from the mint"
	}
	return remedy
}
