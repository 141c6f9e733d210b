package chain

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/receipt"
)

// Send offers signed bytes to the node. Success means queued or already
// processed, and an error proves nothing: only Status tells what happened.
//
// It tries once. The price can change during a wait, so whether to send again
// is the caller's decision.
func (c *Client) Send(ctx context.Context, signed []byte) error {
	cfg := config{Encoding: "base64", PreflightCommitment: c.commitment, MinContextSlot: c.Floor(c.commitment)}
	// The signature is in the bytes; the one that the node returns is only a claim.
	_, err := call(ctx, c, request[json.RawMessage]{method: "sendTransaction", params: []any{signed, cfg}, once: true})
	if e, ok := errors.AsType[*Error](err); ok && e.Status == http.StatusOK && e.Preflight == "AlreadyProcessed" {
		return nil
	}
	return err
}

// Transaction returns the finalized record of a transaction, or an error that
// wraps ErrNoTransaction. The caller must compare the bytes with its own.
func (c *Client) Transaction(ctx context.Context, signature solana.Signature) (receipt.Transaction, error) {
	entry, err := c.entry(ctx, Finalized, signature, ErrNoTransaction)
	return entry.Transaction, err
}

// An Entry is a transaction's record with what it takes to read it without a pin.
type Entry struct {
	receipt.Transaction
	Keys      []solana.PublicKey               // the message's, then those of its lookup tables
	Ownership map[solana.PublicKey]TokenHolder // by token account, where the node gives it
	Logs      []string                         // which a node may cut short or leave out
}

// A TokenHolder says whose a token account was, and of which token.
type TokenHolder struct {
	Owner, Mint solana.PublicKey
	Decimals    uint8
}

// Lookup is Transaction for a signature that may well be on no chain: it takes
// the node's first null for its answer, and then reports false.
func (c *Client) Lookup(ctx context.Context, signature solana.Signature) (Entry, bool, error) {
	return c.LookupAt(ctx, Finalized, signature)
}

// LookupAt is Lookup for a transaction that need not be final yet.
func (c *Client) LookupAt(ctx context.Context, level Commitment, signature solana.Signature) (Entry, bool, error) {
	entry, err := c.entry(ctx, level, signature, nil)
	return entry, err == nil && entry.Bytes != nil, err
}

func (c *Client) entry(
	ctx context.Context, level Commitment, signature solana.Signature, null error,
) (entry Entry, err error) {
	_, err = call(ctx, c, request[record]{
		method: "getTransaction",
		// No minContextSlot: Superbank rejects it here, and a null proves nothing anyway.
		params: []any{signature, config{Encoding: "base64", Commitment: level, MaxVersion: 1}},
		null:   null, nullable: null == nil,
		check: func(r record) (err error) { entry, err = c.entryOf(r); return err },
	})
	return entry, err
}

// A record is getTransaction's answer.
type record struct {
	Slot        *uint64
	BlockTime   unixTime
	Transaction blob
	Meta        struct {
		Err                                 json.RawMessage
		Fee                                 *uint64
		PreBalances, PostBalances           []uint64
		PreTokenBalances, PostTokenBalances []tokenBalance
		LogMessages                         []string
		LoadedAddresses                     struct{ Writable, Readonly []solana.PublicKey }
	}
}

type tokenBalance struct {
	AccountIndex  uint8
	Owner, Mint   *solana.PublicKey
	UITokenAmount struct {
		Amount   *uint64 `json:",string"`
		Decimals uint8
	}
}

func (c *Client) entryOf(r record) (Entry, error) {
	m := r.Meta
	hasBalances := len(m.PreBalances) > 0 && len(m.PreBalances) == len(m.PostBalances)
	if r.Slot == nil || m.Err == nil || m.Fee == nil || !hasBalances {
		return Entry{}, errIncomplete
	}
	decoded, err := solana.TransactionFromBytes(r.Transaction)
	if err != nil {
		return Entry{}, errors.New("the answer's bytes are not a transaction")
	}
	tx := receipt.Transaction{
		Bytes: r.Transaction, Slot: *r.Slot, Error: c.describe(m.Err), FeeLamports: *m.Fee, BlockTime: r.BlockTime.time(),
		Payer:  receipt.Change{Before: m.PreBalances[0], After: m.PostBalances[0]},
		Tokens: map[solana.PublicKey]receipt.Change{},
	}
	// Without the lists, a payment would read as nothing moved.
	if tx.Error == "" && (m.PreTokenBalances == nil || m.PostTokenBalances == nil) {
		return Entry{}, errIncomplete
	}
	// An account that the transaction creates or closes is in one list only, and
	// counts as zero in the other.
	keys := slices.Concat(decoded.Message.AccountKeys, m.LoadedAddresses.Writable, m.LoadedAddresses.Readonly)
	holders := map[solana.PublicKey]TokenHolder{}
	for i, b := range slices.Concat(m.PreTokenBalances, m.PostTokenBalances) {
		if int(b.AccountIndex) >= len(keys) || b.UITokenAmount.Amount == nil {
			return Entry{}, errIncomplete
		}
		change := tx.Tokens[keys[b.AccountIndex]]
		if i < len(m.PreTokenBalances) {
			change.Before = *b.UITokenAmount.Amount
		} else {
			change.After = *b.UITokenAmount.Amount
		}
		tx.Tokens[keys[b.AccountIndex]] = change
		if b.Owner != nil && b.Mint != nil {
			holders[keys[b.AccountIndex]] = TokenHolder{*b.Owner, *b.Mint, b.UITokenAmount.Decimals}
		}
	}
	return Entry{Transaction: tx, Keys: keys, Ownership: holders, Logs: m.LogMessages}, nil
}
