package buyer

import (
	"context"
	"errors"
	"fmt"
	"net/url"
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

// A Hosted is a Chain that names its host, such as "node.example.org" or
// "127.0.0.1:8899". A payment cannot expire until the witness of its signing has
// agreed, and that witness is known by its host. Without this, any witness will do.
type Hosted interface {
	Host() string
}

// A Clock is a Chain that tells the chain's time. Without it, Spending and Abandon
// estimate that time from the last that a purchase saw.
type Clock interface {
	Time(ctx context.Context) (time.Time, error)
}

const unnamedChain payment.Host = "the program's own Chain"

// nodes returns the engine's sources of evidence.
func (b *Buyer) nodes() (payment.Nodes, error) {
	own, err := b.ownNode()
	if err != nil {
		return payment.Nodes{}, err
	}
	_, lists := b.config.Chain.(Lister)
	nodes := payment.Nodes{Own: own, OwnCannotList: b.config.Chain != nil && !lists}
	switch {
	case b.config.Witness != nil:
		nodes.Witness = newCustomNode(b.config.Witness, payment.UnnamedWitness)
	case b.settings.WitnessRPC != "":
		client, err := b.home.Witness()
		if err != nil {
			return payment.Nodes{}, err
		}
		nodes.Witness = builtInNode{client, payment.Host(client.Machine())}
	}
	return nodes, nil
}

func (b *Buyer) ownNode() (payment.Node, error) {
	if b.config.Chain != nil {
		return newCustomNode(b.config.Chain, unnamedChain), nil
	}
	client, err := b.home.Node()
	if err != nil {
		return nil, err
	}
	if b.settings.Network == pin.Sandbox && b.settings.RPC == "" {
		return builtInNode{client, payment.Private}, nil
	}
	return builtInNode{client, payment.Host(client.Machine())}, nil
}

// A builtInNode is our own client as the engine sees it.
type builtInNode struct {
	*chain.Client
	host payment.Host
}

func (n builtInNode) Host() payment.Host { return n.host }

func (n builtInNode) Signatures(
	ctx context.Context, address solana.PublicKey, page receipt.Page,
) ([]receipt.Mention, error) {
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

func newCustomNode(c Chain, unnamed payment.Host) *customNode {
	node := &customNode{Chain: c, host: unnamed}
	if hosted, ok := c.(Hosted); ok && hosted.Host() != "" {
		node.host = payment.Host(chain.MachineOf(&url.URL{Scheme: "http", Host: hosted.Host()}))
	}
	return node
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

func (n *customNode) Signatures(
	ctx context.Context, address solana.PublicKey, page receipt.Page,
) ([]receipt.Mention, error) {
	lister, lists := n.Chain.(Lister)
	if !lists {
		return nil, fmt.Errorf("%w: %s is no buyer.Lister: %w", payment.ErrNoListing, n.host, errors.ErrUnsupported)
	}
	return list(ctx, lister, address, page)
}

// ReadFinal can only ask a Chain for a slot no older than a finalized one. A
// statement that closes with such a read waits until its slot is final.
func (n *customNode) ReadFinal(ctx context.Context, p pin.Pin, minSlot uint64) (receipt.Read, error) {
	return n.Read(ctx, p, minSlot)
}

// chainTime returns the chain's time, or zero if the node does not soon tell it.
// It serves what must also work offline.
func (b *Buyer) chainTime() time.Time {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	node, err := b.chain()
	if err != nil {
		return time.Time{}
	}
	clock, tellsTime := node.(Clock)
	if !tellsTime {
		return time.Time{}
	}
	genesis, err := node.Cluster(ctx)
	if err != nil || b.settings.Network.Confirm(genesis) != nil {
		return time.Time{}
	}
	now, _ := clock.Time(ctx)
	return now
}

// remedyFor says how the operator can supply what a pending payment needs.
func remedyFor(r payment.Result) string {
	switch r.Need {
	case payment.NeedHistory:
		return "name a node that keeps history in --rpc or --witness-rpc, and run `buyer resume`"
	case payment.NeedWitness:
		return "name the right node in --witness-rpc, and run `buyer resume`"
	case payment.NeedSigningNode:
		return "pass the same --rpc as when it was signed"
	default:
		return r.Remedy
	}
}
