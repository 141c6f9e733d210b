package web

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// x402 is the protocol's scheme exact, in versions 1 and 2. The transfer's fee
// payer is the seller's facilitator, which adds its own signature and sends it.
type x402 struct{}

const (
	x402OffersHeader = "Payment-Required"
	x402MaxMemo      = 256 // bytes

	// By this extension a seller gives a repeated payment its first answer again.
	identifierExtension = "payment-identifier"
	signInExtension     = "sign-in-with-x"
	bazaarExtension     = "bazaar"
)

func (x402) rail() pin.Rail { return pin.RailX402 }

// An x402Document is what a seller sends with status 402.
type x402Document struct {
	Version    int               `json:"x402Version"`
	Error      json.RawMessage   `json:"error"`
	Resource   json.RawMessage   `json:"resource"`
	Accepts    []json.RawMessage `json:"accepts"` // read one by one: another chain's may have any shape
	Extensions json.RawMessage   `json:"extensions"`
}

func (doc x402Document) extensions() (byName map[string]json.RawMessage) {
	_ = json.Unmarshal(doc.Extensions, &byName) // they are optional
	return byName
}

func (x402) read(d demand) listing {
	doc, problem := findDocument(d)
	if len(doc.Accepts) == 0 || problem != nil {
		return listing{problem: problem}
	}
	listed := doc.describe()
	for _, whole := range doc.Accepts {
		listed.offers = append(listed.offers, doc.readOffer(d, whole))
	}
	return listed
}

// findDocument takes either version from either place, since sellers mix them up.
// Only a well-formed version 2 header outranks the body.
func findDocument(d demand) (x402Document, *pin.Refusal) {
	const inHeader = "the PAYMENT-REQUIRED header"
	var (
		headerDoc     x402Document
		headerProblem *pin.Refusal
	)
	if value := d.header.Get(x402OffersHeader); value != "" {
		headerProblem = broken("a PAYMENT-REQUIRED header that is not base64")
		if written, err := decodeBase64(value); err == nil {
			headerDoc, headerProblem = parseDocument(written, inHeader)
			if headerDoc.Version == 0 && headerProblem == nil {
				headerProblem = broken("a 402 with no x402 JSON in " + inHeader)
			}
		}
		if headerDoc.Version == 2 && slices.ContainsFunc(headerDoc.Accepts, isVersion2Offer) {
			return headerDoc, nil
		}
	}
	bodyDoc, bodyProblem := parseDocument(d.body(), "the body")
	bodyHasOffers := bodyDoc.Version != 0 && bodyProblem == nil
	onlyBodySpeaks := headerDoc.Version == 0 && (headerProblem == nil || bodyDoc.Version != 0)
	if bodyHasOffers || onlyBodySpeaks {
		return bodyDoc, bodyProblem
	}
	return headerDoc, headerProblem
}

// isVersion2Offer reports whether an entry has the fields that version 2 demands on every chain.
func isVersion2Offer(entry json.RawMessage) bool {
	var o struct{ Scheme, Network, Amount, Asset, PayTo string }
	_ = json.Unmarshal(entry, &o) // a field of another type is left empty
	return !slices.Contains([]string{o.Scheme, o.Network, o.Amount, o.Asset, o.PayTo}, "")
}

// parseDocument returns neither a document nor a problem for what is not x402 at all.
func parseDocument(written []byte, where string) (doc x402Document, problem *pin.Refusal) {
	if len(written) > maxDemand {
		return doc, broken(fmt.Sprintf("more than %d bytes in %s", maxDemand, where))
	}
	written, _ = text.Decode(written) // what cannot be decoded is no JSON either
	readable := json.Unmarshal(written, &doc) == nil
	switch {
	case !readable || doc.Version == 0:
		return x402Document{}, nil
	case doc.Version != 1 && doc.Version != 2:
		return doc, unsupported(fmt.Sprintf("x402 version %d in %s", doc.Version, where))
	case len(doc.Accepts) > 0:
		return doc, nil
	case doc.extensions()[signInExtension] != nil:
		return doc, &pin.Refusal{
			Field: pin.FieldOffer, Asked: pin.Text("an offer to pay"), Where: pin.InMenu,
			Found: pin.Text("a request for a wallet's sign-in (" + signInExtension + ")"),
			Note:  "the seller wants a sign-in and no money, and this buyer's key signs only payments; use a client that can sign in",
		}
	default:
		return doc, broken("an empty list of offers")
	}
}

// decodeBase64 takes either alphabet, with or without padding.
func decodeBase64(value string) ([]byte, error) {
	standard := strings.NewReplacer("-", "+", "_", "/").Replace(strings.TrimRight(value, "="))
	return base64.RawStdEncoding.DecodeString(standard)
}

// describe reads what the seller says of its resource: in version 2 beside the
// offers, and in version 1 inside each. A field of another type is left empty.
func (doc x402Document) describe() listing {
	var resource struct{ Description string }
	var first struct {
		Description  string
		OutputSchema struct{ Input json.RawMessage }
	}
	var bazaar struct {
		Info   struct{ Input json.RawMessage }
		Schema struct {
			Properties struct{ Input json.RawMessage }
		}
	}
	_ = json.Unmarshal(doc.Resource, &resource)
	_ = json.Unmarshal(doc.Accepts[0], &first)
	_ = json.Unmarshal(doc.extensions()[bazaarExtension], &bazaar)
	listed := listing{
		description: cmp.Or(resource.Description, first.Description),
		input:       bazaar.Info.Input, inputSchema: bazaar.Schema.Properties.Input,
	}
	if listed.input == nil {
		listed.input = first.OutputSchema.Input
	}
	return listed
}

// An x402Offer is an entry of accepts, as the seller wrote it.
type x402Offer struct {
	Scheme, Network, Asset, PayTo string
	Amount, MaxAmountRequired     string // in versions 2 and 1
	Extra                         struct {
		FeePayer, Memo, PaymentFlow string
		Splits, TransactionVersions []json.RawMessage
		ATACreationRequired         bool
	}
}

func (doc x402Document) readOffer(d demand, whole json.RawMessage) offer {
	var written x402Offer
	// A field of another type is left empty, and the rest is read all the same.
	malformed := json.Unmarshal(whole, &written)
	amount := cmp.Or(written.Amount, written.MaxAmountRequired)
	if doc.Version == 1 {
		amount = cmp.Or(written.MaxAmountRequired, written.Amount)
	}
	o := offer{protocol: x402{}, name: fmt.Sprint("x402 version ", doc.Version), opensAccount: written.Extra.ATACreationRequired}
	priceRaw, badAmount := strconv.ParseUint(amount, 10, 64)
	if badAmount == nil {
		o.priceRaw = priceRaw
	}
	// An address that cannot be read stays zero, and is refused below.
	o.mint, _ = text.Address(written.Asset)
	o.payee, _ = text.Address(written.PayTo)
	o.invoice.FeePayer, _ = text.Address(written.Extra.FeePayer)
	o.invoice.Memo = written.Extra.Memo

	otherKind := written.otherKind(d)
	switch {
	case !strings.HasPrefix(written.Network, "solana"):
		o.fit = fitsOtherBuyers
	case otherKind == nil && o.mint == d.mint:
		o.fit = fitsThisBuyer
	}
	switch {
	case otherKind != nil:
		o.refusal = otherKind
	case malformed != nil:
		o.refusal = broken("an amount, an address or a memo that is not a JSON string, or other terms of the wrong type")
	case badAmount != nil:
		o.refusal = broken("the amount " + text.Quote(d.hide(amount)) + ", which is not digits within 64 bits")
	case o.payee.IsZero():
		o.refusal = broken("the payTo " + text.Quote(d.hide(written.PayTo)) + ", which is not a wallet's address")
	case o.invoice.FeePayer.IsZero():
		o.refusal = broken("no wallet's address in extra.feePayer")
	case len(o.invoice.Memo) > x402MaxMemo:
		o.refusal = broken(fmt.Sprintf("a memo of %d bytes, where the limit is %d", len(o.invoice.Memo), x402MaxMemo))
	case o.mint.IsZero():
		o.refusal = otherMint(d.mint, pin.Name(d.hide(written.Asset)))
	case o.mint != d.mint:
		o.refusal = otherMint(d.mint, pin.Address(o.mint))
	default:
		o.envelope = doc.envelope(written, whole)
	}
	return o
}

// otherKind refuses an offer for a payment that this buyer does not make.
func (o x402Offer) otherKind(d demand) *pin.Refusal {
	isVersion0 := func(version json.RawMessage) bool { return string(version) == "0" }
	switch flow := o.Extra.PaymentFlow; {
	case o.Scheme == "" || o.Network == "":
		return broken("an offer with no scheme or no network")
	case !namesNetwork(o.Network, d.network):
		return otherNetwork(d.network, describeNetwork(d, o.Network))
	case o.Scheme != "exact":
		return unsupported("the scheme " + text.Quote(d.hide(o.Scheme)))
	case flow != "" && flow != "authorization" && flow != "upfront":
		return unsupported("the payment flow " + text.Quote(d.hide(flow)))
	case len(o.Extra.Splits) > 0:
		return unsupported("a price that is split among several payees (extra.splits)")
	case o.Extra.TransactionVersions != nil && !slices.ContainsFunc(o.Extra.TransactionVersions, isVersion0):
		return unsupported("a list of transaction versions without version 0 (extra.transactionVersions)")
	default:
		return nil
	}
}

// namesNetwork reports whether a seller's name for a network, in either version, is n's.
func namesNetwork(name string, n pin.Network) bool {
	short := []string{"solana-" + string(n)}
	if n == pin.Mainnet {
		short = []string{"solana", "solana-mainnet-beta"}
	}
	return slices.Contains(short, name) || name == "solana:"+n.Genesis().String()[:32]
}

func describeNetwork(d demand, name string) pin.Value {
	for _, n := range []pin.Network{pin.Mainnet, pin.Devnet, pin.Sandbox} {
		if namesNetwork(name, n) {
			return pin.Text(fmt.Sprintf("%s (%s)", n, name))
		}
	}
	return pin.Name(d.hide(name))
}

// An x402Payment is the document in a payment's header.
type x402Payment struct {
	Version int `json:"x402Version"`

	Scheme  string `json:"scheme,omitempty"` // version 1
	Network string `json:"network,omitempty"`

	Resource   json.RawMessage            `json:"resource,omitempty"` // version 2
	Accepted   json.RawMessage            `json:"accepted,omitempty"`
	Extensions map[string]json.RawMessage `json:"extensions,omitempty"`

	Payload struct {
		Transaction []byte `json:"transaction"`
	} `json:"payload"`
}

// envelope accepts one offer. Version 2 echoes it whole, unknown fields and all.
func (doc x402Document) envelope(o x402Offer, whole json.RawMessage) json.RawMessage {
	p := x402Payment{Version: 1, Scheme: o.Scheme, Network: o.Network}
	if doc.Version == 2 {
		p = x402Payment{Version: 2, Resource: doc.Resource, Accepted: whole, Extensions: doc.extensions()}
	}
	// Each of these holds only JSON that has just been read, so none can fail to be written.
	var extension, info map[string]json.RawMessage
	_ = json.Unmarshal(p.Extensions[identifierExtension], &extension)
	_ = json.Unmarshal(extension["info"], &info)
	if info != nil {
		// The id is random: the caller's own may say more than a seller should know.
		info["id"], _ = json.Marshal(rand.Text())
		extension["info"], _ = json.Marshal(info)
		p.Extensions[identifierExtension], _ = json.Marshal(extension)
	}
	envelope, _ := json.Marshal(p)
	return envelope
}

func (x402) header(envelope json.RawMessage, signed []byte) (http.Header, error) {
	var p x402Payment
	if err := json.Unmarshal(envelope, &p); err != nil {
		return nil, err
	}
	p.Payload.Transaction = signed
	document, err := json.Marshal(p)
	name := "Payment-Signature"
	if p.Version == 1 {
		name = "X-Payment"
	}
	return http.Header{name: {base64.StdEncoding.EncodeToString(document)}}, err
}

func (x402) expectsRepeat(envelope json.RawMessage) bool {
	var p x402Payment
	return json.Unmarshal(envelope, &p) == nil && p.Extensions[identifierExtension] != nil
}

func (x402) report(d demand) report {
	var reply struct {
		Success                  bool
		Transaction, ErrorReason string
	}
	// A reply that cannot be read says nothing.
	written, _ := decodeBase64(cmp.Or(d.header.Get("Payment-Response"), d.header.Get("X-Payment-Response")))
	_ = json.Unmarshal(written, &reply)
	said := report{settled: reply.Success, reason: reply.ErrorReason}
	said.signature, _ = text.Signature(reply.Transaction)
	if said.reason == "" && d.status == http.StatusPaymentRequired {
		doc, _ := findDocument(d)
		_ = json.Unmarshal(doc.Error, &said.reason)
	}
	return said
}
