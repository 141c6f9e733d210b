package verify

import (
	"fmt"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// GuardFeeLamports is what a guard or a Revoke costs: one signature, and no priority fee.
const GuardFeeLamports = program.SignatureFee

// leastMemoDigits is 16 random bytes in hex, which tell any two guards apart.
const leastMemoDigits = 32

// CheckGuard compares unsigned bytes with the guard of a purchase that passed
// Check under Terms.Guarded. A guard lets the buyer spend exactly the pin's total,
// carries a memo, and does nothing else. It has the purchase's blockhash, so that
// neither can land once the other cannot. The error is a *pin.Refusal.
func CheckGuard(purchase Checked, unsigned []byte) (Checked, error) {
	if !purchase.guarded {
		return Checked{}, &pin.Refusal{
			Field: pin.FieldInstructions, Asked: pin.Text("a purchase that was checked with its guard's fee"),
			Found: pin.Text("none"), Where: pin.InPrepared, Note: "check the purchase first, under Terms.Guarded",
		}
	}
	if err := InspectGuard(purchase.pin, purchase.Transaction(solana.Signature{}), unsigned); err != nil {
		return Checked{}, err
	}
	return newChecked(purchase.pin, unsigned, ForGuard), nil
}

// InspectGuard is CheckGuard's comparison for any two transactions, signed or not.
// It says nothing about the purchase but that the guard has its blockhash.
func InspectGuard(p pin.Pin, purchase, guard []byte) error {
	c := newChecker(p, nil, Terms{})
	guarded, readable := c.checkWire(purchase)
	if !readable {
		return c.firstRefusal()
	}
	m, readable := c.checkWire(guard)
	if !readable {
		return c.firstRefusal()
	}
	memo := memoIn(m)
	c.checkOwnMessage(m, program.Guard(p, memo), pin.Text("an allowance of the pinned total, and a memo"))
	c.sameBlockhash(guarded.RecentBlockhash, m.RecentBlockhash)
	if len(memo) < leastMemoDigits || strings.Trim(memo, "0123456789abcdef") != "" {
		c.refuse(pin.FieldInstructions, pin.Text("a random memo in hex"), pin.Name(memo), pin.InPrepared,
			"an earlier guard could have the same bytes, and then this one would guard nothing")
	}
	return c.firstRefusal()
}

// CheckRevoke compares unsigned bytes with the transaction that removes what is
// left of a pin's guard: one Revoke, on the facts' latest blockhash. It never
// passes one that would erase another delegate's allowance. The error is a *pin.Refusal.
func CheckRevoke(p pin.Pin, unsigned []byte, facts Facts) (Checked, error) {
	c := newChecker(p, &facts, Terms{})
	m, readable := c.checkWire(unsigned)
	if !readable {
		return Checked{}, c.firstRefusal()
	}
	c.checkOwnMessage(m, []solana.Instruction{program.RevokeAllowance(p)}, pin.Text("only a Revoke"))
	c.sameBlockhash(facts.LatestBlockhash, m.RecentBlockhash)
	source := c.derived(program.AtSource)
	c.checkTokenAccount("buyer", source, facts.Source, p.Buyer)
	if _, stands := facts.Source.OwnAllowance(); !stands {
		c.refuse(pin.FieldTokenAccount, pin.Text("the buyer as its own delegate"), pin.Text("no such allowance"),
			pin.InMenu, "the token account "+source.String()+" has no guard to revoke")
	}
	if needed := sum(program.SignatureFee, facts.WalletRent); facts.Lamports < needed {
		c.refuse(pin.FieldFunds, pin.Number(needed), pin.Number(facts.Lamports), pin.InMenu, fmt.Sprintf(
			"revoking an earlier purchase's guard costs %d lamports, and a wallet must keep %d; send SOL to %s",
			program.SignatureFee, facts.WalletRent, p.Buyer))
	}
	if err := c.firstRefusal(); err != nil {
		return Checked{}, err
	}
	return newChecked(p, unsigned, ForRevoke), nil
}

// checkOwnMessage demands a message of exactly these instructions, which only the
// buyer signs, and which can change only the buyer's own two accounts.
func (c *checker) checkOwnMessage(m *solana.Message, want []solana.Instruction, allowed pin.Value) {
	c.checkSigners(m)
	c.checkOwnCalls(m, m.Instructions, want, allowed)
	c.checkKeys(m)
	for _, key := range m.AccountKeys {
		own := key == c.pin.Buyer || key == c.derived(program.AtSource)
		if m.IsWritableStatic(key) != own {
			c.refuseFlag(key, own)
		}
	}
}

func (c *checker) sameBlockhash(asked, found solana.Hash) {
	if asked != found {
		c.refuse(pin.FieldBlockhash, pin.Text(asked.String()), pin.Text(found.String()), pin.InPrepared,
			"with another blockhash, nothing would show when these bytes can no longer land")
	}
}

func (c *checker) firstRefusal() error {
	if mismatches := c.report().Mismatches; len(mismatches) > 0 {
		return &mismatches[0]
	}
	return nil
}

// checkGuardable refuses several units under a guard: the first could be re-priced to
// the whole allowance, which would clear it for the rest. It comes last, since bytes
// that are wrong in another way are better refused for that.
func (c *checker) checkGuardable() {
	if c.terms.Guarded && c.pin.Units() > 1 && c.firstRefusal() == nil {
		c.refuse(pin.FieldQuantity, pin.AtMost(1), pin.Number(c.pin.Units()), pin.InPrepared,
			"a guard can hold the price of only one unit; ask for one")
	}
}

// checkDelegate refuses to erase the allowance of a third party.
func (c *checker) checkDelegate() {
	_, own := c.facts.Source.OwnAllowance()
	if c.facts.Source.Delegated && !own && (c.terms.Locked || c.terms.Guarded) {
		found := pin.Text("a delegate on " + c.derived(program.AtSource).String())
		c.refuse(pin.FieldTokenAccount, pin.Text("no delegate"), found, pin.InMenu,
			"what bounds the price would erase that delegate's allowance; revoke it first, or buy with another wallet")
	}
}

// checkAllowance names a smaller guard as the reason why a payment cannot run.
// The price lock replaces any allowance, so none stands in its way.
func (c *checker) checkAllowance(cost uint64) {
	allowanceRaw, stands := c.facts.Source.OwnAllowance()
	if stands && !c.terms.Locked && allowanceRaw < cost && cost <= c.facts.Source.AmountRaw {
		found := pin.Text(fmt.Sprintf("an allowance of %d from another purchase's guard", allowanceRaw))
		c.refuse(pin.FieldTokenAccount, pin.Text("no allowance"), found, pin.InMenu,
			"the token account can pay no more than that until the purchase has landed or its guard is revoked")
	}
}
