package sandbox

import (
	"encoding/base64"
	"encoding/json"

	"github.com/pinbuy/pinbuy/internal/text"
)

// The protocol's headers.
const (
	OffersHeader    = "Payment-Required"
	PaymentHeader   = "Payment-Signature"
	ReplyHeader     = "Payment-Response"
	PaymentHeaderV1 = "X-Payment"
	ReplyHeaderV1   = "X-Payment-Response"
)

// A Demand is the content of a 402. Its fields are as loose as the wire, so
// that a fault can write a broken one.
type Demand struct {
	Version    int         `json:"x402Version"`
	Error      string      `json:"error"`
	Resource   *Resource   `json:"resource,omitempty"`
	Accepts    []Offer     `json:"accepts"`
	Extensions *Extensions `json:"extensions,omitempty"`
}

// A Resource says what is for sale.
type Resource struct {
	URL         string `json:"url"`
	Description string `json:"description"`
	MimeType    string `json:"mimeType"`
}

// An Offer is one way to pay.
type Offer struct {
	Scheme  string `json:"scheme"`
	Network string `json:"network"`
	Amount  string `json:"amount,omitempty"`
	Asset   string `json:"asset"`
	PayTo   string `json:"payTo"`
	Timeout int    `json:"maxTimeoutSeconds"`
	Extra   Extra  `json:"extra"`

	// Version 1 has these in place of Amount and the Demand's Resource.
	MaxAmount   string `json:"maxAmountRequired,omitempty"`
	URL         string `json:"resource,omitempty"`
	Description string `json:"description,omitempty"`
	MimeType    string `json:"mimeType,omitempty"`
}

// Extra is the Solana part of an Offer.
type Extra struct {
	FeePayer        string `json:"feePayer,omitempty"`
	Memo            string `json:"memo,omitempty"`
	Flow            string `json:"paymentFlow,omitempty"`
	Blockhash       string `json:"recentBlockhash,omitempty"`
	LastValidHeight string `json:"lastValidBlockHeight,omitempty"`
}

// Extensions holds the one extension that this seller knows.
type Extensions struct {
	Identifier struct {
		Info struct {
			Required bool   `json:"required"`
			ID       string `json:"id,omitempty"`
		} `json:"info"`
		Schema json.RawMessage `json:"schema,omitempty"`
	} `json:"payment-identifier"`
}

type payment struct {
	Version  int             `json:"x402Version"`
	Accepted json.RawMessage `json:"accepted"`
	Scheme   string          `json:"scheme"`  // version 1
	Network  string          `json:"network"` // version 1
	Payload  struct {
		Transaction []byte `json:"transaction"`
	} `json:"payload"`
	Extensions Extensions `json:"extensions"`
}

// A SellerReply is what a facilitator says of a settlement.
type SellerReply struct {
	Success     bool         `json:"success"`
	ErrorReason SellerReason `json:"errorReason,omitempty"`
	Payer       string       `json:"payer,omitempty"`
	Transaction string       `json:"transaction"`
	Network     string       `json:"network"`
}

// Pack writes a header's value.
func Pack[T Demand | SellerReply](value T) string {
	text, _ := json.Marshal(value) // neither type holds anything that JSON cannot
	return base64.StdEncoding.EncodeToString(text)
}

// Unpack reads a header's value.
func Unpack[T any](header string) (value T, err error) {
	raw, err := base64.StdEncoding.DecodeString(header)
	if err == nil {
		err = text.Unmarshal(raw, &value)
	}
	return value, err
}
