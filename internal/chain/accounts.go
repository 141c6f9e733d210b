package chain

import (
	"context"
	"errors"
	"slices"

	"github.com/gagliardetto/solana-go"
	"golang.org/x/sync/errgroup"
)

// keyCaps are the sizes of one read, tried in turn until the node takes one:
// Solana's own limit comes first, 10 is PublicNode's, and 5 is that of QuickNode's free plan.
var keyCaps = []int{100, 20, 10, 5, 2}

// sideBySide bounds the calls that one read has in flight.
const sideBySide = 8

// An Account is what stands at an address. Only Slot is set if nothing does.
type Account struct {
	Exists   bool
	Owner    solana.PublicKey
	Lamports uint64
	Data     []byte
	Slot     uint64 // of the answer that held this account
}

// An accountEntry is an account as a node writes it.
type accountEntry struct {
	Owner    *solana.PublicKey
	Lamports *uint64
	Data     *blob
}

func (e *accountEntry) complete() bool {
	return e != nil && e.Owner != nil && e.Lamports != nil && e.Data != nil
}

func (e *accountEntry) at(slot uint64) Account {
	if e == nil {
		return Account{Slot: slot}
	}
	return Account{Exists: true, Owner: *e.Owner, Lamports: *e.Lamports, Data: *e.Data, Slot: slot}
}

// Accounts is AccountsAt at the client's commitment.
func (c *Client) Accounts(ctx context.Context, keys ...solana.PublicKey) ([]Account, error) {
	accounts, _, err := c.accounts(ctx, 0, keys...)
	return accounts, err
}

func (c *Client) accounts(ctx context.Context, minSlot uint64, keys ...solana.PublicKey) ([]Account, uint64, error) {
	return c.AccountsAt(ctx, c.commitment, minSlot, keys...)
}

// AccountsAt reads any number of accounts, in the order asked and no older than
// minSlot. More than the node takes in one call are read in parts, which can come
// from different slots; the slot returned is the lowest. The first two keys
// always share a part.
func (c *Client) AccountsAt(
	ctx context.Context, level Commitment, minSlot uint64, keys ...solana.PublicKey,
) ([]Account, uint64, error) {
	cfg := config{Encoding: "base64", Commitment: level, MinContextSlot: max(c.Floor(level), minSlot)}
	for {
		size := min(c.KeyCap(), len(keys))
		if size == 0 {
			return nil, cfg.MinContextSlot, nil
		}
		accounts, err := c.readInParts(ctx, cfg, keys, size)
		if e, ok := errors.AsType[*Error](err); ok && e.tooManyKeys() && c.lowerKeyCap(size) {
			continue
		}
		if err != nil {
			return nil, 0, err
		}
		lowest := accounts[0].Slot
		for _, a := range accounts {
			lowest = min(lowest, a.Slot)
		}
		return accounts, lowest, nil
	}
}

// KeyCap returns how many accounts the client now asks for in one call.
func (c *Client) KeyCap() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.maxKeys
}

// lowerKeyCap remembers a size that the node refused, and reports whether a smaller one is left.
func (c *Client) lowerKeyCap(refused int) bool {
	i := slices.IndexFunc(keyCaps, func(size int) bool { return size < refused })
	if i < 0 {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.maxKeys = min(c.maxKeys, keyCaps[i])
	return true
}

func (c *Client) readInParts(ctx context.Context, cfg config, keys []solana.PublicKey, size int) ([]Account, error) {
	accounts := make([]Account, len(keys))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(sideBySide)
	for start := 0; start < len(keys); start += size {
		part := keys[start:min(start+size, len(keys))]
		g.Go(func() error {
			entries, slot, err := callAt(ctx, c, request[[]*accountEntry]{
				method: "getMultipleAccounts", params: []any{part},
				check: func(entries []*accountEntry) error {
					if slices.ContainsFunc(entries, func(e *accountEntry) bool { return e != nil && !e.complete() }) {
						return errIncomplete
					}
					return counted(len(entries), len(part))
				},
			}, cfg)
			for i, e := range entries {
				accounts[start+i] = e.at(slot)
			}
			return err
		})
	}
	return accounts, g.Wait()
}
