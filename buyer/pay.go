package buyer

import (
	"context"
	"errors"
	"strings"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/rail/link"
	"github.com/pinbuy/pinbuy/pin"
)

// A PayRequest asks to pay a Solana Pay transfer request.
type PayRequest struct {
	Link string // solana:RECIPIENT?amount=…&spl-token=…

	// These are as in Request. Nothing in a link makes it single-use; only ID does.
	ID, Agent string
	BudgetRaw *uint64
	DryRun    bool
	Progress
}

// Pay runs a link to its outcome, as Buy does. Nothing but the link names the
// payee, so no default budget applies: Config or the request must give one.
func (b *Buyer) Pay(ctx context.Context, req PayRequest) (Outcome, error) {
	if b.config.Budget == "" && b.config.BudgetRaw == nil && req.BudgetRaw == nil {
		return Outcome{}, errors.New("nothing but the link names the payee, so say the most that it may cost, as in --budget 2.5")
	}
	ctx, cancel := context.WithTimeout(ctx, b.config.Timeout)
	defer cancel()
	order, rules, err := b.order(ctx, Request{
		ID: req.ID, Agent: req.Agent, BudgetRaw: req.BudgetRaw, DryRun: req.DryRun, Progress: req.Progress,
	})
	if err != nil {
		return Outcome{}, err
	}
	order.Asked.Rail = pin.RailTransfer
	parsed, err := link.ParseLink(req.Link)
	if err != nil {
		return outcomeOrError(b.engine.Refuse(ctx, order, err))
	}
	order.Asked.Ask = strings.ToValidUTF8(strings.TrimSpace(req.Link), "\ufffd")
	order.Asked.Seller = parsed.Recipient.String()
	order.Asked.Binding = "of the link, sha256 " + parsed.Hash()
	order.Rail = func() (payment.Rail, error) {
		builder, err := b.transferBuilder(order, rules)
		courier := link.TransferCourier{Chain: builder.Chain, Poll: b.config.Poll}
		return &link.SolanaPay{TransferBuilder: builder, TransferCourier: courier, Link: parsed}, err
	}
	return b.pay(ctx, order)
}
