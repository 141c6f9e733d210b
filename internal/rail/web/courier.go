package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/rail"
	"github.com/pinbuy/pinbuy/internal/text"
)

// A Courier follows one payment's header.
type Courier struct {
	rail.TransferReceipts
	finder

	// Seller is nil when the request is not at hand, as in a resume: the journal
	// holds only its hash.
	Seller *Seller
	Bodies Bodies
	// OnGoods, if set, gets what was delivered as soon as that is on disk.
	OnGoods func(Response)

	Last      Response // the seller's latest answer, or the stored one
	Delivered bool     // Last is what was asked for
	Presented bool     // this run has looked for the goods
}

// Deliver presents the header once.
func (c *Courier) Deliver(ctx context.Context, t *payment.Trace, s payment.State) (payment.Delivery, error) {
	if deadline, has := ctx.Deadline(); has {
		// A seller that stalls must leave some time for asking the chain.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*3/4)
		defer cancel()
	}
	reply, err := c.Collect(ctx, s)
	if err == nil {
		return payment.Delivery{Reply: reply}, nil
	}
	if c.Seller != nil {
		t.Warn("%v", err)
	}
	return payment.Delivery{Reply: reply}, errors.New("the node has not seen it, but the seller can send it until its blockhash expires")
}

// Collect gets a payment's goods: from disk, or else by presenting the saved
// header, which can cost nothing more. It returns the reply to keep with the
// payment, whatever the error.
func (c *Courier) Collect(ctx context.Context, s payment.State) (payment.Reply, error) {
	c.Presented = true
	if reply, found := c.Stored(s); found {
		return reply, nil
	}
	if c.Seller == nil {
		return s.Reply, errors.New("the request is not at hand")
	}
	e, err := c.Seller.Request.unseal(s.Signed.Envelope)
	if err != nil {
		return s.Reply, err
	}
	header, err := e.header(s.Signed.Bytes)
	if err != nil {
		return s.Reply, err
	}
	answer, err := c.Seller.send(ctx, header)
	if answer.Status == 0 && e.Extensions[identifier] != nil && ctx.Err() == nil {
		answer, err = c.Seller.send(ctx, header) // this seller has said that it expects a repeat
	}

	c.Last = answer
	hint, reason := claims(answer, c.Seller.Request.redact)
	reply := payment.Reply{Code: cmp.Or(answer.Status, s.Reply.Code), Signature: cmp.Or(s.Reply.Signature, hint)}
	if err = cmp.Or(err, refusal(answer.Status, reason)); err != nil && s.Reply.Goods != "" {
		return s.Reply, err // it was delivered once, and that stays the record
	} else if err != nil {
		return reply, err
	}
	if err = c.Bodies.put(s.Signed.Signature, answer); err != nil {
		err = fmt.Errorf("the body is not kept for a repeat of this id: %w", err)
	}
	c.handOver(answer)
	reply.Goods = answer.describe()
	return reply, err
}

// refusal words any answer to a payment but a 2xx.
func refusal(status int, reason string) error {
	said := "the seller answered the payment with " + statusText(status)
	switch {
	case status < http.StatusMultipleChoices:
		return nil
	case status < http.StatusBadRequest:
		return errors.New(said + ", and no redirect is followed with one")
	case reason != "":
		return errors.New(said + ": " + text.Quote(reason))
	default:
		return errors.New(said)
	}
}

// Stored hands over the goods that an earlier run kept, if there are any.
func (c *Courier) Stored(s payment.State) (_ payment.Reply, found bool) {
	stored, found := c.Bodies.get(s.Signed.Signature)
	if found {
		c.handOver(stored)
	}
	return payment.Reply{Code: stored.Status, Signature: s.Reply.Signature, Goods: stored.describe()}, found
}

func (c *Courier) handOver(goods Response) {
	if c.Last, c.Delivered = goods, true; c.OnGoods != nil {
		c.OnGoods(goods)
	}
}

func (r Response) describe() string {
	return fmt.Sprintf("%d bytes, sha256 %s", len(r.Body), r.digest())
}

// Cause tells what the seller had said of a payment that did not go through.
func (*Courier) Cause(_ context.Context, s payment.State) string {
	if s.Reply.Code == 0 {
		return "no answer from the seller is on record"
	}
	return "the seller had answered " + statusText(s.Reply.Code)
}
