package link

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/rail"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// A SolanaPay is the rail for one link.
type SolanaPay struct {
	*rail.TransferBuilder
	TransferCourier
	Link Link
}

var _ payment.Rail = (*SolanaPay)(nil)

func (l Link) invoice() program.Invoice {
	return program.Invoice{Memo: l.Memo, References: l.References}
}

// Hash identifies all that a link asks for, in its exact letter case.
func (l Link) Hash() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %s %s %s", l.Recipient, l.Amount, l.Mint, l.invoice())))
}

// Pin fixes what the link asks for. The link is bound to the id, so an earlier
// pin can hold nothing else.
func (s *SolanaPay) Pin(ctx context.Context, t *payment.Trace, _ *pin.Pin) (pin.Pin, error) {
	l := s.Link
	if l.Mint != s.Asked.Mint {
		refusal := &pin.Refusal{
			Field: pin.FieldMint, Asked: pin.Address(s.Asked.Mint), Found: pin.Address(l.Mint), Where: pin.InMenu,
			Note:   "the link asks for another token, whatever its label",
			Remedy: "pass that address as --mint only if you mean to spend it",
		}
		if l.Mint.IsZero() {
			refusal.Found, refusal.Remedy = pin.Text("SOL"), ""
			refusal.Note = "no budget here covers SOL; ask the merchant for a link with spl-token"
		}
		return pin.Pin{}, refusal
	}
	draft, err := s.Draft(ctx)
	if err != nil {
		return pin.Pin{}, err
	}
	t.Done("a link for %s tokens to %s, with the label %s and the message %s",
		l.Amount, l.Recipient, text.Quote(l.Label), text.Quote(l.Message))
	t.Begin(payment.StepPin)
	amountRaw, err := l.AmountRaw(draft.Decimals)
	return rail.Paying(draft, "transfer", l.Recipient, amountRaw, l.invoice()), err
}

// A TransferCourier follows a transfer whose fee the buyer pays, and so sends itself.
type TransferCourier struct {
	rail.Sender
	rail.Receipts
	Chain rail.TransferChain
	Poll  time.Duration
}

// Deliver sends the bytes. They name their amount, so they may go at any time.
func (c *TransferCourier) Deliver(ctx context.Context, _ *payment.Trace, s payment.State) (payment.Delivery, error) {
	err := c.Chain.Send(ctx, s.Signed.Bytes)
	again, _ := c.Resend(err, c.Poll)
	return payment.RetryIn(again), err
}
