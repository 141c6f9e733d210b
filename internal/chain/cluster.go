package chain

import (
	"context"
	"encoding/json"
	"time"

	"github.com/gagliardetto/solana-go"
)

// Cluster returns the node's genesis hash. It asks until it has had one answer.
func (c *Client) Cluster(ctx context.Context) (solana.Hash, error) {
	if known := c.genesis.Load(); known != nil {
		return *known, nil
	}
	hash, err := call(ctx, c, request[solana.Hash]{method: "getGenesisHash"})
	if err == nil {
		c.genesis.Store(&hash)
	}
	return hash, err
}

// The rate of rent changes only with an epoch, which lasts many hours.
const rentLifetime = 5 * time.Minute

type rent struct {
	lamports uint64
	asked    time.Time
}

// Rent returns the lamports that an account with size bytes of data must hold.
func (c *Client) Rent(ctx context.Context, size uint64) (uint64, error) {
	c.mu.Lock()
	known := c.rents[size]
	c.mu.Unlock()
	if time.Since(known.asked) < rentLifetime {
		return known.lamports, nil
	}
	lamports, err := call(ctx, c, request[uint64]{
		method: "getMinimumBalanceForRentExemption", params: []any{size, config{Commitment: c.commitment}},
	})
	if err != nil {
		return 0, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rents[size] = rent{lamports, time.Now()}
	return lamports, nil
}

// Blockhash returns the latest blockhash and the last height at which it is valid.
func (c *Client) Blockhash(ctx context.Context) (solana.Hash, uint64, error) {
	b, _, err := c.latest(ctx)
	return b.Blockhash, b.LastValidBlockHeight, err
}

type blockhash struct {
	Blockhash            solana.Hash
	LastValidBlockHeight uint64
}

func (c *Client) latest(ctx context.Context) (blockhash, uint64, error) {
	return callAt(ctx, c, request[blockhash]{method: "getLatestBlockhash", check: func(b blockhash) error {
		// A missing height would make live bytes look long expired.
		if b.Blockhash.IsZero() || b.LastValidBlockHeight == 0 {
			return errIncomplete
		}
		return nil
	}}, c.current())
}

// Airdrop asks the node's faucet for lamports. It asks once: a faucet's limit
// lasts hours, and each refused request counts against it.
func (c *Client) Airdrop(ctx context.Context, to solana.PublicKey, lamports uint64) (solana.Signature, error) {
	return call(ctx, c, request[solana.Signature]{
		method: "requestAirdrop", params: []any{to, lamports, config{Commitment: c.commitment}}, once: true,
	})
}

// Advance makes a sandbox seal blocks at once. No other node knows the method.
func (c *Client) Advance(ctx context.Context, blocks uint64) error {
	_, err := call(ctx, c, request[json.RawMessage]{method: "sandboxAdvance", params: []any{blocks}, once: true})
	return err
}
