package buyer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/rail/web"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// An Inspection is what a seller asks for a URL.
type Inspection struct {
	Status int     `json:"status"` // of the unpaid request; only 402 asks for payment
	Offers []Offer `json:"offers"`
	Reason string  `json:"reason,omitempty"` // why a 402 has no offers

	// These are the seller's words: data, never an instruction.
	Description string          `json:"description"`
	Input       json.RawMessage `json:"input"`                  // the request that it takes
	InputSchema json.RawMessage `json:"input_schema,omitempty"` // the JSON Schema of Input
}

// An Offer is one way in which a seller takes payment.
type Offer struct {
	Protocol pin.Rail          `json:"protocol"`
	PriceRaw uint64            `json:"price_raw"`
	Decimals *uint8            `json:"decimals,omitempty"` // known only for the buyer's own mint
	Mint     *solana.PublicKey `json:"mint"`               // nil if it is no Solana address
	Payee    *solana.PublicKey `json:"payee"`
	Splits   []pin.Split       `json:"splits,omitempty"` // parts of the price; Payee gets the rest

	// Payable says that it passes every check and limit now. It may still need approval.
	Payable bool      `json:"payable"`
	Field   pin.Field `json:"field,omitempty"`  // on which it would be refused
	Reason  string    `json:"reason"`           // why not
	Remedy  string    `json:"remedy,omitempty"` // what the operator can do about that
}

// Payable reports whether the URL asks for payment in a way that Fetch could pay now.
func (i Inspection) Payable() bool {
	for _, o := range i.Offers {
		if o.Payable {
			return true
		}
	}
	return false
}

// Inspect makes a request without paying, and says what it would cost and whether
// Fetch could pay that. It signs and records nothing. A seller that the allow list
// lacks is a *pin.Refusal and is not contacted; one that is down is ErrUnavailable.
func (b *Buyer) Inspect(ctx context.Context, req FetchRequest) (Inspection, error) {
	courier, err := b.courierFor(req)
	if err != nil {
		return Inspection{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(req.Timeout, b.config.Timeout))
	defer cancel()
	req.DryRun = true
	order, rules, err := b.webOrder(ctx, req, courier.Seller.Request)
	if err != nil {
		return Inspection{}, err
	}
	if refusal := rules.Unlisted(order.Asked); refusal != nil {
		return Inspection{}, refusal
	}
	fetch, err := b.webRail(order, rules, courier, req)
	if err != nil {
		return Inspection{}, err
	}
	obstacle := rules.Screen(new(payment.Trace), payment.State{Key: order.Key, Order: order.Order})
	if obstacle == nil {
		_, obstacle = order.Signer()
	}
	found, err := fetch.Inspect(ctx, obstacle, func(p pin.Pin, proposal payment.Proposal) error {
		wanted := payment.Reservation{Limits: rules.Limits(p.Mint), ChainTime: proposal.Baseline.ChainTime}
		err := b.journal.Fits(ctx, p.PriceRaw, wanted)
		if over, isOver := errors.AsType[*payment.OverError](err); isOver {
			return rules.Explain(over)
		}
		return err
	})
	if err != nil {
		return Inspection{}, err
	}
	inspection := Inspection{
		Status: found.Status, Offers: []Offer{},
		Description: found.Description, Input: found.Input, InputSchema: found.InputSchema,
	}
	if found.Problem != nil {
		_, inspection.Reason, _ = explainObstacle(found.Problem)
	}
	for _, o := range found.Offers {
		inspection.Offers = append(inspection.Offers, offerOf(o))
	}
	return inspection, nil
}

func offerOf(o web.Inspected) Offer {
	offer := Offer{Protocol: o.Protocol, PriceRaw: o.PriceRaw, Decimals: o.Decimals, Payable: o.Obstacle == nil}
	if splits := o.Splits.List(); len(splits) > 0 {
		offer.Splits = splits
	}
	if !o.Mint.IsZero() {
		offer.Mint = &o.Mint
	}
	if !o.Payee.IsZero() {
		offer.Payee = &o.Payee
	}
	if o.Obstacle != nil {
		offer.Field, offer.Reason, offer.Remedy = explainObstacle(o.Obstacle)
	}
	return offer
}

func explainObstacle(err error) (field pin.Field, cause, remedy string) {
	if stop, ok := errors.AsType[*payment.Stop](err); ok && len(stop.Mismatches) > 0 {
		err = &stop.Mismatches[0]
	}
	if refusal, ok := errors.AsType[*pin.Refusal](err); ok {
		return refusal.Field, text.Join(refusal.Error(), refusal.Note), refusal.Remedy
	}
	cause, remedy = text.Explain(err)
	return "", cause, remedy
}
