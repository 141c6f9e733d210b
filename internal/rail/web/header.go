package web

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/text"
)

// identifier is the extension by which a seller answers a repeated payment with
// the answer that it gave the first time.
const identifier = "payment-identifier"

// An envelope is a payment header without its transaction. It is committed with
// the signed bytes, so that the header is the same whenever it is presented.
type envelope struct {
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

// envelope accepts one of the demand's offers.
func (d demand) envelope(o offer) envelope {
	if d.Version == 1 {
		return envelope{Version: 1, Scheme: "exact", Network: o.network}
	}
	e := envelope{Version: 2, Resource: d.Resource, Accepted: o.whole}
	_ = json.Unmarshal(d.Extensions, &e.Extensions) // they are optional, and only echoed

	// The id is random: the caller's own may say more than a seller should know.
	var extension, info map[string]json.RawMessage
	if json.Unmarshal(e.Extensions[identifier], &extension) == nil && json.Unmarshal(extension["info"], &info) == nil && info != nil {
		info["id"] = json.RawMessage(`"` + rand.Text() + `"`)
		extension["info"], _ = json.Marshal(info) // both hold only JSON that has just been read
		e.Extensions[identifier], _ = json.Marshal(extension)
	}
	return e
}

// header returns the header that carries the signed transaction.
func (e envelope) header(signed []byte) (http.Header, error) {
	e.Payload.Transaction = signed
	document, err := json.Marshal(e)
	name := "Payment-Signature"
	if e.Version == 1 {
		name = "X-Payment"
	}
	return http.Header{name: {base64.StdEncoding.EncodeToString(document)}}, err
}

// claims returns what a seller says of a payment: where it landed, and why not.
// Neither is signed, so the first is only a place to look and the second only text.
func claims(r Response, hide func(string) string) (hint solana.Signature, reason string) {
	var reply struct{ Transaction, ErrorReason string }
	document, _ := base64.StdEncoding.DecodeString(cmp.Or(r.Header.Get("Payment-Response"), r.Header.Get("X-Payment-Response")))
	_ = json.Unmarshal(document, &reply) // a reply that cannot be read claims nothing
	hint, _ = text.Signature(reply.Transaction)
	if reason = reply.ErrorReason; reason == "" && r.Status == http.StatusPaymentRequired {
		d, _ := readDemand(r, hide)
		_ = json.Unmarshal(d.Error, &reason)
	}
	return hint, hide(reason)
}
