package payment

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/receipt"
)

// abandonedMayLand is ample time from an attempt's start to the end of its
// blockhash. It only bounds how far back the journal is read.
const abandonedMayLand = 10 * time.Minute

// An inquiry reads the Evidence for one payment. It decides only what is worth
// reading: whatever it leaves out or gets no answer to, Judge counts as missing.
type inquiry struct {
	*Engine
	nodes   Nodes
	courier Courier
}

// gather asks our own node and, where that leaves a doubt which will not pass
// by itself, the witness and the paying account. Without withHorizon it is a
// quick poll, which can find a landing but no expiry.
func (q inquiry) gather(ctx context.Context, s State, withHorizon bool) Evidence {
	e := Evidence{Payment: s, Embedded: q.nodes.Embedded, Node: q.hear(ctx, q.nodes.Own, s, withHorizon)}
	outlived := !e.Node.seen() && s.Signed.Outlived(e.Node.Horizon)
	lacksRecord := e.Node.seen() && e.Node.Sighting.Final && Judge(e).Gap != nil
	if q.nodes.Witness != nil && (outlived || lacksRecord) {
		e.Witness = new(q.hear(ctx, q.nodes.Witness, s, outlived))
	}
	if outlived {
		var err error
		e.Account, err = q.account(ctx, s, e.Node.Horizon.Slot)
		e.Node.Trouble = cmp.Or(e.Node.Trouble, err)
	}
	e.Now = time.Now()
	return e
}

// hear takes one node's testimony. The horizon comes before the sighting, so
// that "not seen" is an answer from after the expiry.
func (q inquiry) hear(ctx context.Context, node Node, s State, withHorizon bool) (t Testimony) {
	t.Host = node.Host()
	var genesis solana.Hash
	if genesis, t.Trouble = node.Cluster(ctx); t.Trouble != nil {
		return t
	}
	if t.Genesis = genesis; t.serves(s.Asked.Network) != nil {
		return t
	}
	if withHorizon {
		var horizon receipt.Horizon
		if horizon, t.Trouble = node.Horizon(ctx); t.Trouble == nil {
			t.Horizon = horizon
		}
	}
	sighting, err := q.courier.Find(ctx, node, s)
	if err != nil {
		t.Trouble = err
		return t
	}
	if t.Sighting = &sighting; sighting.Seen && sighting.Final {
		t.Transaction, t.Receipt, t.Trouble = q.record(ctx, node, s, sighting)
	}
	return t
}

// record makes the two chain reads of a receipt, side by side.
func (q inquiry) record(ctx context.Context, node Node, s State, at Sighting) (*receipt.Transaction, *receipt.Receipt, error) {
	var (
		reads  sync.WaitGroup
		after  receipt.Read
		noRead error
	)
	reads.Go(func() { after, noRead = node.ReadFinal(ctx, *s.Pin, at.Slot) })
	tx, err := node.Transaction(ctx, at.Signature)
	reads.Wait()
	if err != nil {
		return nil, nil, err
	}
	if noRead != nil {
		return &tx, nil, noRead
	}
	made, err := q.courier.Reconcile(s, tx, after)
	if err != nil {
		return &tx, nil, err
	}
	return &tx, &made, nil
}

// account reads the paying token account, and then the wallet's other payments.
// In that order, each that has moved the balance is already in the journal.
func (q inquiry) account(ctx context.Context, s State, minSlot uint64) (*Account, error) {
	after, err := q.nodes.Own.ReadFinal(ctx, *s.Pin, minSlot)
	if err != nil {
		return nil, err
	}
	account := &Account{Slot: after.Slot, BalanceRaw: after.BuyerRaw}
	var unsettled []State
	err = q.Journal.Each(ctx, func(other State) bool {
		switch a, b := other.Asked, s.Asked; {
		case other.Seq == s.Seq || a.Network != b.Network || a.Buyer != b.Buyer || a.Mint != b.Mint:
		case other.Paid():
			account.Known = append(account.Known, *other.End.Receipt)
		case other.Phase() == PhaseReleased || other.Phase() == PhaseAbandoned:
			unsettled = append(unsettled, other)
		}
		return other.Seq > s.OldestOpen || s.At.Sub(other.At) < abandonedMayLand
	})
	if err != nil {
		return nil, err
	}
	// A payment that has landed explains its debit before anyone has settled it.
	// The node is asked about one only while the balance is still unaccounted for.
	for _, other := range unsettled {
		if before := s.Signed.Before; account.restored(before.Slot) == before.BuyerRaw {
			break
		}
		courier, err := q.Courier(other)
		if err != nil {
			continue
		}
		t := inquiry{Engine: q.Engine, courier: courier}.hear(ctx, q.nodes.Own, other, false)
		if end := Judge(Evidence{Payment: other, Node: t}).end; end != nil && end.Receipt != nil {
			account.Known = append(account.Known, *end.Receipt)
		} else if t.Sighting == nil || t.Sighting.Seen {
			account.Unsettled = true
		}
	}
	account.Sales = q.courier.Sales(s, after, account.Known)
	return account, nil
}
