package web

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// mpp is the Machine Payments Protocol, with the method solana and the intent
// charge. It wraps the same transfer as x402 does, but the price may be split, the
// buyer may be the one who pays the fee, and no memo of ours is allowed.
//
// The seller always gets the signed bytes, to send itself. The protocol also lets
// a buyer send them first and present the signature, but that pays before the
// seller has checked anything, and whoever shows the signature first gets the goods.
type mpp struct{}

const (
	mppScheme      = "Payment "
	mppUsualHeader = "Authorization"
	mppOtherHeader = "Payment-Authorization" // for a seller that needs the usual one for a key

	mppProblems = "https://paymentauth.org/problems/"
)

func (mpp) rail() pin.Rail { return pin.RailMPP }

func (mpp) read(d demand) (listed listing) {
	for _, c := range readChallenges(d.header) {
		o, description := c.offer(d)
		listed.offers = append(listed.offers, o)
		listed.description = cmp.Or(listed.description, description)
	}
	return listed
}

// offer reads one challenge, and what it says of the resource.
func (c challenge) offer(d demand) (o offer, description string) {
	o = offer{protocol: mpp{}, name: "MPP", refusal: c.otherKind(d)}
	if o.refusal != nil {
		o.fit = fitsOtherBuyers
		return o, c.parameters["description"]
	}
	var asked charge
	document, err := decodeBase64(c.parameters["request"])
	if err != nil || json.Unmarshal(document, &asked) != nil {
		o.refusal = broken("an MPP request that is not JSON in base64url, or has terms of the wrong type")
		return o, c.parameters["description"]
	}
	o.refusal = asked.fill(&o, d)
	if o.refusal == nil {
		o.refusal = c.unusable(d)
	}
	o.envelope, _ = json.Marshal(c.parameters) // a map of strings always encodes
	return o, cmp.Or(c.parameters["description"], asked.Description)
}

// otherKind refuses a challenge that is malformed, or asks for a payment that this buyer does not make.
func (c challenge) otherKind(d demand) *pin.Refusal {
	method, intent := c.parameters["method"], c.parameters["intent"]
	size := 0
	for name, value := range c.parameters {
		size += len(name) + len(value)
	}
	switch {
	case c.flaw != "":
		return broken(c.flaw)
	case size > maxDemand:
		return broken(fmt.Sprintf("a challenge of more than %d bytes", maxDemand))
	case method != "solana":
		return unsupported("MPP with the method " + text.Quote(d.hide(method)))
	case intent != "charge":
		return unsupported("MPP with the intent " + text.Quote(d.hide(intent)))
	case c.parameters["id"] == "":
		return broken("a challenge with no id")
	default:
		return nil
	}
}

// unusable refuses a challenge under which the seller would hold our bytes and not serve this request.
func (c challenge) unusable(d demand) *pin.Refusal {
	header := c.credentialHeader()
	switch digest := c.parameters["digest"]; {
	case header != mppUsualHeader && header != mppOtherHeader:
		return broken("a challenge that wants the payment in the header " + text.Quote(d.hide(header)))
	case d.request.header[header] != nil:
		return &pin.Refusal{
			Field: pin.FieldOffer, Asked: pin.Text("a free header for the payment"), Where: pin.InMenu,
			Found: pin.Text("a challenge that needs " + header + ", which the request already has"),
			Note:  "the payment would replace that header; send the request without it, and without user info in the URL",
		}
	case digest != "" && !isDigestOf(d.request.body, digest):
		return broken("a challenge whose digest is not that of the request's body")
	}
	written, expiring := c.parameters["expires"]
	if !expiring {
		return nil
	}
	expires, err := time.Parse(time.RFC3339, written)
	if err != nil {
		return broken("a challenge that expires at " + text.Quote(d.hide(written)) + ", which is not a time")
	}
	if now := time.Now(); now.After(expires) {
		return &pin.Refusal{
			Field: pin.FieldOffer, Where: pin.InMenu,
			Asked: pin.Text("a challenge that is valid at " + now.UTC().Format(time.RFC3339)),
			Found: pin.Text("one that expired at " + expires.UTC().Format(time.RFC3339)),
			Note:  "the first time is this machine's; if it is wrong, set the clock, and otherwise tell the seller",
		}
	}
	return nil
}

func (c challenge) credentialHeader() string {
	return http.CanonicalHeaderKey(cmp.Or(c.parameters["header"], mppUsualHeader))
}

// isDigestOf reports whether a list of digests, as in RFC 9530, holds the body's.
func isDigestOf(body []byte, digests string) bool {
	short, long := sha256.Sum256(body), sha512.Sum512(body)
	sums := map[string][]byte{"sha-256": short[:], "sha-512": long[:]}
	for _, item := range splitList(digests) {
		algorithm, written, _ := strings.Cut(item, "=")
		sum, err := decodeBase64(strings.Trim(written, ":"))
		if want := sums[algorithm]; err == nil && want != nil && bytes.Equal(sum, want) {
			return true
		}
	}
	return false
}

// An mppCredential is the document in a payment's header. Its envelope is the challenge.
type mppCredential struct {
	Challenge map[string]string `json:"challenge"`
	Payload   struct {
		Type        string `json:"type"`
		Transaction []byte `json:"transaction"`
	} `json:"payload"`
}

func (mpp) header(envelope json.RawMessage, signed []byte) (http.Header, error) {
	var credential mppCredential
	if err := json.Unmarshal(envelope, &credential.Challenge); err != nil {
		return nil, err
	}
	credential.Payload.Type, credential.Payload.Transaction = "transaction", signed
	document, err := json.Marshal(credential)
	name := challenge{parameters: credential.Challenge}.credentialHeader()
	return http.Header{name: {mppScheme + base64.RawURLEncoding.EncodeToString(document)}}, err
}

// carriesCredential reports whether a caller's own headers hold a payment by MPP.
func carriesCredential(h http.Header) bool {
	scheme, _, _ := strings.Cut(h.Get(mppUsualHeader), " ")
	return h[mppOtherHeader] != nil || strings.EqualFold(scheme+" ", mppScheme)
}

func (mpp) expectsRepeat(json.RawMessage) bool { return false }

// report reads a receipt or a problem. The official server answers with an error and a
// fresh challenge both before and after a debit, so neither says that nothing was paid.
func (mpp) report(d demand) (said report) {
	// What cannot be read says nothing.
	var receipt struct{ Status, Reference string }
	written, _ := decodeBase64(d.header.Get("Payment-Receipt"))
	_ = json.Unmarshal(written, &receipt)
	said.settled = receipt.Status == "success"
	said.signature, _ = text.Signature(receipt.Reference)
	if d.status < http.StatusBadRequest {
		return said
	}
	var problem struct{ Type, Detail string }
	_ = json.Unmarshal(d.body(), &problem)
	if name, ours := strings.CutPrefix(problem.Type, mppProblems); ours {
		said.reason = strings.TrimSuffix(name+": "+problem.Detail, ": ")
		said.offerExpired = name == "payment-expired"
	}
	return said
}

// renew presents the same signed bytes under a fresh offer, when the seller says that
// the first one has run out. That cannot cost more: the bytes land at most once, and
// the seller already holds them. With no fresh offer on the pinned terms, it returns
// the answer that it was given.
func (p *presentation) renew(ctx context.Context, in *incoming) (*incoming, error) {
	pinned := *p.state.Pin
	invoice, _ := program.InvoiceOf(pinned) // they passed the check
	for _, o := range p.protocol.read(p.Seller.demandIn(in, p.state.Asked)).offers {
		samePrice := o.payee == pinned.Authority && o.priceRaw == pinned.PriceRaw && o.splits == pinned.Splits
		if o.refusal != nil || !samePrice || o.invoice.FeePayer != invoice.FeePayer || o.invoice.Memo != invoice.Memo {
			continue
		}
		in.close()
		header, err := p.protocol.header(o.envelope, p.state.Signed.Bytes)
		if err != nil {
			return nil, err
		}
		p.header = header
		return p.send(ctx, p.Seller.Request)
	}
	return in, nil
}
