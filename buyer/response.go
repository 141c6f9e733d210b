package buyer

import (
	"encoding/json"
	"fmt"
	"net/http"
	"unicode/utf8"

	"github.com/pinbuy/pinbuy/internal/payment"
)

// A Response is a seller's answer. All of it is the seller's text: data, and no
// proof of payment.
type Response struct {
	Status int `json:"status"`
	// Delivered says that Body is what was asked for, free or paid. It is false
	// in an Outcome from Lookup, Log or Resume, which read no body.
	Delivered bool        `json:"-"`
	Header    http.Header `json:"-"`
	Body      []byte      `json:"-"`
}

// MarshalJSON adds a delivered body: as "body" if it is UTF-8, else as "body_base64".
func (r Response) MarshalJSON() ([]byte, error) {
	shown := struct {
		Status int     `json:"status"`
		Text   *string `json:"body,omitempty"`
		Bytes  []byte  `json:"body_base64,omitempty"`
	}{Status: r.Status}
	switch {
	case !r.Delivered || r.Body == nil:
	case utf8.Valid(r.Body):
		shown.Text = new(string(r.Body))
	default:
		shown.Bytes = r.Body
	}
	return json.Marshal(shown)
}

// addReply completes the outcome of an x402 payment with what its seller answered.
func (o *Outcome) addReply(reply payment.Reply) {
	// The buyer's own signature names no transaction here; the facilitator's does.
	if o.Signature = nil; o.Receipt != nil {
		o.Signature = &o.Receipt.Signature
	}
	if reply.Code != 0 {
		o.Response = &Response{Status: reply.Code}
	}
	if o.Kind != Landed || reply.Goods != "" {
		return
	}
	switch o.Kind = Undelivered; {
	case reply.Code == 0:
		o.Detail = "the seller was paid, and no answer came"
	case reply.Code < http.StatusMultipleChoices:
		o.Detail = fmt.Sprintf("the seller was paid and answered %d, but the whole body is not here", reply.Code)
	default:
		o.Detail = fmt.Sprintf("the seller was paid, and answered %d", reply.Code)
	}
}
