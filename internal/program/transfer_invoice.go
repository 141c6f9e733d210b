package program

// This file says what a pin fixes on the rails that pay by a plain token
// transfer: x402, MPP and Solana Pay.

import (
	"errors"
	"net/url"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// Invoice is what a transfer's pin fixes besides the payee and the amount.
type Invoice struct {
	FeePayer   solana.PublicKey   // the seller's; zero when the buyer pays the fee
	Memo       string             // the seller's; public on chain
	References []solana.PublicKey // by which a Solana Pay merchant finds the payment
	Request    string             // the hash of the HTTP request that is paid for
}

// String returns the invoice as pin.Pin.Invoice holds them. Digests depend on this
// encoding, so it never changes.
func (t Invoice) String() string {
	values := url.Values{}
	if !t.FeePayer.IsZero() {
		values.Set("fee_payer", t.FeePayer.String())
	}
	if t.Memo != "" {
		values.Set("memo", t.Memo)
	}
	for _, reference := range t.References {
		values.Add("reference", reference.String())
	}
	if t.Request != "" {
		values.Set("request", t.Request)
	}
	return values.Encode()
}

// InvoiceOf reads a pin's invoice. It accepts only what String writes, so that nothing
// in a pin goes unread.
func InvoiceOf(p pin.Pin) (Invoice, error) {
	// Whatever fails to parse fails the comparison below.
	values, _ := url.ParseQuery(p.Invoice)
	t := Invoice{Memo: values.Get("memo"), Request: values.Get("request")}
	t.FeePayer, _ = text.Address(values.Get("fee_payer"))
	for _, written := range values["reference"] {
		reference, _ := text.Address(written)
		t.References = append(t.References, reference)
	}
	if t.String() != p.Invoice {
		return Invoice{}, errors.New("the pin's terms are not those of a transfer")
	}
	return t, nil
}
