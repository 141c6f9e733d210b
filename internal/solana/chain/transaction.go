package chain

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/gagliardetto/solana-go"
	"golang.org/x/sync/errgroup"

	"github.com/pinbuy/pinbuy/receipt"
)

// Send offers signed bytes to the node. Success means queued or already
// processed, and an error proves nothing: only Status tells what happened.
//
// It tries once. The price can change during a wait, so whether to send again
// is the caller's decision.
func (c *Client) Send(ctx context.Context, signed []byte) error {
	cfg := config{Encoding: "base64", PreflightCommitment: c.commitment, MinContextSlot: c.floor(c.commitment)}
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
	var tx receipt.Transaction
	_, err := call(ctx, c, request[record]{
		method: "getTransaction",
		// No minContextSlot: Superbank rejects it here, and a null proves nothing anyway.
		params: []any{signature, config{Encoding: "base64", Commitment: Finalized, MaxVersion: 1}},
		null:   ErrNoTransaction,
		check:  func(r record) (err error) { tx, err = c.transactionOf(r); return err },
	})
	return tx, err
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
		LoadedAddresses                     struct{ Writable, Readonly []key }
	}
}

type tokenBalance struct {
	AccountIndex  uint8
	UITokenAmount struct {
		Amount *uint64 `json:",string"`
	}
}

func (c *Client) transactionOf(r record) (receipt.Transaction, error) {
	m := r.Meta
	if r.Slot == nil || m.Err == nil || m.Fee == nil || len(m.PreBalances) == 0 || len(m.PreBalances) != len(m.PostBalances) {
		return receipt.Transaction{}, errIncomplete
	}
	decoded, err := solana.TransactionFromBytes(r.Transaction)
	if err != nil {
		return receipt.Transaction{}, errors.New("the answer's bytes are not a transaction")
	}
	tx := receipt.Transaction{
		Bytes: r.Transaction, Slot: *r.Slot, Error: c.describe(m.Err), FeeLamports: *m.Fee, BlockTime: r.BlockTime.time(),
		Payer:  receipt.Change{Before: m.PreBalances[0], After: m.PostBalances[0]},
		Tokens: map[solana.PublicKey]receipt.Change{},
	}
	// Without the lists, a payment would read as nothing moved.
	if tx.Error == "" && (m.PreTokenBalances == nil || m.PostTokenBalances == nil) {
		return receipt.Transaction{}, errIncomplete
	}
	// An account that the transaction creates or closes is in one list only, and
	// counts as zero in the other.
	keys := decoded.Message.AccountKeys
	for _, loaded := range slices.Concat(m.LoadedAddresses.Writable, m.LoadedAddresses.Readonly) {
		keys = append(keys, solana.PublicKey(loaded))
	}
	for i, b := range slices.Concat(m.PreTokenBalances, m.PostTokenBalances) {
		if int(b.AccountIndex) >= len(keys) || b.UITokenAmount.Amount == nil {
			return receipt.Transaction{}, errIncomplete
		}
		change := tx.Tokens[keys[b.AccountIndex]]
		if i < len(m.PreTokenBalances) {
			change.Before = *b.UITokenAmount.Amount
		} else {
			change.After = *b.UITokenAmount.Amount
		}
		tx.Tokens[keys[b.AccountIndex]] = change
	}
	return tx, nil
}

// Horizon returns how far the node's finalized chain and its history reach.
func (c *Client) Horizon(ctx context.Context) (receipt.Horizon, error) {
	// Unlike getBlockHeight, getEpochInfo gives a height and a slot of one block.
	type epoch struct{ BlockHeight, AbsoluteSlot *uint64 }
	var tip epoch
	var first uint64
	floor := c.floor(Finalized)
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() (err error) {
		tip, err = call(ctx, c, request[epoch]{
			method: "getEpochInfo", params: []any{config{Commitment: Finalized, MinContextSlot: floor}},
			check: func(e epoch) error {
				if e.BlockHeight == nil || e.AbsoluteSlot == nil {
					return errIncomplete
				}
				return reached(*e.AbsoluteSlot, floor)
			},
		})
		return err
	})
	g.Go(func() (err error) {
		first, err = call(ctx, c, request[uint64]{method: "getFirstAvailableBlock"})
		return err
	})
	if err := g.Wait(); err != nil {
		return receipt.Horizon{}, err
	}
	c.saw(Finalized, *tip.AbsoluteSlot)
	return receipt.Horizon{Height: *tip.BlockHeight, Slot: *tip.AbsoluteSlot, FirstSlot: first}, nil
}
