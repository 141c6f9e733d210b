package web

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// An Inspection is what a seller asks for a request.
type Inspection struct {
	Status  int
	Offers  []Inspected
	Problem *pin.Refusal // why a 402 has no offers

	// These are the seller's words.
	Description        string
	Input, InputSchema json.RawMessage
}

// An Inspected is one offer. What could not be read of it is zero.
type Inspected struct {
	Protocol    pin.Rail
	PriceRaw    uint64
	Mint, Payee solana.PublicKey
	Splits      pin.Splits
	Decimals    *uint8 // of the buyer's own mint only
	Obstacle    error  // why it cannot be paid; nil if it can
}

// Inspect asks the seller without paying, and takes each offer as far as the check.
// An obstacle stops every offer before that; permit has the last word after it.
func (f *Fetch) Inspect(ctx context.Context, obstacle error, permit func(pin.Pin, payment.Proposal) error) (Inspection, error) {
	const maxDescription = 2000 // characters
	awaitDraft, stop := f.startDraft(ctx)
	defer stop()
	request := f.Seller.Request
	in, err := f.Seller.send(ctx, request, nil)
	if err != nil {
		return Inspection{}, payment.Outage(err)
	}
	defer in.close()
	found := Inspection{Status: in.Status}
	if in.Status != http.StatusPaymentRequired {
		return found, f.outage(in.Status)
	}
	listed, err := f.readOffers(ctx, in)
	if problem, refused := errors.AsType[*pin.Refusal](err); refused {
		found.Problem = problem
		return found, nil
	}
	if err != nil {
		return found, err
	}
	found.Description = text.Cut(request.HideKeys(listed.description), maxDescription)
	found.Input, found.InputSchema = request.hideInJSON(listed.input), request.hideInJSON(listed.inputSchema)

	draft, noDraft := awaitDraft()
	if obstacle == nil {
		obstacle = noDraft
	}
	trials := 0
	try := func(o offer) error {
		if o.refusal != nil {
			return o.refusal
		}
		if refusal := f.accept(o, nil); refusal != nil {
			return refusal
		}
		if obstacle != nil {
			return obstacle
		}
		if refusal := o.stated.refuse(draft); refusal != nil {
			return refusal
		}
		trials++
		if trials > maxTrials {
			return errors.New("it was not tried, since the seller makes too many offers")
		}
		p := f.pinOf(draft, o)
		proposal, err := f.TransferBuilder.Propose(ctx, new(payment.Trace), p, payment.TagOf(p.Buyer, payment.Key{}).NewMemo())
		if err != nil && !errors.Is(err, payment.ErrSameBytes) { // a later blockhash cures that
			return o.explain(p, err)
		}
		return permit(p, proposal)
	}
	for _, o := range listed.offers {
		one := Inspected{Protocol: o.protocol.rail(), PriceRaw: o.priceRaw, Mint: o.mint, Payee: o.payee, Splits: o.splits}
		one.Obstacle = try(o)
		if noDraft == nil && o.mint == draft.Mint {
			one.Decimals = &draft.Decimals
		}
		found.Offers = append(found.Offers, one)
	}
	return found, nil
}

// hideInJSON is HideKeys for a document. It returns nil if that leaves no JSON.
func (r Request) hideInJSON(document json.RawMessage) json.RawMessage {
	hidden := json.RawMessage(r.HideKeys(string(document)))
	if !json.Valid(hidden) {
		return nil
	}
	return hidden
}
