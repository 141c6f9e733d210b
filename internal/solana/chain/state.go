package chain

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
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

// An Account is what stands at an address. It is zero if nothing does.
type Account struct {
	Exists   bool
	Owner    solana.PublicKey
	Lamports uint64
	Data     []byte
}

// Accounts reads up to 100 accounts from one slot, in the order asked.
func (c *Client) Accounts(ctx context.Context, keys ...solana.PublicKey) ([]Account, error) {
	accounts, _, err := c.accounts(ctx, 0, keys...)
	return accounts, err
}

func (c *Client) accounts(ctx context.Context, minSlot uint64, keys ...solana.PublicKey) ([]Account, uint64, error) {
	type entry struct {
		Owner    *solana.PublicKey
		Lamports *uint64
		Data     *blob
	}
	cfg := c.current()
	cfg.Encoding, cfg.MinContextSlot = "base64", max(cfg.MinContextSlot, minSlot)
	entries, slot, err := callAt(ctx, c, request[[]*entry]{
		method: "getMultipleAccounts", params: []any{keys},
		check: func(entries []*entry) error {
			for _, e := range entries {
				if e != nil && (e.Owner == nil || e.Lamports == nil || e.Data == nil) {
					return errIncomplete
				}
			}
			return counted(len(entries), len(keys))
		},
	}, cfg)
	if err != nil {
		return nil, 0, err
	}
	accounts := make([]Account, len(entries))
	for i, e := range entries {
		if e != nil {
			accounts[i] = Account{Exists: true, Owner: *e.Owner, Lamports: *e.Lamports, Data: *e.Data}
		}
	}
	return accounts, slot, nil
}

// A blob is bytes in the node's form: ["…", "base64"].
type blob []byte

func (b *blob) UnmarshalJSON(data []byte) (err error) {
	var pair [2]string
	if json.Unmarshal(data, &pair) != nil || pair[1] != "base64" {
		return errors.New("the answer's bytes are not in base64")
	}
	*b, err = base64.StdEncoding.DecodeString(pair[0])
	return err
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
