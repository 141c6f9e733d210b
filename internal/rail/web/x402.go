// Package web is the rail that pays an HTTP seller, by the scheme exact of x402
// versions 1 and 2.
//
// The buyer asks and gets a 402 with offers. It builds a transfer whose fee payer
// is the seller's facilitator, signs its own part, and asks again with those
// bytes in a header. So it cannot send the payment, cannot recall it, and does
// not know the signature that it will land under. Nothing that the seller says
// afterwards is believed: the payment is found on chain by its message.
package web

import (
	"context"
	"fmt"
	"net/http"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/rail"
	"github.com/pinbuy/pinbuy/pin"
)

// Free ends an attempt that the seller answered without asking for payment.
const Free payment.Kind = "free"

// maxTrials bounds how many of a seller's offers are tried against the chain.
const maxTrials = 8

// A Fetch is the rail for one request.
type Fetch struct {
	*rail.TransferBuilder
	*Courier
	PayTo solana.PublicKey // zero takes the seller's word
	// Allowed applies the operator's allow list to a payee.
	Allowed func(payee solana.PublicKey) *pin.Refusal

	envelope envelope // of the pinned offer
}

var _ payment.Rail = (*Fetch)(nil)

// Pin asks the seller, and fixes one of its offers. Our own node is read
// meanwhile, but has no say unless payment is asked for.
func (f *Fetch) Pin(ctx context.Context, t *payment.Trace, first *pin.Pin) (pin.Pin, error) {
	var (
		draft   pin.Pin
		noDraft error
	)
	reading, stop := context.WithCancel(ctx)
	drafted := make(chan struct{})
	go func() { defer close(drafted); draft, noDraft = f.Draft(reading) }()
	defer func() { stop(); <-drafted }()

	d, err := f.ask(ctx)
	if err != nil {
		return pin.Pin{}, err
	}
	offers, err := d.offers(pin.Pin{Network: f.Asked.Network, Mint: f.Asked.Mint}, func(o offer) *pin.Refusal { return f.accept(o, first) })
	if err != nil {
		return pin.Pin{}, err
	}
	if <-drafted; noDraft != nil {
		return pin.Pin{}, noDraft
	}
	request := f.Seller.Request
	if f.Asked.Network == pin.Mainnet && request.url.Scheme == "http" && f.PayTo.IsZero() {
		t.Warn("anyone on the way can rewrite an offer that comes by plain http; use https or --pay-to")
	}
	pinOf := func(o offer) pin.Pin {
		return rail.Paying(draft, request.Resource(), o.payTo, o.amountRaw, program.Terms{FeePayer: o.feePayer, Memo: o.memo, Request: request.Hash()})
	}
	chosen, err := f.choose(ctx, offers, pinOf)
	if err != nil {
		return pin.Pin{}, err
	}
	f.envelope = d.envelope(chosen)
	t.Done("%s asks %d for %s, by x402 version %d", request.Origin(), chosen.amountRaw, chosen.payTo, d.Version)
	return pinOf(chosen), nil
}

// choose returns the first offer that passes every check. If none does, it returns
// the first all the same, for the check that follows to refuse and say why.
func (f *Fetch) choose(ctx context.Context, offers []offer, pinOf func(offer) pin.Pin) (offer, error) {
	if len(offers) > 1 {
		for _, o := range offers[:min(len(offers), maxTrials)] {
			if passes, err := f.Passes(ctx, pinOf(o)); passes || err != nil {
				return o, err
			}
		}
	}
	return offers[0], nil
}

// ask makes the request with no payment. Any answer but a 402 ends the attempt.
func (f *Fetch) ask(ctx context.Context) (demand, error) {
	answer, err := f.Seller.send(ctx, nil)
	f.Last = answer
	if err != nil {
		return demand{}, payment.Outage(err)
	}
	switch status := answer.Status; {
	case status == http.StatusPaymentRequired:
		return readDemand(answer, f.Seller.Request.redact)
	case status >= http.StatusInternalServerError || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests:
		return demand{}, payment.Outage(fmt.Errorf("the seller %s answered %s", f.Seller.Request.Origin(), statusText(status)))
	default:
		f.handOver(answer)
		return demand{}, &payment.Stop{Kind: Free, Detail: "the seller answered " + statusText(status)}
	}
}

// accept holds an offer to the payee that the caller or the operator named, and
// to the id's first offer: a retry must not be a seller's chance to ask for more.
func (f *Fetch) accept(o offer, first *pin.Pin) *pin.Refusal {
	const retry = "; take a new id only if you accept the new offer"
	otherPayee := func(asked solana.PublicKey, note string) *pin.Refusal {
		return &pin.Refusal{Field: pin.FieldDestination, Asked: pin.Address(asked), Found: pin.Address(o.payTo), Where: pin.InMenu, Note: note}
	}
	switch {
	case !f.PayTo.IsZero() && o.payTo != f.PayTo:
		return otherPayee(f.PayTo, "the seller names another payee than --pay-to; find out whose that is before you pay it")
	case first != nil && o.payTo != first.Authority:
		return otherPayee(first.Authority, "the seller has changed its payee since this id's first offer"+retry)
	case first != nil && o.amountRaw > first.PriceRaw:
		return &pin.Refusal{
			Field: pin.FieldPrice, Asked: pin.AtMost(first.PriceRaw), Found: pin.Number(o.amountRaw), Where: pin.InMenu,
			Note: "the seller has raised its price since this id's first offer" + retry,
		}
	default:
		return f.Allowed(o.payTo)
	}
}

// Propose adds the rest of the header to the bytes, so that both are committed together.
func (f *Fetch) Propose(ctx context.Context, t *payment.Trace, p pin.Pin, memo payment.Memo) (payment.Proposal, error) {
	proposal, err := f.TransferBuilder.Propose(ctx, t, p, memo)
	if err == nil {
		proposal.Envelope, err = f.Seller.Request.seal(f.envelope)
	}
	return proposal, err
}

func statusText(status int) string {
	if words := http.StatusText(status); words != "" {
		return fmt.Sprint(status, " ", words)
	}
	return fmt.Sprint(status)
}
