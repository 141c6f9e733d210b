// Package web is the rail that pays for a URL.
//
// The buyer asks and gets a 402 with offers. It builds a transfer, signs it, and
// asks again with those bytes in a header. The seller sends them to the chain, so
// the buyer cannot recall the payment, and may not know the signature that it will
// land under. Nothing that the seller says afterwards is believed: the payment is
// found on chain by its message.
//
//	request.go   what is asked, and binding.go, how an id is tied to it
//	web.go       from a 402 to a pin
//	protocol.go  what differs between protocols; x402.go and mpp.go are the two
//	courier.go   from a signed payment to the seller's answer; job.go polls for it
//	             (job_status.go reads what the seller says of a job)
//	answer.go    how the caller reads that while it arrives
//	kept.go      which answers are kept for a repeat; bodies.go says how, and prune.go how long
//	retries.go   which request without an id is a retry
package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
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
	// Redirected says that a seller chose the URL, so nothing is paid for it.
	Redirected bool

	pinned offer
}

var _ payment.Rail = (*Fetch)(nil)

// Pin asks the seller, and fixes one of its offers. Our own node is read
// meanwhile, but has no say unless payment is asked for.
func (f *Fetch) Pin(ctx context.Context, t *payment.Trace, first *pin.Pin) (pin.Pin, error) {
	awaitDraft, stop := f.startDraft(ctx)
	defer stop()

	listed, err := f.ask(ctx)
	if err != nil {
		return pin.Pin{}, err
	}
	if f.Redirected {
		return pin.Pin{}, &pin.Refusal{
			Field: pin.FieldOffer, Where: pin.InMenu,
			Asked: pin.Text("a free answer at a redirect's address"), Found: pin.Text("a demand for payment"),
			Note: "no payment follows a redirect; if you mean to pay there, request that address yourself",
		}
	}
	offers, err := listed.payable(func(o offer) *pin.Refusal { return f.accept(o, first) })
	if err != nil {
		return pin.Pin{}, err
	}
	draft, err := awaitDraft()
	if err != nil {
		return pin.Pin{}, err
	}
	offers, err = listing{offers: offers}.payable(func(o offer) *pin.Refusal { return o.stated.refuse(draft) })
	if err != nil {
		return pin.Pin{}, err
	}
	request := f.Seller.Request
	if f.Asked.Network == pin.Mainnet && request.url.Scheme == "http" && f.PayTo.IsZero() {
		t.Warn("anyone on the way can rewrite an offer that comes by plain http; use https, or name the payee")
	}
	f.pinned, err = f.choose(ctx, draft, offers)
	if err != nil {
		return pin.Pin{}, err
	}
	t.Done("%s asks %d for %s, by %s", request.Origin(), f.pinned.priceRaw, f.pinned.payee, f.pinned.name)
	return f.pinOf(draft, f.pinned), nil
}

// startDraft reads our own node in the background, until stop is called.
func (f *Fetch) startDraft(ctx context.Context) (await func() (pin.Pin, error), stop func()) {
	var (
		draft pin.Pin
		err   error
	)
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		draft, err = f.Draft(ctx)
	}()
	await = func() (pin.Pin, error) {
		<-done
		return draft, err
	}
	stop = func() {
		cancel()
		<-done
	}
	return await, stop
}

// ask makes the request with no payment. Any answer but a 402 goes to the caller,
// and ends the attempt.
func (f *Fetch) ask(ctx context.Context) (listing, error) {
	in, err := f.Seller.send(ctx, f.Seller.Request, nil)
	if err != nil {
		return listing{}, payment.Outage(err)
	}
	defer in.close()
	if in.Status == http.StatusPaymentRequired {
		return f.readOffers(ctx, in)
	}
	down := f.outage(in.Status)
	if err := f.passOnFree(in, down == nil); err != nil {
		return listing{}, payment.Outage(err)
	}
	if down != nil {
		return listing{}, down
	}
	return listing{}, &payment.Stop{Kind: Free, Detail: "the seller answered " + statusText(in.Status)}
}

// outage returns an error for a status which says that asking again later may work.
func (f *Fetch) outage(status int) error {
	if !isTemporary(status) {
		return nil
	}
	return payment.Outage(fmt.Errorf("the seller %s answered %s", f.Seller.Request.Origin(), statusText(status)))
}

func isTemporary(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
}

// readOffers reads a 402 in every protocol. One that offers nothing is kept for
// the caller, since its body may say what the seller wants instead.
func (f *Fetch) readOffers(ctx context.Context, in *incoming) (listing, error) {
	d := f.Seller.demandIn(in, f.Asked)
	listed := readListing(d)
	f.Demand = &Demand{Head: Head{Status: in.Status, At: in.At}}
	if len(listed.offers) > 0 {
		return listed, nil
	}
	if in.peekErr != nil {
		return listing{}, payment.Outage(in.peekErr)
	}
	if plain := f.askForJSON(ctx, in.Header); len(plain.offers) > 0 {
		return plain, nil
	}
	in.dropOffers()
	f.Demand = &Demand{Head: in.Head, Body: in.peek()}
	return listed, listed.problem
}

// askForJSON asks for the offers again if the caller's headers, which may be a
// browser's, got a payment page or a compressed body in their place. The paid
// request still has the caller's own headers.
func (f *Fetch) askForJSON(ctx context.Context, answer http.Header) listing {
	request := f.Seller.Request
	isPage := strings.HasPrefix(answer.Get("Content-Type"), "text/html") &&
		strings.Contains(request.header.Get("Accept"), "text/html")
	isCompressed := answer.Get("Content-Encoding") != "" && request.header.Get("Accept-Encoding") != ""
	if !isPage && !isCompressed {
		return listing{}
	}
	request.header = request.header.Clone()
	request.header.Set("Accept", "application/json")
	request.header.Del("Accept-Encoding")
	in, err := f.Seller.send(ctx, request, nil)
	if err != nil { // the first answer stands
		return listing{}
	}
	defer in.close()
	if in.Status != http.StatusPaymentRequired {
		return listing{}
	}
	return readListing(f.Seller.demandIn(in, f.Asked))
}

// nearness orders the fields on which offers of one fit are turned down, up to the
// offer that only costs too much.
var nearness = []pin.Field{pin.FieldCluster, pin.FieldOffer, pin.FieldMint, pin.FieldDestination, pin.FieldPrice}

// byNearness orders refused offers, so that the one which most concerns the buyer is last.
func byNearness(a, b offer) int {
	return cmp.Or(
		cmp.Compare(a.fit, b.fit),
		cmp.Compare(slices.Index(nearness, a.refusal.Field), slices.Index(nearness, b.refusal.Field)))
}

// byCost orders offers by price, and at one price puts first those whose seller pays the fee.
func byCost(a, b offer) int {
	feesDue := func(o offer) int {
		if o.invoice.FeePayer.IsZero() {
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(a.priceRaw, b.priceRaw), cmp.Compare(feesDue(a), feesDue(b)))
}

// payable returns the offers that their protocol and accept let through, cheapest
// first. If there is none, it returns the refusal of the offer that came nearest.
func (l listing) payable(accept func(offer) *pin.Refusal) ([]offer, error) {
	var offers, refused []offer
	for _, o := range l.offers {
		if o.refusal == nil {
			o.refusal = accept(o)
		}
		if o.refusal == nil {
			offers = append(offers, o)
		} else {
			refused = append(refused, o)
		}
	}
	if len(offers) == 0 {
		nearest := slices.MaxFunc(refused, byNearness).refusal
		if len(l.offers) > 1 {
			nearest.Note += fmt.Sprintf(" (the nearest of %d offers)", len(l.offers))
		}
		return nil, nearest
	}
	slices.SortStableFunc(offers, byCost)
	return offers, nil
}

// accept holds each leg of an offer to the payees that the caller or the operator named,
// and to the id's first offer: a retry must not be a seller's chance to ask for more.
func (f *Fetch) accept(o offer, first *pin.Pin) *pin.Refusal {
	const retry = "; take a new id only if you accept the new offer"
	otherPayee := func(asked, found solana.PublicKey, note string) *pin.Refusal {
		return &pin.Refusal{
			Field: pin.FieldDestination, Asked: pin.Address(asked), Found: pin.Address(found), Where: pin.InMenu, Note: note,
		}
	}
	for _, payee := range (pin.Pin{Authority: o.payee, Splits: o.splits}).Payees() {
		switch {
		case !f.PayTo.IsZero() && payee != f.PayTo:
			return otherPayee(f.PayTo, payee,
				"the seller names another payee than the one asked for; find out whose that is before you pay it")
		case first != nil && !slices.Contains(first.Payees(), payee):
			return otherPayee(first.Authority, payee, "the seller has changed its payee since this id's first offer"+retry)
		}
		if refusal := f.Allowed(payee); refusal != nil {
			return refusal
		}
	}
	if first != nil && o.priceRaw > first.PriceRaw {
		return &pin.Refusal{
			Field: pin.FieldPrice, Asked: pin.AtMost(first.PriceRaw), Found: pin.Number(o.priceRaw), Where: pin.InMenu,
			Note: "the seller has raised its price since this id's first offer" + retry,
		}
	}
	return nil
}

// choose returns the first offer that passes every check. If none does, it returns
// the first all the same, for the check that follows to refuse and say why.
func (f *Fetch) choose(ctx context.Context, draft pin.Pin, offers []offer) (offer, error) {
	if len(offers) == 1 {
		return offers[0], nil
	}
	for _, o := range offers[:min(len(offers), maxTrials)] {
		passes, err := f.Passes(ctx, f.pinOf(draft, o))
		if passes || err != nil {
			return o, err
		}
	}
	return offers[0], nil
}

func (f *Fetch) pinOf(draft pin.Pin, o offer) pin.Pin {
	request := f.Seller.Request
	o.invoice.Request = request.digest
	draft.Rail, draft.Splits = o.protocol.rail(), o.splits
	return rail.Paying(draft, request.Resource(), o.payee, o.priceRaw, o.invoice)
}

// Propose adds the rest of the header to the bytes, so that both are committed together.
func (f *Fetch) Propose(ctx context.Context, t *payment.Trace, p pin.Pin, memo payment.Memo) (payment.Proposal, error) {
	proposal, err := f.TransferBuilder.Propose(ctx, t, p, memo)
	if err != nil {
		return proposal, f.pinned.explain(p, err)
	}
	proposal.Envelope, err = f.Seller.Request.seal(f.pinned.envelope)
	return proposal, err
}

// explain adds to a refusal what only the offer can say.
func (o offer) explain(p pin.Pin, err error) error {
	stop, refused := errors.AsType[*payment.Stop](err)
	if !refused || !o.opensAccount {
		return err
	}
	for i, mismatch := range stop.Mismatches {
		if mismatch.Field == pin.FieldTokenAccount && mismatch.Asked.String() == p.Destination.String() {
			stop.Mismatches[i].Note = "the payee's token account cannot be paid as it stands; the offer asks the payment to " +
				"open it, and this buyer does not open one, so the seller must"
		}
	}
	return err
}

func statusText(status int) string {
	if words := http.StatusText(status); words != "" {
		return fmt.Sprint(status, " ", words)
	}
	return fmt.Sprint(status)
}
