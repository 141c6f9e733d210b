package buyer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/rail/web"
	"github.com/pinbuy/pinbuy/internal/text"
)

// A Response is a seller's answer. It is the seller's text: data, and no proof of
// payment. In an Outcome from Lookup, Log or Resume it has only Status and
// Delivered; OpenAnswer gives the rest.
type Response struct {
	Status int         `json:"status"`
	Header http.Header `json:"-"`
	Body   []byte      `json:"-"` // only from Fetch

	// Delivered says that the answer is what was asked for, free or paid, and whole.
	Delivered bool `json:"-"`
	// Partial says that the body broke off, or was cut off by a limit.
	Partial bool `json:"-"`
	// Reason is why the seller did not take the payment, if its protocol says.
	Reason string    `json:"-"`
	At     time.Time `json:"-"` // when it came, which for a repeat was in an earlier run
}

// MarshalJSON writes the headers' names in lower case, and the body as "body" if it
// is UTF-8 and as "body_base64" if it is not.
func (r Response) MarshalJSON() ([]byte, error) {
	shown := struct {
		Status  int                 `json:"status"`
		Headers map[string][]string `json:"headers,omitempty"`
		At      time.Time           `json:"at,omitzero"`
		Partial bool                `json:"partial,omitempty"`
		Reason  string              `json:"reason,omitempty"`
		Text    *string             `json:"body,omitempty"`
		Bytes   []byte              `json:"body_base64,omitempty"`
	}{Status: r.Status, Headers: map[string][]string{}, At: r.At, Partial: r.Partial, Reason: r.Reason}
	for name, values := range r.Header {
		shown.Headers[strings.ToLower(name)] = values
	}
	switch {
	case r.Body == nil:
	case utf8.Valid(r.Body):
		shown.Text = new(string(r.Body))
	default:
		shown.Bytes = r.Body
	}
	return json.Marshal(shown)
}

func responseOf(a *web.Answer) *Response {
	partial := a.Cut() != nil
	return &Response{
		Status: a.Status, Header: a.Header.Clone(), Reason: a.Reason, At: a.At,
		Delivered: a.Kind == web.Goods && !partial, Partial: partial,
	}
}

// ErrNoAnswer is wrapped when a request has no stored answer to open.
var ErrNoAnswer = errors.New("no answer can be shown")

const keepLonger = "keep_bodies_days and keep_bodies_bytes in config.toml say what bodies/ keeps"

// OpenAnswer returns the stored answer to a paid request, having checked it against
// the journal. It asks nobody. The caller must close the body, which ends in
// ErrPartial if it is a part. An agent's request is named "agent/id".
func (b *Buyer) OpenAnswer(id string) (*Response, io.ReadCloser, error) {
	state, err := b.latest(id)
	if err != nil {
		return nil, nil, err
	}
	answer, err := web.BodiesOf(b.settings.Home).Open(state)
	if err != nil {
		cause := fmt.Errorf("%w for %s: %w", ErrNoAnswer, text.Quote(id), err)
		if errors.Is(err, web.ErrRemoved) {
			cause = text.WithRemedy(cause, keepLonger)
		}
		return nil, nil, cause
	}
	return responseOf(answer), answer, nil
}

// addReply completes the outcome of a URL's payment with the journal's record of the answer.
func (o *Outcome) addReply(reply payment.Reply) {
	if o.Receipt != nil {
		o.Signature = &o.Receipt.Signature
	}
	if reply.Code != 0 {
		o.Response = &Response{Status: reply.Code, Delivered: reply.Goods != ""}
	}
	if o.Kind == Landed && reply.Goods == "" {
		o.Kind, o.Detail = Undelivered, whyUndelivered(o.Response)
	}
}

func whyUndelivered(r *Response) string {
	switch {
	case r == nil:
		return "the seller was paid, and no answer came"
	case r.Status >= http.StatusMultipleChoices:
		return fmt.Sprintf("the seller was paid, and answered %d", r.Status)
	case r.Partial:
		return fmt.Sprintf("the seller was paid and answered %d, but the whole body is not here, only a part", r.Status)
	default:
		return fmt.Sprintf("the seller was paid and answered %d, but the whole body is not here", r.Status)
	}
}
