package chain

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/receipt"
)

// The most signatures that a node takes in one call.
const maxBatch = 256

// A batch is the polls that share one call. It takes no more once that call
// starts, so every answer is newer than its question.
type batch struct {
	signatures []solana.Signature
	done       chan struct{}
	statuses   []receipt.Status
	err        error
}

// Status asks what became of a signature, searching the node's history. Only an
// explicit null reads as not seen; a node that cannot say gives an error.
//
// Polls that a node's rate limit would hold share one call. No other
// poll waits for another.
func (c *Client) Status(ctx context.Context, signature solana.Signature) (receipt.Status, error) {
	b, i := c.join(ctx, signature)
	if b == nil {
		statuses, err := c.statuses(ctx, signature)
		if err != nil {
			return receipt.Status{}, err
		}
		return statuses[0], nil
	}
	select {
	case <-ctx.Done():
		late := c.pacer.explainWait(ctx)
		late.Host, late.Method = c.host, "getSignatureStatuses"
		return receipt.Status{}, late
	case <-b.done:
	}
	if b.err != nil {
		return receipt.Status{}, b.err
	}
	return b.statuses[i], nil
}

// Statuses is Status for any number of signatures, in as few calls as a node allows.
func (c *Client) Statuses(ctx context.Context, signatures []solana.Signature) (all []receipt.Status, _ error) {
	for part := range slices.Chunk(signatures, maxBatch) {
		statuses, err := c.statuses(ctx, part...)
		if err != nil {
			return nil, err
		}
		all = append(all, statuses...)
	}
	return all, nil
}

// join returns a poll's batch and its place there, or nil if it can go at once.
func (c *Client) join(ctx context.Context, signature solana.Signature) (*batch, int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting == nil || len(c.waiting.signatures) == maxBatch {
		delay := c.pacer.polls.Reserve().Delay()
		if delay == 0 {
			return nil, 0
		}
		b := &batch{done: make(chan struct{})}
		c.waiting = b
		// The first caller may leave; the others still want their answers.
		time.AfterFunc(delay, func() { c.flush(context.WithoutCancel(ctx), b) })
	}
	c.waiting.signatures = append(c.waiting.signatures, signature)
	return c.waiting, len(c.waiting.signatures) - 1
}

func (c *Client) flush(ctx context.Context, b *batch) {
	c.mu.Lock()
	if c.waiting == b {
		c.waiting = nil
	}
	c.mu.Unlock()
	b.statuses, b.err = c.statuses(ctx, b.signatures...)
	close(b.done)
}

// RecentStatus is Status within the last few hundred slots, which even a node
// without history knows. That it has not seen a transaction proves nothing.
func (c *Client) RecentStatus(ctx context.Context, signature solana.Signature) (receipt.Status, error) {
	statuses, err := c.searchStatuses(ctx, false, signature)
	if err != nil {
		return receipt.Status{}, err
	}
	return statuses[0], nil
}

func (c *Client) statuses(ctx context.Context, signatures ...solana.Signature) ([]receipt.Status, error) {
	return c.searchStatuses(ctx, true, signatures...)
}

func (c *Client) searchStatuses(
	ctx context.Context, history bool, signatures ...solana.Signature,
) ([]receipt.Status, error) {
	type entry struct {
		Slot               *uint64
		Err                json.RawMessage
		ConfirmationStatus Commitment
	}
	entries, nodeSlot, err := callAt(ctx, c, request[[]*entry]{
		method: "getSignatureStatuses", params: []any{signatures},
		check: func(entries []*entry) error {
			for _, e := range entries {
				if e != nil && (e.Slot == nil || e.Err == nil) {
					return errIncomplete
				}
			}
			return counted(len(entries), len(signatures))
		},
	}, config{SearchHistory: history, MinContextSlot: c.Floor(Confirmed)})
	if err != nil {
		return nil, err
	}
	statuses := make([]receipt.Status, len(entries))
	for i, e := range entries {
		statuses[i].NodeSlot = nodeSlot
		if e == nil {
			continue
		}
		statuses[i] = receipt.Status{
			NodeSlot: nodeSlot, Seen: true, Final: e.ConfirmationStatus == Finalized,
			Confirmed: e.ConfirmationStatus == Confirmed || e.ConfirmationStatus == Finalized, Slot: *e.Slot,
			Error: c.describe(e.Err),
		}
		// Later reads must show what this transaction did.
		if e.ConfirmationStatus == Confirmed || e.ConfirmationStatus == Finalized {
			c.saw(e.ConfirmationStatus, *e.Slot)
		}
	}
	return statuses, nil
}
