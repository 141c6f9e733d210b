package chain

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/gagliardetto/solana-go"
	"golang.org/x/sync/errgroup"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/receipt"
)

// nobody is an address that no key signs for and that holds nothing.
var nobody = solana.PublicKey{1, 1}

// Version returns what the node says that it runs, safe to print.
func (c *Client) Version(ctx context.Context) (string, error) {
	type version struct {
		Core string `json:"solana-core"`
	}
	v, err := call(ctx, c, request[version]{method: "getVersion"})
	return text.Cut(c.clean(v.Core), 40), err
}

// FinalityLag returns by how many slots the finalized chain trails the confirmed one.
func (c *Client) FinalityLag(ctx context.Context) (uint64, error) {
	var confirmed, finalized epoch
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() (err error) { confirmed, err = c.tip(ctx, Confirmed); return err })
	g.Go(func() (err error) { finalized, err = c.tip(ctx, Finalized); return err })
	if err := g.Wait(); err != nil {
		return 0, err
	}
	return *confirmed.AbsoluteSlot - min(*confirmed.AbsoluteSlot, *finalized.AbsoluteSlot), nil
}

// ProbeKeyCap finds how many accounts the node lets the client read in one call.
func (c *Client) ProbeKeyCap(ctx context.Context) (int, error) {
	cfg := c.current()
	cfg.Encoding = "base64"
	for {
		keys := make([]solana.PublicKey, c.KeyCap())
		for i := range keys {
			keys[i] = solana.PublicKey{1, 1, byte(i)}
		}
		_, err := c.readInParts(ctx, cfg, keys, len(keys))
		if e, ok := errors.AsType[*Error](err); !ok || !e.tooManyKeys() || !c.lowerKeyCap(len(keys)) {
			return len(keys), err
		}
	}
}

// ProbeChecks makes the calls that come before a signature, with their real
// options, for unsigned bytes that move nothing.
func (c *Client) ProbeChecks(ctx context.Context) error {
	hash, _, err := c.Blockhash(ctx)
	if err != nil {
		return err
	}
	unsigned, err := program.Unsigned(nobody, hash, program.SendLamports(nobody, nobody, 0))
	if err != nil {
		return err
	}
	cfg := c.current()
	_, _, invalid := callAt(ctx, c, request[bool]{method: "isBlockhashValid", params: []any{hash}}, cfg)
	cfg.Encoding = "base64"
	simulation := request[json.RawMessage]{method: "simulateTransaction", params: []any{unsigned}}
	_, _, unsimulated := callAt(ctx, c, simulation, cfg)
	return errors.Join(invalid, unsimulated)
}

// ProbeReceipts asks for a transaction, as a receipt does.
func (c *Client) ProbeReceipts(ctx context.Context) error {
	_, _, err := c.Lookup(ctx, Unused)
	return err
}

// ProbeListings asks for an address's transactions.
func (c *Client) ProbeListings(ctx context.Context) error {
	_, err := c.Signatures(ctx, nobody, receipt.Page{Final: true, Limit: 1})
	return err
}

// Objection returns the 429 for which calls to the node's host are being slowed, or nil.
func (c *Client) Objection() *Error {
	objection, _ := c.pacer.state()
	return objection
}
