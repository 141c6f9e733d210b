package verify

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// notPinned ends the note on a transfer whose bytes differ from its pin.
const notPinned = "; do not sign these bytes"

// A transferChecker judges a payment on the rails that have no store program: one
// TransferChecked for each leg, with at most their memos and a compute budget.
type transferChecker struct {
	*checker
	fixed  program.Invoice
	source solana.PublicKey
	legs   []leg // never empty
}

// A leg is one of the transfers that together pay the price.
type leg struct {
	pin.Split
	destination solana.PublicKey // the payee's token account
	afterMemo   bool             // in the bytes, a memo comes just before it
}

// examineTransfer is examine for a URL or a link. The amount is in the bytes
// here, so there is no menu to compare and no price to lock.
func (c *checker) examineTransfer(m *solana.Message) Report {
	t := transferChecker{checker: c, source: c.pin.Source()}
	t.checkInvoice()
	for _, split := range program.LegsOf(c.pin, t.fixed) {
		t.legs = append(t.legs, leg{Split: split, destination: c.pin.TokenAccount(split.Payee)})
	}
	t.checkParties()
	t.checkCost()
	t.checkWhoSigns(m)
	budget := t.checkCalls(m)
	c.checkKeys(m)
	// Where every leg agrees, the report shows the payee's account rather than the last split's.
	c.pass(pin.FieldDestination, pin.Address(c.pin.Destination), pin.Address(c.pin.Destination))

	var fee uint64 // the buyer's
	if t.sponsored() {
		c.pass(pin.FieldFee, pin.Text("none for the buyer"), pin.Text("paid by "+t.fixed.FeePayer.String()))
	} else {
		fee = budget.fee(m)
		t.checkOwnFee(fee)
	}
	if c.facts != nil {
		t.checkMint()
		t.checkAccounts()
		c.checkAllowance(c.pin.PriceRaw)
		c.checkFunds(c.pin.PriceRaw, fee)
		c.checkBlockhash(m.RecentBlockhash)
		c.checkSimulation()
	}

	report := c.report()
	report.Unchecked = slices.DeleteFunc(report.Unchecked, func(f pin.Field) bool {
		return f == pin.FieldStore || f == pin.FieldProduct || f == pin.FieldTable // a transfer has none
	})
	return report
}

// sponsored reports whether the seller pays the fee.
func (t *transferChecker) sponsored() bool {
	return t.pin.Rail == pin.RailX402 || !t.fixed.FeePayer.IsZero()
}

// checkInvoice refuses a pin that says more than its rail can carry out.
func (t *transferChecker) checkInvoice() {
	p := t.pin
	var err error
	t.fixed, err = program.InvoiceOf(p)
	hasFeePayer, hasSplits := !t.fixed.FeePayer.IsZero(), p.Splits != pin.Splits{}
	var fits bool
	switch p.Rail {
	case pin.RailX402:
		fits = hasFeePayer && !hasSplits
	case pin.RailMPP:
		fits = len(t.fixed.References) == 0
	case pin.RailTransfer:
		fits = !hasFeePayer && !hasSplits
	default:
	}
	if err != nil || !fits {
		t.refuse(pin.FieldProgram, pin.Text("the terms of a transfer by x402, MPP or Solana Pay"),
			pin.Name(string(p.Rail)+" "+p.Invoice), pin.InMenu, "the pin cannot be read in full; pin the request again")
	}
	if !program.IsTokenProgram(p.MintProgram()) {
		t.refuse(pin.FieldProgram, pin.Text("Token or Token-2022"), pin.Address(p.TokenProgram), pin.InMenu,
			"another program would get the buyer's signature, and with it the wallet; pin the request again")
	}
	const onePrice = "a transfer pays one amount; pin the request again"
	if !p.Items.IsZero() {
		t.refuse(pin.FieldQuantity, pin.Text("one amount"), pin.Text("several items"), pin.InMenu, onePrice)
	}
	t.sameNumber(pin.FieldQuantity, p.Quantity, 1, onePrice)
}

// checkParties refuses pins that no bytes could make safe.
func (t *transferChecker) checkParties() {
	p := t.pin
	t.sameAddress(pin.FieldDestination, p.Destination, t.legs[0].destination, pin.InMenu,
		"the pin's destination is not its payee's token account; pin the request again")
	// These sign or are written to, and a key has one set of flags in a message.
	active := []solana.PublicKey{p.Buyer, t.source}
	for _, leg := range t.legs {
		active = append(active, leg.destination)
		if leg.Payee == p.Buyer {
			t.refuse(pin.FieldDestination, pin.Text("a payee other than the buyer"), pin.Address(leg.Payee), pin.InMenu,
				"nothing would move, and no seller counts that as a payment; pay with another key")
		}
	}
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

// checkCost also settles that the legs add up to the price: they do unless the first is 0.
func (t *transferChecker) checkCost() {
	p := t.pin
	switch {
	case p.PriceRaw == 0:
		t.refuse(pin.FieldPrice, pin.Text("at least 1"), pin.Number(0), pin.InMenu,
			"there is nothing to pay; ask the seller for an amount")
	case t.legs[0].AmountRaw == 0:
		t.refuse(pin.FieldPrice, pin.Text("splits that leave the payee at least 1"), pin.Number(0), pin.InMenu,
			"the splits reach or pass the price; pin the request again")
	case p.PriceRaw > p.BudgetRaw:
		t.refuse(pin.FieldPrice, pin.AtMost(p.BudgetRaw), pin.Number(p.PriceRaw), pin.InMenu,
			"the seller asks for more than the budget")
	default:
		t.pass(pin.FieldPrice, pin.AtMost(p.BudgetRaw), pin.Number(p.PriceRaw))
	}
}

func (t *transferChecker) sameDecimals(found uint8, where pin.Where) {
	if found != t.pin.Decimals {
		t.refuse(pin.FieldMint, decimals(t.pin.Decimals), decimals(found), where,
			"the amount was read at another scale; pin the request again")
	}
}

func (t *transferChecker) checkOwnFee(fee uint64) {
	limit := min(t.terms.MaxFeeLamports, t.terms.MaxLamports)
	if fee > limit {
		t.refuse(pin.FieldFee, pin.AtMost(limit), pin.Number(fee), pin.InPrepared,
			"this fee, in lamports, is due even if the transfer fails")
	}
	t.pass(pin.FieldFee, pin.AtMost(limit), pin.Number(fee))
}
