package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/rail"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// freshFor is how long a check vouches for the price. A later send reads the store first.
const freshFor = 2 * time.Second

// A relay has the bytes to itself for the shorter of these. Then they go to the node too.
const (
	relayPolls   = 100
	longestRelay = 3 * time.Second
)

// A Relay can send signed bytes in the node's place.
type Relay interface {
	Relay(ctx context.Context, signed []byte, lastValidHeight uint64) error
}

// A Courier follows one purchase's released bytes.
type Courier struct {
	rail.Sender
	rail.Receipts
	Chain Chain
	Poll  time.Duration
	Relay Relay // if set, it has the first try at bytes that come straight from the check

	priceReadAt time.Time
	relayed     chan error // how the relay ended; nil until it starts
	relayUntil  time.Time  // zero unless the relay is being waited for
}

// Deliver sends the bytes. Unless they were checked a moment ago, it first reads
// the chain, and holds them back if the store has changed or their guard is gone.
func (c *Courier) Deliver(ctx context.Context, t *payment.Trace, s payment.State) (payment.Delivery, error) {
	if c.relayIsWorking(ctx, t) {
		return payment.RetryIn(c.Poll), nil
	}
	if time.Since(c.priceReadAt) >= freshFor {
		if err := c.stillAsSigned(ctx, s); err != nil {
			return payment.RetryIn(rail.ResendPolls * c.Poll), fmt.Errorf("the bytes are held back: %w", err)
		}
	}
	checkedInThisRun := !c.priceReadAt.IsZero()
	if checkedInThisRun && c.Relay != nil && c.relayed == nil {
		c.startRelay(ctx, t, *s.Signed)
		return c.Deliver(ctx, t, s)
	}
	err := c.Chain.Send(ctx, s.Signed.Bytes)
	again, declined := c.Resend(err, c.Poll)
	if !declined {
		c.priceReadAt = time.Time{} // a node has had the bytes, so any further send can wait for a read
	}
	return payment.RetryIn(again), err
}

func (c *Courier) stillAsSigned(ctx context.Context, s payment.State) error {
	if s.Signed.Guard != nil {
		return c.stillGuarded(ctx, s)
	}
	if isUnbounded(s) {
		return errors.New("an earlier release signed them, and nothing in them would stop a higher price; " +
			"once they have expired, the same id can buy again")
	}
	menu, err := c.Chain.Menu(ctx, s.Pin.Store, s.Pin.Mint)
	if err != nil {
		return err
	}
	return changed(*s.Pin, menu)
}

// isUnbounded reports whether a merchant could overcharge bytes that have no guard. Releases
// that wrote no memo sent Gecko's bytes bare, and gave all of an order's units one allowance.
func isUnbounded(s payment.State) bool {
	return s.Signed.Memo == "" && (!s.PriceLocked() || s.Pin.Units() > 1)
}

// startRelay hands the bytes to Gecko, which can take minutes to answer. Our
// own node is polled meanwhile.
func (c *Courier) startRelay(ctx context.Context, t *payment.Trace, signed payment.Signed) {
	relayed := make(chan error, 1)
	c.relayed, c.relayUntil = relayed, time.Now().Add(min(relayPolls*c.Poll, longestRelay))
	go func() {
		err := c.Relay.Relay(ctx, signed.Bytes, signed.LastValidHeight)
		if err != nil && ctx.Err() == nil {
			t.Warn("Gecko's relay did not confirm (%v); the node decides", err)
		}
		relayed <- err
	}()
}

// relayIsWorking reports whether the relay should be left to it a little longer:
// it has neither failed nor had its few seconds.
func (c *Courier) relayIsWorking(ctx context.Context, t *payment.Trace) bool {
	if c.relayUntil.IsZero() {
		return false
	}
	if time.Now().After(c.relayUntil) {
		c.relayUntil = time.Time{}
		if len(c.relayed) == 0 {
			t.Warn("Gecko's relay has not answered, so the bytes go to our node too")
		}
		return false
	}
	select {
	case err := <-c.relayed:
		c.relayUntil = time.Time{}
		return err == nil
	case <-time.After(c.Poll):
	case <-ctx.Done():
	}
	return true
}

// changed says how a store no longer sells what the pin says.
func changed(p pin.Pin, menu pin.Menu) error {
	if menu.Address.IsZero() && menu.Authority.IsZero() {
		return errors.New("the store is gone")
	}
	if menu.Authority != p.Authority {
		return fmt.Errorf("the store's authority is now %s, not %s", menu.Authority, p.Authority)
	}
	for _, item := range p.Lines() {
		switch product, listed := menu.Product(item.Product); {
		case !listed || product.Mint != p.Mint:
			return fmt.Errorf("%s is no longer sold in mint %s", text.Quote(item.Product), p.Mint)
		case product.PriceRaw != item.PriceRaw:
			return fmt.Errorf("the price is now %d, not %d, for %s", product.PriceRaw, item.PriceRaw, text.Quote(item.Product))
		}
	}
	return nil
}

// Cause says how the store has changed. The chain reports a purchase that its
// guard or the price lock has stopped as it does an empty wallet.
func (c *Courier) Cause(ctx context.Context, s payment.State) string {
	menu, err := c.Chain.Menu(ctx, s.Pin.Store, s.Pin.Mint)
	switch change := changed(*s.Pin, menu); {
	case err != nil, change == nil:
		return c.Sender.Cause(ctx, s)
	case s.GuardSlot > 0:
		return fmt.Sprintf("the store changed after the check (%v), and the guard stopped the charge", change)
	case s.PriceLocked():
		return fmt.Sprintf("the store changed after the check (%v), and the price lock stopped the charge", change)
	default:
		return fmt.Sprintf("the store changed after the check (%v)", change)
	}
}
