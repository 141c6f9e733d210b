package buyer

import (
	"context"
	"errors"
	"fmt"

	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/receipt"
)

const (
	// expiryMargin is added to a blockhash's last valid height, in blocks.
	expiryMargin = 32
	// blockhashLife is in blocks, so at least as many slots pass before an expiry.
	blockhashLife = 150
	// statusCache is how many slots back a node knows every status by heart.
	// Beyond it, a node whose storage fails answers null, as for "never landed".
	statusCache = 300
)

// past reports whether the finalized chain has left the bytes behind for good.
// The slots must agree, or one wrong height would call live bytes expired.
func (s *settlement) past(h receipt.Horizon) bool {
	return h.Height > expiryMargin && h.Height-expiryMargin > s.signed.LastValidHeight &&
		h.Slot > blockhashLife && h.Slot-blockhashLife > s.signed.Slot
}

// expiry proves that bytes which can no longer land never did. A wrong proof
// lets the request pay twice, so every gap in it is a doubt.
func (s *settlement) expiry(ctx context.Context, horizon receipt.Horizon) (journal.End, error) {
	expired := journal.End{
		Kind:   string(Expired),
		Detail: fmt.Sprintf("it was valid until height %d, and the final chain is at %d without it", s.signed.LastValidHeight, horizon.Height),
	}
	status, recent, doubt := s.absence(ctx, s.node, horizon)
	if status.Seen && status.Final {
		return s.final(ctx, s.node, status)
	}
	if s.signed.Served && s.settings.RPC == "" && s.config.Chain == nil {
		return expired, fmt.Errorf("%w: it was sent to a served sandbox; pass the same --rpc", errUnprovable)
	}
	if s.second != nil {
		status, secondDoubt := s.secondOpinion(ctx)
		if status.Seen && status.Final {
			return s.final(ctx, s.second, status)
		}
		if secondDoubt != nil {
			return expired, fmt.Errorf("the witness node: %w", secondDoubt)
		}
		if errors.Is(doubt, errUnprovable) && s.storeWitness(ctx, horizon, false) == nil {
			return expired, nil // our node has no history, but two others agree
		}
		return expired, doubt
	}
	if doubt != nil {
		return expired, doubt
	}
	return expired, s.storeWitness(ctx, horizon, recent)
}

// absence asks a node that is past the expiry for the status. No error means
// an explicit null from a node whose history covers the bytes' whole life, and
// recent that it needed no storage for that.
func (s *settlement) absence(ctx context.Context, node Chain, horizon receipt.Horizon) (_ receipt.Status, recent bool, _ error) {
	status, err := node.Status(ctx, s.signed.Signature)
	recent = status.NodeSlot <= s.signed.Slot+statusCache
	switch {
	case err != nil:
		return receipt.Status{}, false, err
	case status.Seen:
		err = errors.New("it is in a block that is not final yet")
	case status.NodeSlot < horizon.Slot:
		err = errors.New("the node that answered is behind the final chain")
	case !recent && horizon.FirstSlot > s.signed.Slot:
		err = fmt.Errorf("%w: the node's history starts at slot %d, after the signing at %d", errUnprovable, horizon.FirstSlot, s.signed.Slot)
	}
	return status, recent, err
}

func (s *settlement) secondOpinion(ctx context.Context) (receipt.Status, error) {
	if err := confirm(ctx, s.second, s.record.Asked.Network); err != nil {
		return receipt.Status{}, err
	}
	horizon, err := s.second.Horizon(ctx)
	if err != nil {
		return receipt.Status{}, err
	}
	if !s.past(horizon) {
		return receipt.Status{}, errors.New("it has not passed the expiry yet")
	}
	status, _, err := s.absence(ctx, s.second, horizon)
	return status, err
}

// storeWitness asks the store's own list of sales, counted from the first read.
// A recent null needs no support from it, but must not be contradicted.
func (s *settlement) storeWitness(ctx context.Context, horizon receipt.Horizon, recent bool) error {
	after, err := s.node.Read(ctx, *s.record.Pin, horizon.Slot)
	switch {
	case err != nil:
		return err
	case after.Slot < horizon.Slot:
		return errors.New("the node that answered is behind the final chain")
	case receipt.Absent(*s.record.Pin, s.signed.Before, after):
		return nil
	case recent:
		if strays, err := s.straySales(after); err != nil || strays == 0 {
			return err
		}
	}
	return fmt.Errorf("%w: the store's sales cannot rule it out; name a second node with --witness-rpc", errUnprovable)
}

// straySales counts the listed sales that look like this purchase and that no
// other receipt in the journal accounts for.
func (s *settlement) straySales(after receipt.Read) (strays uint64, err error) {
	p, before := s.record.Pin, s.signed.Before
	for _, sale := range after.Sales {
		if sale.ID >= before.TotalPurchases && sale.Buyer == p.Buyer && sale.Product == p.Product && sale.Table == p.Table {
			strays++
		}
	}
	seen := 0
	err = s.journal.Each(func(other journal.Record) bool {
		if other.End != nil && paid(other) {
			made := other.End.Receipt
			if made.Slot > before.Slot && made.Slot <= after.Slot && made.Network == p.Network &&
				made.Buyer == p.Buyer && made.Store == p.Store && made.Product == p.Product && made.Table == p.Table {
				strays -= min(strays, made.Quantity)
			}
		}
		seen++
		return strays > 0 && seen < recentRecords
	})
	return strays, err
}
