package chain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/receipt"
)

// Unused is a signature that no transaction has. Some nodes reject the all-zero one.
var Unused = solana.Signature{1}

// ProbeHistory finds out whether the node keeps the history that a receipt is
// written from. If it does not, the error is an *Error whose NoHistory is true.
// After one good answer it asks no more.
func (c *Client) ProbeHistory(ctx context.Context) error {
	if c.history.Load() {
		return nil
	}
	_, err := c.statuses(ctx, Unused)
	if err == nil {
		c.history.Store(true)
	}
	return err
}

// Signatures lists one page of the transactions that named an address, newest
// first. A page shorter than its limit is the last that this node has.
//
// It demands no slot but the page's own, since some nodes list from an index
// that always trails their other answers.
func (c *Client) Signatures(ctx context.Context, address solana.PublicKey, page receipt.Page) ([]receipt.Mention, error) {
	cfg := config{
		Commitment: Confirmed, MinContextSlot: page.MinSlot,
		Before: page.Before, Until: page.Until, Limit: cmp.Or(page.Limit, receipt.MaxPage),
	}
	if page.Final {
		cfg.Commitment = Finalized
	}
	entries, err := call(ctx, c, request[[]listed]{
		method: "getSignaturesForAddress", params: []any{address, cfg},
		check: func(entries []listed) error { return checkPage(entries, cfg) },
	})
	if err != nil {
		return nil, err
	}
	mentions := make([]receipt.Mention, len(entries))
	for i, e := range entries {
		mentions[i] = receipt.Mention{
			Signature: *e.Signature, Slot: *e.Slot, BlockTime: e.BlockTime.time(), Memo: e.Memo, Error: c.describe(e.Err),
		}
	}
	return mentions, nil
}

// A listed is one entry of getSignaturesForAddress's answer.
type listed struct {
	Signature *solana.Signature
	Slot      *uint64
	Err       json.RawMessage
	BlockTime unixTime
	Memo      string
}

// checkPage rejects a page with which a caller would skip entries, or never reach the last.
func checkPage(entries []listed, asked config) error {
	for i, e := range entries {
		if e.Signature == nil || e.Slot == nil || e.Err == nil {
			return errIncomplete
		}
		outOfOrder := i > 0 && *e.Slot > *entries[i-1].Slot
		if i >= asked.Limit || *e.Signature == asked.Before || outOfOrder {
			return errors.New("the answer is not the page that was asked for")
		}
	}
	return nil
}

// Horizon returns how far the node's finalized chain and its history reach. A node
// that will not say where its history starts is taken to promise none.
func (c *Client) Horizon(ctx context.Context) (receipt.Horizon, error) {
	var (
		asked    sync.WaitGroup
		first    uint64
		firstErr error
	)
	asked.Go(func() { first, firstErr = call(ctx, c, request[uint64]{method: "getFirstAvailableBlock"}) })
	tip, err := c.tip(ctx, Finalized)
	asked.Wait()
	switch {
	case err != nil:
		return receipt.Horizon{}, err
	case Withheld(firstErr):
		first = *tip.AbsoluteSlot
	case firstErr != nil:
		return receipt.Horizon{}, firstErr
	}
	return receipt.Horizon{Height: *tip.BlockHeight, Slot: *tip.AbsoluteSlot, FirstSlot: first}, nil
}

// Unlike getBlockHeight, getEpochInfo gives a height and a slot of one block.
type epoch struct{ BlockHeight, AbsoluteSlot *uint64 }

func (c *Client) tip(ctx context.Context, level Commitment) (epoch, error) {
	floor := c.Floor(level)
	tip, err := call(ctx, c, request[epoch]{
		method: "getEpochInfo", params: []any{config{Commitment: level, MinContextSlot: floor}},
		check: func(e epoch) error {
			if e.BlockHeight == nil || e.AbsoluteSlot == nil {
				return errIncomplete
			}
			return reached(*e.AbsoluteSlot, floor)
		},
	})
	if err == nil {
		c.saw(level, *tip.AbsoluteSlot)
	}
	return tip, err
}
