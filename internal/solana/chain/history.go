package chain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/gagliardetto/solana-go"
)

// unused is a signature that no transaction has. Some nodes reject the all-zero one.
var unused = solana.Signature{1}

// ProbeHistory finds out whether the node keeps the history that a receipt is
// written from. If it does not, the error is an *Error whose NoHistory is true.
// After one good answer it asks no more.
func (c *Client) ProbeHistory(ctx context.Context) error {
	if c.history.Load() {
		return nil
	}
	_, err := c.statuses(ctx, unused)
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
}

// Signatures lists one page of the transactions that named an address, newest
// first. A page shorter than its limit is the last that this node has.
func (c *Client) Signatures(ctx context.Context, address solana.PublicKey, page Page) ([]Mention, error) {
	type entry struct {
		Signature *solana.Signature
		Slot      *uint64
		Err       json.RawMessage
		BlockTime unixTime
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
		mentions = append(mentions, Mention{*e.Signature, *e.Slot, c.describe(e.Err), e.BlockTime.time()})
	}
	return mentions, err
}
