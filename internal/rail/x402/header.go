package x402

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/text/b58"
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
func (d demand) envelope(o offer, request Request) envelope {
	if d.Version == 1 {
		return envelope{Version: 1, Scheme: "exact", Network: o.network}
	}
	e := envelope{Version: 2, Accepted: o.whole}
	// The resource is optional, and repeats the URL, whose query is not kept.
	if described := string(d.Resource); described != "null" && request.url.RawQuery == "" && request.redact(described) == described {
		e.Resource = d.Resource
	}
	if echo, offered := identify(d.Extensions); offered {
		e.Extensions = map[string]json.RawMessage{identifier: echo}
	}
	return e
}

// identify echoes a seller's payment-identifier with an id added. The id is
// random: the caller's own may say more than a seller should know.
func identify(extensions json.RawMessage) (echo json.RawMessage, offered bool) {
	var all, extension, info map[string]json.RawMessage
	if json.Unmarshal(extensions, &all) != nil || json.Unmarshal(all[identifier], &extension) != nil ||
		json.Unmarshal(extension["info"], &info) != nil || info == nil {
		return nil, false
	}
	info["id"] = json.RawMessage(`"` + rand.Text() + `"`)
	extension["info"], _ = json.Marshal(info) // both hold only JSON that has just been read
	echo, _ = json.Marshal(extension)
	return echo, true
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
func claims(r Response) (hint solana.Signature, reason string) {
	var reply struct{ Transaction, ErrorReason string }
	document, _ := base64.StdEncoding.DecodeString(cmp.Or(r.Header.Get("Payment-Response"), r.Header.Get("X-Payment-Response")))
	_ = json.Unmarshal(document, &reply) // a reply that cannot be read claims nothing
	hint, _ = b58.Signature(reply.Transaction)
	if reason = reply.ErrorReason; reason == "" && r.Status == http.StatusPaymentRequired {
		d, _ := readDemand(r)
		_ = json.Unmarshal(d.Error, &reason)
	}
	return hint, reason
}
