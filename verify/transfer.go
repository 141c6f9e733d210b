package verify

import (
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// notPinned is the remedy for a transfer whose bytes differ from its pin.
const notPinned = "; do not sign these bytes"

// A transferChecker judges a payment on the rails that have no store program:
// one TransferChecked, with at most a memo and a compute budget beside it.
type transferChecker struct {
	*checker
	fixed  program.Terms
	source solana.PublicKey
}

// examineTransfer is examine for x402 and Solana Pay. The amount is in the bytes
// here, so there is no menu to compare and no price to lock.
func (c *checker) examineTransfer(m *solana.Message) Report {
	t := transferChecker{checker: c, source: program.ATA(c.pin.Buyer, c.pin.Mint)}
	t.checkTerms()
	t.checkParties()
	t.checkCost()
	t.checkWhoSigns(m)
	budget := t.checkCalls(m)
	c.checkKeys(m)

	var fee uint64 // the buyer's
	if c.pin.Rail == pin.RailX402 {
		c.pass(pin.FieldFee, pin.Text("none for the buyer"), pin.Text("paid by "+t.fixed.FeePayer.String()))
	} else {
		fee = budget.fee(m)
		t.checkOwnFee(fee)
	}
	if c.facts != nil {
		t.checkState(fee)
		c.checkBlockhash(m.RecentBlockhash)
		c.checkSimulation()
	}

	report := c.report()
	report.Unchecked = slices.DeleteFunc(report.Unchecked, func(f pin.Field) bool {
		return f == pin.FieldStore || f == pin.FieldProduct || f == pin.FieldTable // a transfer has none
	})
	return report
}

// checkTerms refuses a pin that says more than a transfer can carry out.
func (t *transferChecker) checkTerms() {
	p := t.pin
	var err error
	t.fixed, err = program.TermsOf(p)
	sponsored := !t.fixed.FeePayer.IsZero()
	if fits := p.Rail == pin.RailX402 && sponsored || p.Rail == pin.RailTransfer && !sponsored; err != nil || !fits {
		t.refuse(pin.FieldProgram, pin.Text("the terms of an x402 or a Solana Pay transfer"), pin.Name(string(p.Rail)+" "+p.Terms), pin.InMenu,
			"the pin cannot be read in full; pin the request again")
	}
	if !p.Items.IsZero() {
		t.refuse(pin.FieldQuantity, pin.Text("one amount"), pin.Text("several items"), pin.InMenu, "a transfer pays one amount; pin the request again")
	}
	t.sameNumber(pin.FieldQuantity, p.Quantity, 1, "a transfer pays one amount; pin the request again")
}

// checkParties refuses pins that no bytes could make safe.
func (t *transferChecker) checkParties() {
	p := t.pin
	t.sameAddress(pin.FieldDestination, p.Destination, program.ATA(p.Authority, p.Mint), pin.InMenu,
		"the pin's destination is not its payee's token account; pin the request again")
	if p.Buyer == p.Authority {
		t.refuse(pin.FieldDestination, pin.Text("a payee other than the buyer"), pin.Address(p.Authority), pin.InMenu,
			"nothing would move, and no seller counts that as a payment; pay with another key")
	}
	// These sign or are written to, and a key has one set of flags in a message.
	active := []solana.PublicKey{p.Buyer, t.source, p.Destination}
	if payer := t.fixed.FeePayer; slices.Contains(active, payer) || payer == p.Mint {
		t.refuse(pin.FieldSigners, pin.Text("a fee payer with no part in the transfer"), pin.Address(payer), pin.InMenu,
			"as its own fee payer the buyer would pay the fee, and anyone could send the bytes; the seller must name its facilitator")
	}
	for _, reference := range t.fixed.References {
		if slices.Contains(active, reference) {
			t.refuse(pin.FieldAccounts, pin.Text("a reference with no part in the transfer"), pin.Address(reference), pin.InMenu,
				"an account that signs or changes cannot be a read-only reference; ask the merchant for another link")
		}
	}
}

func (t *transferChecker) checkCost() {
	p := t.pin
	switch {
	case p.PriceRaw == 0:
		t.refuse(pin.FieldPrice, pin.Text("at least 1"), pin.Number(0), pin.InMenu, "there is nothing to pay; ask the seller for an amount")
	case p.PriceRaw > p.BudgetRaw:
		limit := "--budget"
		if p.Network == pin.Mainnet {
			limit += " and budget_raw under [mainnet] in config.toml"
		}
		t.refuse(pin.FieldPrice, pin.AtMost(p.BudgetRaw), pin.Number(p.PriceRaw), pin.InMenu, "the seller asks for more than the budget; to pay it, raise "+limit)
	default:
		t.pass(pin.FieldPrice, pin.AtMost(p.BudgetRaw), pin.Number(p.PriceRaw))
	}
}

func (t *transferChecker) sameDecimals(found uint8, where pin.Where) {
	if found != t.pin.Decimals {
		t.refuse(pin.FieldMint, pin.Text(fmt.Sprintf("%d decimals", t.pin.Decimals)), pin.Text(fmt.Sprintf("%d decimals", found)), where,
			"the amount was read at another scale; pin the request again")
	}
}

func (t *transferChecker) checkOwnFee(fee uint64) {
	limit := min(t.terms.MaxFeeLamports, t.terms.MaxLamports)
	if fee > limit {
		t.refuse(pin.FieldFee, pin.AtMost(limit), pin.Number(fee), pin.InPrepared, "this fee, in lamports, is due even if the transfer fails; lower --priority-fee, or raise max_fee_lamports")
	}
	t.pass(pin.FieldFee, pin.AtMost(limit), pin.Number(fee))
}

// checkState compares the pin with the accounts as they stand.
func (t *transferChecker) checkState(fee uint64) {
	p, f := t.pin, t.facts
	if f.Menu.PayMint != p.Mint {
		t.refuse(pin.FieldMint, pin.Address(p.Mint), pin.Text("no mint of the classic Token program"), pin.InMenu,
			"Token-2022 and SOL cannot be paid; check --mint and the network")
	}
	t.sameDecimals(f.Menu.PayDecimals, pin.InMenu)

	t.checkTokenAccount("buyer", t.source, f.Source, p.Buyer)
	t.checkTokenAccount("payee", p.Destination, f.Destination, p.Authority)
	if !f.Destination.Exists {
		t.refuse(pin.FieldTokenAccount, pin.Address(p.Destination), pin.Text("no account"), pin.InMenu, fmt.Sprintf(
			"the payee %s has no token account for this mint, or is not a wallet; the seller must open one, as it would not count a payment that did", p.Authority))
	}
	t.pass(pin.FieldTokenAccount, pin.Address(t.source), pin.Address(t.source))
	t.checkFunds(p.PriceRaw, fee)
}
