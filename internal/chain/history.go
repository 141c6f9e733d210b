package chain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/gagliardetto/solana-go"
	"golang.org/x/sync/errgroup"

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

// MaxPage is the most signatures that a node lists in one call.
const MaxPage = 1000

// A Page selects part of an address's history.
type Page struct {
	Commitment Commitment       // the client's by default
	MinSlot    uint64           // that the node must have reached
	Before     solana.Signature // the last of the page before; zero for the newest
	Limit      int              // MaxPage by default
}

// A Mention is a transaction that named an address.
type Mention struct {
	Signature solana.Signature
	Slot      uint64
	Error     string    // empty if it ran cleanly
	BlockTime time.Time // zero if the node does not know it
	Memo      string    // its memos, each after its length; empty if the node lists none
}

// Signatures lists one page of the transactions that named an address, newest
// first. A page shorter than its limit is the last that this node has.
func (c *Client) Signatures(ctx context.Context, address solana.PublicKey, page Page) ([]Mention, error) {
	type entry struct {
		Signature *solana.Signature
		Slot      *uint64
		Err       json.RawMessage
		BlockTime unixTime
		Memo      string
	}
	level := cmp.Or(page.Commitment, c.commitment)
	cfg := config{Commitment: level, MinContextSlot: max(c.floor(level), page.MinSlot), Before: page.Before, Limit: cmp.Or(page.Limit, MaxPage)}
	entries, err := call(ctx, c, request[[]entry]{method: "getSignaturesForAddress", params: []any{address, cfg}, check: func(entries []entry) error {
		for i, e := range entries {
			if e.Signature == nil || e.Slot == nil || e.Err == nil {
				return errIncomplete
			}
			// A caller that pages through such answers would skip entries, or never end.
			if i >= cfg.Limit || *e.Signature == page.Before || i > 0 && *e.Slot > *entries[i-1].Slot {
				return errors.New("the answer is not the page that was asked for")
			}
		}
		return nil
	}})
	var mentions []Mention
	for _, e := range entries {
		mentions = append(mentions, Mention{*e.Signature, *e.Slot, c.describe(e.Err), e.BlockTime.time(), e.Memo})
	}
	return mentions, err
}

// Horizon returns how far the node's finalized chain and its history reach.
func (c *Client) Horizon(ctx context.Context) (receipt.Horizon, error) {
	var tip epoch
	var first uint64
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() (err error) { tip, err = c.tip(ctx, Finalized); return err })
	g.Go(func() (err error) {
		first, err = call(ctx, c, request[uint64]{method: "getFirstAvailableBlock"})
		return err
	})
	if err := g.Wait(); err != nil {
		return receipt.Horizon{}, err
	}
	return receipt.Horizon{Height: *tip.BlockHeight, Slot: *tip.AbsoluteSlot, FirstSlot: first}, nil
}

// Unlike getBlockHeight, getEpochInfo gives a height and a slot of one block.
type epoch struct{ BlockHeight, AbsoluteSlot *uint64 }

func (c *Client) tip(ctx context.Context, level Commitment) (epoch, error) {
	floor := c.floor(level)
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
