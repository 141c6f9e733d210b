package payment

import (
	"context"
	"errors"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// A Host names the machine behind a node's URL, and holds no secret.
type Host string

// Hosts that no URL names. Payments are stored with them, so they never change.
const (
	// Private runs inside this process. It has a chain of its own, although other
	// chains have the same genesis hash.
	Private Host = "this process"
	// UnnamedWitness is a program's own witness that names no host. Any other may take its place.
	UnnamedWitness Host = "the program's own Witness"
)

// A Node is a Solana node. An error means "no answer", never "not there".
type Node interface {
	Host() Host
	Cluster(ctx context.Context) (solana.Hash, error)
	Horizon(ctx context.Context) (receipt.Horizon, error)
	Status(ctx context.Context, signature solana.Signature) (receipt.Status, error)
	Transaction(ctx context.Context, signature solana.Signature) (receipt.Transaction, error)
	// ReadFinal returns a pin's accounts at a finalized slot, no older than minSlot.
	ReadFinal(ctx context.Context, p pin.Pin, minSlot uint64) (receipt.Read, error)
	// Signatures lists one page of the transactions that named an address, newest
	// first. A page shorter than its limit is the node's last.
	Signatures(ctx context.Context, address solana.PublicKey, page receipt.Page) ([]receipt.Mention, error)
}

// ErrNoListing is wrapped by the error of a node that will never list an account's
// transactions. If that is because a program's own node has no such method, the
// error also wraps errors.ErrUnsupported.
var ErrNoListing = errors.New("the node cannot list an account's transactions")

// Nodes are the sources of evidence.
type Nodes struct {
	Own     Node
	Witness Node // nil if there is none
	// OwnCannotList says that Own is a program's own node, with no method for listings.
	OwnCannotList bool
}

// nodes returns the sources of evidence. A witness on our own node's host would
// only repeat it, so it counts as none.
func (w *work) nodes() (Nodes, error) {
	nodes, err := w.Nodes()
	if err == nil && nodes.Witness != nil && nodes.Witness.Host() == nodes.Own.Host() {
		w.trace.Warn("the witness is ignored: it is on %s, as your node is", nodes.Own.Host())
		nodes.Witness = nil
	}
	return nodes, err
}
