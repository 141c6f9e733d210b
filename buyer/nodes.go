package buyer

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// A Lister is a Chain that can list an account's transactions, as the JSON-RPC
// method getSignaturesForAddress does. Every Chain should be one. Without it a
// URL is refused before anything is signed, a lost purchase stays pending, and
// payments that the journal lacks go unnoticed.
type Lister interface {
	// Signatures lists one page of the transactions that named an address, newest
	// first. A page shorter than its limit must be the last that the node has.
	Signatures(ctx context.Context, address solana.PublicKey, page receipt.Page) ([]receipt.Mention, error)
}

// nodes returns the engine's sources of evidence.
func (b *Buyer) nodes() (nodes payment.Nodes, err error) {
	own, err := b.chain()
	if err != nil {
		return nodes, err
	}
	name := payment.Host("the program's own Chain")
	if b.config.Chain != nil && b.settings.RPC != "" && b.config.Witness == nil {
		if wrapped, err := b.links.Node(); err == nil { // most likely what the Chain asks
			name = builtInNode{wrapped}.Host()
		}
	}
	nodes.Own = asNode(own, name)
	if b.settings.Network == pin.Sandbox {
		nodes.Served, nodes.Embedded = b.settings.RPC != "", b.settings.RPC == "" && b.config.Chain == nil
	}
	witness := b.config.Witness
	if witness == nil && b.settings.WitnessRPC != "" {
		if witness, err = b.links.Witness(); err != nil {
			return nodes, err
		}
	}
	if witness != nil {
		nodes.Witness = asNode(witness, "the program's own Witness")
	}
	return nodes, nil
}

// A builtInNode is our own client as the engine sees it.
type builtInNode struct{ *chain.Client }

func (n builtInNode) Host() payment.Host { return payment.Host(n.Machine()) }

func (n builtInNode) Signatures(ctx context.Context, address solana.PublicKey, page receipt.Page) ([]receipt.Mention, error) {
	return list(ctx, n.Client, address, page)
}

// list marks the error of a node that will never list.
func list(ctx context.Context, node Lister, address solana.PublicKey, page receipt.Page) ([]receipt.Mention, error) {
	mentions, err := node.Signatures(ctx, address, page)
	if chain.Withheld(err) {
		return nil, fmt.Errorf("%w: %w", payment.ErrNoListing, err)
	}
	return mentions, err
}

// A customNode is a caller's Chain as the engine sees it.
type customNode struct {
	Chain
	host    payment.Host
	genesis atomic.Pointer[solana.Hash]
}

func asNode(c Chain, name payment.Host) payment.Node {
	if client, ok := c.(*chain.Client); ok {
		return builtInNode{client}
	}
	return &customNode{Chain: c, host: name}
}

func (n *customNode) Host() payment.Host { return n.host }

func (n *customNode) Cluster(ctx context.Context) (solana.Hash, error) {
	if known := n.genesis.Load(); known != nil {
		return *known, nil
	}
	genesis, err := n.Chain.Cluster(ctx)
	if err == nil {
		n.genesis.Store(&genesis)
	}
	return genesis, err
}

func (n *customNode) Signatures(ctx context.Context, address solana.PublicKey, page receipt.Page) ([]receipt.Mention, error) {
	lister, lists := n.Chain.(Lister)
	if !lists {
		return nil, fmt.Errorf("%w: %s is no buyer.Lister: %w", payment.ErrNoListing, n.host, errors.ErrUnsupported)
	}
	return list(ctx, lister, address, page)
}

// ReadFinal can only ask a Chain for a slot no older than a finalized one. What
// that adds is other transactions, which can delay a proof but not make one.
func (n *customNode) ReadFinal(ctx context.Context, p pin.Pin, minSlot uint64) (receipt.Read, error) {
	return n.Read(ctx, p, minSlot)
}

// chainTime returns the chain's time, or zero if the node does not soon tell it.
// It serves what must also work offline.
func (b *Buyer) chainTime() time.Time {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	node, _ := b.chain()
	client, ok := node.(*chain.Client)
	if !ok || client == nil {
		return time.Time{}
	}
	if genesis, err := client.Cluster(ctx); err != nil || b.settings.Network.Confirm(genesis) != nil {
		return time.Time{}
	}
	now, _ := client.Time(ctx)
	return now
}
