package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// ErrNoChain says that the home has no sandbox to ask, which is no outage.
var ErrNoChain = errors.New("it ran on a sandbox that this home does not hold")

// A Node is the part of a chain client that an audit uses. It cannot send.
type Node = payment.Node

// NodeOf returns a client as a Node.
func NodeOf(c *chain.Client) Node { return client{c} }

type client struct{ *chain.Client }

func (c client) Host() payment.Host { return payment.Host(c.Machine()) }

// A chainChecker compares signed attempts with one network's node.
type chainChecker struct {
	config.Settings
	dial func(context.Context) (Node, error)

	node       Node
	horizon    receipt.Horizon
	statements payment.Statements
	missed     bool  // the node has lacked a transaction
	outage     error // after the first outage, the node is asked nothing more
}

// errForgotten means that a transaction was not found, at a time that the node's history does not cover.
var errForgotten = errors.New("the node does not have that part of the chain")

// errAlive means that a transaction was not found, but may yet land.
var errAlive = errors.New("it has not landed, but it can until its blockhash expires; wait two minutes")

func (c *chainChecker) failed() bool { return c.outage != nil && !errors.Is(c.outage, ErrNoChain) }

// connect dials the node once, and returns the outage if there has been one.
func (c *chainChecker) connect(ctx context.Context) error {
	if c.node == nil && c.outage == nil {
		c.node, c.outage = c.dial(ctx)
		if c.outage == nil {
			c.horizon, c.outage = c.node.Horizon(ctx)
		}
	}
	return c.outage
}

// searchDebits runs the search, and returns why it is incomplete.
func (c *chainChecker) searchDebits(ctx context.Context, debits *debitSearch, result *Result) error {
	if err := c.connect(ctx); err != nil {
		return err
	}
	err := debits.run(ctx, c.node, c.horizon, result)
	if !errors.Is(err, errForgotten) {
		c.outage = err
	}
	return err
}

// check returns what the chain contradicts, or why the record could not be checked.
func (c *chainChecker) check(ctx context.Context, r payment.State) ([]Finding, *Gap) {
	network := r.Asked.Network
	switch {
	case r.Source == receipt.Recorded:
		return nil, &Gap{Reason: "it was replayed from a recording, and is on no chain", Command: "buyer replay FILE"}
	case r.End == nil:
		return nil, &Gap{Reason: "it is still pending", Command: c.NodeCommand(network, "resume")}
	case network != c.Network:
		return nil, &Gap{Reason: fmt.Sprintf("it ran on %s", network), Command: c.Command(network, "audit")}
	}
	err := c.connect(ctx)
	if err == nil {
		var findings []Finding
		if findings, err = c.compare(ctx, r); err == nil {
			return findings, nil
		}
		if errors.Is(err, errAlive) {
			return nil, &Gap{Reason: err.Error(), Command: c.NodeCommand(network, "audit")}
		}
		if !errors.Is(err, errForgotten) {
			c.outage = err
		}
	}
	return nil, &Gap{Reason: err.Error(), Command: c.Command(network, "audit") + " --rpc URL"}
}

func (c *chainChecker) compare(ctx context.Context, r payment.State) ([]Finding, error) {
	end, covered := r.End, c.horizon.FirstSlot <= r.Signed.Slot
	status, err := c.find(ctx, r)
	signature := status.Signature
	switch {
	case err != nil:
		return nil, err
	case end.Kind == payment.Failed && !status.Seen:
		return nil, errForgotten
	case end.Receipt == nil && end.Kind != payment.Failed:
		switch {
		case status.Seen && status.Error == "" && end.Abandoned:
			return finding(problemChain, "it was abandoned, but landed in slot %d as %s: it is paid, so do not buy it again; `%s` gives it its receipt",
				status.Slot, signature, c.NodeCommand(c.Network, "resume")), nil
		case status.Seen && status.Error == "":
			return finding(problemChain, "the journal says %s, but it landed in slot %d as %s: any retry paid a second time", end.Kind, status.Slot, signature), nil
		case status.Seen && !end.Abandoned:
			return finding(problemChain, "the journal says %s, but it failed in slot %d and paid a fee", end.Kind, status.Slot), nil
		case !status.Seen && end.Abandoned && c.horizon.Height <= r.Signed.LastValidHeight:
			return nil, errAlive
		case !status.Seen && (!covered || c.horizon.Height <= r.Signed.LastValidHeight || status.NodeSlot < c.horizon.Slot):
			// "Not found" counts only from a node whose history covers every block that the bytes could be in.
			return nil, errForgotten
		}
		return nil, nil
	}
	tx, err := c.transaction(ctx, signature)
	switch {
	case errors.Is(err, chain.ErrNoTransaction):
		// A sandbox that was reset reuses its slots, so "not found" proves nothing there.
		if end.Receipt == nil || !covered || c.horizon.Slot < end.Receipt.Slot || c.Network == pin.Sandbox {
			return nil, errForgotten
		}
		return finding(problemChain, "the node's history covers slot %d and has no transaction %s; ask a second node with --rpc", end.Receipt.Slot, signature), nil
	case err != nil:
		return nil, err
	case !r.Signed.Matches(tx.Bytes):
		return finding(problemChain, "transaction %s has other bytes than the journal's", signature), nil
	case end.Receipt == nil && tx.Error == "":
		return finding(problemChain, "the journal says failed, but it landed in slot %d as %s: any retry paid a second time", tx.Slot, signature), nil
	case tx.FeeLamports != end.FeeLamports && !sponsored(r):
		return finding(problemChain, "the fee was %d lamports, and the journal says %d", tx.FeeLamports, end.FeeLamports), nil
	case end.Receipt == nil:
		return nil, nil
	}
	return rederive(r, tx)
}

// find returns the signature under which a payment is on the chain. Unless the
// record has a receipt, it also asks the node what became of it.
func (c *chainChecker) find(ctx context.Context, r payment.State) (payment.Lookup, error) {
	if r.End.Receipt != nil {
		return payment.Lookup{Signature: r.End.Receipt.Signature}, nil
	}
	lookup, err := c.statements.Find(ctx, c.node, r, c.horizon)
	if r.Signed.Sponsored() && lookup.Seen && !lookup.Final { // so far only the seller says that it is this payment
		return lookup, errAlive
	}
	return lookup, err
}

// transaction reads a transaction. The client asks again and again for one that
// is absent, and a node that lacks one mostly lacks the older ones too; so from
// then on, one look at the status comes first.
func (c *chainChecker) transaction(ctx context.Context, signature solana.Signature) (receipt.Transaction, error) {
	if c.missed {
		status, err := c.node.Status(ctx, signature)
		if err != nil {
			return receipt.Transaction{}, err
		}
		if !status.Seen {
			return receipt.Transaction{}, chain.ErrNoTransaction
		}
	}
	tx, err := c.node.Transaction(ctx, signature)
	c.missed = errors.Is(err, chain.ErrNoTransaction)
	return tx, err
}

// rederive writes the receipt again and compares the figures. No node serves
// past balances, so the two reads are the journal's.
func rederive(r payment.State, tx receipt.Transaction) ([]Finding, error) {
	saved := *r.End.Receipt
	// Whether a change of owner spoils a receipt depends on the store's sales
	// of the day, which are not kept. There, the saved verdict may be stricter.
	after := saved.After
	after.Authority = r.Pin.Authority
	made, err := receipt.New(receipt.Purchase{Pin: *r.Pin, PinnedAt: r.At, Source: r.Source, Signed: r.Signed.Bytes}, r.Signed.Before, after, tx)
	if err != nil {
		return finding(problemChain, "the chain's record gives no receipt: %v", err), nil
	}
	made.Reconciled = made.Reconciled && (saved.Reconciled || saved.After.Authority == r.Pin.Authority)
	made.After, made.Findings, made.Notes, made.Version = saved.After, saved.Findings, saved.Notes, saved.Version

	want, madeErr := documentOf(made)
	got, savedErr := documentOf(saved)
	changed := slices.DeleteFunc(compare(want, got, receiptFields), func(d change) bool {
		return !(receiptFields + " items rail payee terms").has(d.path)
	})
	if err := errors.Join(madeErr, savedErr); err != nil || len(changed) == 0 {
		return nil, err
	}
	return finding(problemChain, "the journal's receipt is not the chain's: %s", changed), nil
}
