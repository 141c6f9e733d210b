package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// A protocol is one way to write offers into a 402, a payment into a request, and
// a receipt into an answer. All else in this package is the same for each.
type protocol interface {
	rail() pin.Rail
	// read returns what a 402 offers in this protocol, which may be nothing.
	read(d demand) listing
	// header returns what carries the signed transaction, given an offer's envelope.
	header(envelope json.RawMessage, signed []byte) (http.Header, error)
	// expectsRepeat reports whether the seller has promised to answer that header twice alike.
	expectsRepeat(envelope json.RawMessage) bool
	// report returns what the answer to a payment says about it.
	report(d demand) report
}

// protocols are in order of preference, at one price: x402 leaves room for our memo.
var protocols = []protocol{x402{}, mpp{}}

func protocolOf(rail pin.Rail) (protocol, error) {
	for _, p := range protocols {
		if p.rail() == rail {
			return p, nil
		}
	}
	return nil, fmt.Errorf("this buyer knows no protocol named %s", text.Quote(string(rail)))
}

// maxDemand bounds the JSON of a 402, part of which is echoed and kept.
const maxDemand = 64 << 10

// A demand is a seller's answer as a protocol reads it, with what the buyer can pay in.
type demand struct {
	status int
	header http.Header
	// body returns the first maxDemand+1 bytes. It may wait for the seller, so it is
	// called only if the headers do not say enough.
	body func() []byte

	request Request
	network pin.Network
	mint    solana.PublicKey
}

func (s *Seller) demandIn(in *incoming, asked payment.Asked) demand {
	return demand{
		status: in.Status, header: in.Header, body: in.peek,
		request: s.Request, network: asked.Network, mint: asked.Mint,
	}
}

// hide takes the request's secrets out of a seller's words that a refusal quotes.
func (d demand) hide(said string) string { return d.request.redact(said) }

// A listing is what a 402 offers.
type listing struct {
	offers  []offer
	problem *pin.Refusal // why there are none, if the seller speaks the protocol at all

	// The seller's own account of the resource, and of the request that it takes.
	description        string
	input, inputSchema json.RawMessage
}

// An offer is one way in which a seller takes payment.
type offer struct {
	protocol protocol
	name     string // of the protocol and its version, for people
	// refusal says why the buyer cannot pay it. The other fields then hold
	// whatever could be read.
	refusal *pin.Refusal
	fit     fit

	priceRaw     uint64
	mint, payee  solana.PublicKey
	invoice      program.Invoice
	splits       pin.Splits // parts of the price
	stated       statedMint
	opensAccount bool // it asks the payment to open the payee's token account

	// envelope is the payment's header without its transaction. It is committed with
	// the signed bytes, so that the header is the same whenever it is presented.
	envelope json.RawMessage
}

// A fit says whether an offer was meant for a buyer like this one, payable or not.
type fit int

const (
	fitsOtherBuyers   fit = iota - 1 // it is for another chain, or another kind of payment
	fitsOtherSettings                // it is on another network, or in another token
	fitsThisBuyer
)

// A report is what a seller says of a payment. It is not signed, so it only says
// where to look and what to tell the reader.
type report struct {
	settled      bool
	signature    solana.Signature
	reason       string // why it was not taken
	offerExpired bool   // it was not looked at, since its offer had run out
}

// readListing joins every protocol's offers. If there are none, it has a problem.
func readListing(d demand) (all listing) {
	for _, p := range protocols {
		one := p.read(d)
		for _, o := range one.offers {
			all.offers = append(all.offers, o.unlessItPublishesKeys(d.request))
		}
		all.problem = cmp.Or(all.problem, one.problem)
		all.description = cmp.Or(all.description, one.description)
		if all.input == nil {
			all.input, all.inputSchema = one.input, one.inputSchema
		}
	}
	all.problem = cmp.Or(all.problem, broken("a 402 with no x402 JSON in the body, and no MPP challenge"))
	return all
}

// unlessItPublishesKeys refuses an offer with one of the request's keys in a memo, as
// when a seller puts the whole URL there. A memo is recorded, and is on chain for good.
func (o offer) unlessItPublishesKeys(r Request) offer {
	memos := []string{o.invoice.Memo}
	for _, split := range o.splits {
		memos = append(memos, split.Memo)
	}
	if !slices.ContainsFunc(memos, r.hasKeyIn) {
		return o
	}
	o.invoice.Memo, o.splits = "", pin.Splits{}
	o.refusal = cmp.Or(o.refusal, &pin.Refusal{
		Field: pin.FieldOffer, Asked: pin.Text("a memo that is fit to publish"), Where: pin.InMenu,
		Found: pin.Text("one that repeats a key or a password of the request"),
		Note:  "the payment would put it on chain for anyone to read; send the request without it, or tell the seller",
	})
	return o
}

func broken(found string) *pin.Refusal {
	return &pin.Refusal{
		Field: pin.FieldOffer, Asked: pin.Text("a well-formed offer"), Found: pin.Text(found), Where: pin.InMenu,
		Note: "the seller's answer cannot be paid as it stands; check the URL, or tell the seller",
	}
}

func unsupported(found string) *pin.Refusal {
	return &pin.Refusal{
		Field: pin.FieldOffer, Asked: pin.Text("x402's scheme exact, or MPP's charge on Solana"),
		Found: pin.Text(found), Where: pin.InMenu,
		Note: "the buyer pays only an exact amount by a plain transfer; ask the seller to offer that",
	}
}

func otherNetwork(asked pin.Network, found pin.Value) *pin.Refusal {
	return &pin.Refusal{
		Field: pin.FieldCluster, Asked: pin.Text(string(asked)), Found: found, Where: pin.InMenu,
		Note:   "the seller takes payment on another network",
		Remedy: "choose it with --devnet or --mainnet if it is one of those",
	}
}

func otherMint(asked solana.PublicKey, found pin.Value) *pin.Refusal {
	return &pin.Refusal{
		Field: pin.FieldMint, Asked: pin.Address(asked), Found: found, Where: pin.InMenu,
		Note:   "the seller asks for another token, whatever its label",
		Remedy: "pass that address as --mint only if you mean to spend it",
	}
}
