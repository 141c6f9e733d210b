package verify

import (
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/pin"
)

// This file compares a transfer's pin with the mint and the token accounts as they stand.

// RefuseMint says why a URL or a link cannot be paid in a mint, or returns nil.
// An issuer can change a mint at any time, so the facts must be of this payment.
func (f Facts) RefuseMint(mint solana.PublicKey) *pin.Refusal {
	refusal := &pin.Refusal{Field: pin.FieldMint, Asked: pin.Address(mint), Where: pin.InMenu}
	switch {
	case f.Menu.PayMint != mint:
		refusal.Found = pin.Text("no mint of Token or Token-2022")
		refusal.Note = "this network has no such token, and SOL cannot be paid; check the mint and the network"
	case f.MintObjection != "":
		refusal.Found = pin.Text("a Token-2022 mint with " + f.MintObjection)
		refusal.Note = "a payment in it would not be a plain transfer of the pinned amount; pay in another token"
	default:
		return nil
	}
	return refusal
}

func (t *transferChecker) checkMint() {
	p, f := t.pin, t.facts
	if r := f.RefuseMint(p.Mint); r != nil {
		t.refuse(r.Field, r.Asked, r.Found, r.Where, r.Note)
	}
	if found := (pin.Pin{TokenProgram: f.TokenProgram}).MintProgram(); found != p.MintProgram() {
		t.refuse(pin.FieldMint, pin.Text("a mint of "+p.MintProgram().String()), pin.Text("one of "+found.String()), pin.InMenu,
			"the mint belongs to another program than the pinned one; pin the request again")
	}
	t.sameDecimals(f.Menu.PayDecimals, pin.InMenu)
}

func (t *transferChecker) checkAccounts() {
	f := t.facts
	t.checkTokenAccount("buyer", t.source, f.Source, t.pin.Buyer)
	if f.Source.Objection != "" {
		t.refuseAccount("buyer", t.source, "one with "+f.Source.Objection, "cannot pay; the buyer needs another wallet")
	}
	accounts := make([]TokenAccount, len(t.legs)) // one that the facts lack counts as missing
	copy(accounts, append([]TokenAccount{f.Destination}, f.Splits...))
	for i, leg := range t.legs {
		t.checkPayeeAccount(leg, accounts[i])
	}
	t.pass(pin.FieldTokenAccount, pin.Address(t.source), pin.Address(t.source))
}

func (t *transferChecker) checkPayeeAccount(leg leg, account TokenAccount) {
	const tell = "; ask the seller to change that"
	t.checkTokenAccount("payee", leg.destination, account, leg.Payee)
	switch {
	case !account.Exists:
		t.refuse(pin.FieldTokenAccount, pin.Address(leg.destination), pin.Text("no account"), pin.InMenu, fmt.Sprintf(
			"the payee %s has no token account for this mint, or is not a wallet; "+
				"the seller must open one, as it would not count a payment that did", leg.Payee))
	case account.Objection != "":
		t.refuseAccount("payee", leg.destination, "one with "+account.Objection, "cannot be paid"+tell)
	case account.ConfidentialOnly:
		t.refuseAccount("payee", leg.destination, "one for confidential transfers only", "takes no public transfer"+tell)
	case account.NeedsMemo && !leg.afterMemo:
		t.refuseAccount("payee", leg.destination, "one that demands a memo",
			"takes a transfer only just after a memo, and the seller's terms put none there"+tell)
	}
}

func (t *transferChecker) refuseAccount(whose string, address solana.PublicKey, found, trouble string) {
	t.refuse(pin.FieldTokenAccount, pin.Text("a usable account"), pin.Text(found), pin.InMenu,
		fmt.Sprintf("the %s's token account %s %s", whose, address, trouble))
}
