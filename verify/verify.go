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

// Terms is what the buyer accepts besides the pin. The zero value suits bytes
// from Gecko.
type Terms struct {
	// Locked demands the guards of the price lock, as built from the same
	// facts, and allows no Compute Budget instruction but those of PriorityFee.
	Locked bool
	// MaxLamports caps fee and rent together. Zero means 3,000,000.
	MaxLamports uint64
	// MaxFeeLamports caps the fee alone. Zero means 100,000.
	MaxFeeLamports uint64
	// PriorityFee is the price, in micro-lamports for each compute unit, that
	// Locked bytes were built with. The fee that results is capped like any other.
	PriorityFee uint64
}

// Check compares unsigned bytes with the pin and the chain, on whichever rail the
// pin names. The Checked is the zero value, which yields nothing to sign, unless
// every field agrees.
func Check(p pin.Pin, unsigned []byte, facts Facts, terms Terms) (Checked, Report) {
	report := examine(p, unsigned, &facts, terms)
	if len(report.Mismatches) > 0 {
		return Checked{}, report
	}
	return vouch(p, unsigned), report
}

// Inspect reports on someone else's pin and bytes, under the zero Terms.
//
// Without facts it takes the pin's word for the price and the store's
// authority, counts no rent, and lists the fields that only a node can answer
// in Unchecked.
func Inspect(p pin.Pin, unsigned []byte, facts *Facts) Report {
	return examine(p, unsigned, facts, Terms{})
}

// Explain returns the reasons, in a Report's order, for which a preparer of
// single units might decline the pin. It needs no bytes.
func Explain(p pin.Pin, facts Facts) []pin.Refusal {
	c := newChecker(p, &facts, Terms{})
	c.checkPin()
	c.checkMenu()
	c.bought[0] = 1
	c.checkQuantity()
	c.checkTokenAccounts()
	c.checkFunds(c.checkBudget(), program.SignatureFee)
	return c.report().Mismatches
}

func examine(p pin.Pin, unsigned []byte, facts *Facts, terms Terms) Report {
	c := newChecker(p, facts, terms)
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
	fee := budget.fee(message)
	c.checkFee(fee)
	if facts != nil {
		c.checkTokenAccounts()
		c.checkFunds(cost, fee)
		c.checkBlockhash(message.RecentBlockhash)
		c.checkSimulation()
	}
	return c.report()
}

// A checker holds the evidence for one comparison and collects its verdicts.
type checker struct {
	sheet
	pin    pin.Pin
	facts  *Facts // nil when no node was asked
	terms  Terms
	lines  []pin.Item // the pin's; never empty
	bought []uint64   // for each line, the units that the bytes buy
	// otherMint is set once the menu shows a product in another mint than the pin's.
	otherMint bool
	// want is a purchase built from the pin. Its addresses are derived here,
	// once, and never copied from the pin or the bytes.
	want *solana.GenericInstruction
}

func newChecker(p pin.Pin, facts *Facts, terms Terms) *checker {
	terms.MaxLamports = cmp.Or(terms.MaxLamports, defaultMaxLamports)
	terms.MaxFeeLamports = cmp.Or(terms.MaxFeeLamports, defaultMaxFeeLamports)
	lines := p.Lines()
	return &checker{pin: p, facts: facts, terms: terms, lines: lines, bought: make([]uint64, len(lines)), want: program.Purchase{
		Store: p.Store, Buyer: p.Buyer, Authority: p.Authority, Mint: p.Mint,
	}.Instruction()}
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
