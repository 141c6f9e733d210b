package payment

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/receipt"
)

// A Vetoer is a Courier whose rail leaves a mark on chain besides the balance,
// such as a seller's list of sales. Without it, the statement alone decides.
type Vetoer interface {
	// Veto names a fact in st.After that suggests that the payment has landed, and
	// that no line of st explains; else it returns nil. It is pure. A line that has
	// not been read explains nothing, and is read before a veto stands.
	Veto(s State, st Statement) error
}

// An inquiry reads the Evidence for one payment. It decides only what is worth
// reading: whatever it leaves out or gets no answer to, Judge counts as missing.
type inquiry struct {
	nodes      Nodes
	courier    Courier
	statements *Statements
	// used is the last listing that the inquiry has had from each node. It takes
	// none again, and none that is as old as since.
	used       map[Host]uint64
	since      uint64
	wrongHints map[Host]bool // the seller's signature is another transaction's
}

func newInquiry(nodes Nodes, courier Courier, statements *Statements, since uint64) *inquiry {
	return &inquiry{
		nodes: nodes, courier: courier, statements: statements, since: since,
		used: map[Host]uint64{}, wrongHints: map[Host]bool{},
	}
}

// gather asks our own node and, where that leaves a doubt which will not pass by
// itself, the witness. Without withHorizon it is a quick poll, which can find a
// landing but no expiry.
func (q *inquiry) gather(ctx context.Context, s State, withHorizon bool) Evidence {
	e := Evidence{Payment: s, Node: q.query(ctx, q.nodes.Own, s, withHorizon, true)}
	outlived := !e.Node.seen() && s.Signed.Outlived(e.Node.Horizon)
	lacksRecord := e.Node.seen() && e.Node.Lookup.Final && Judge(e).Gap != nil
	if q.nodes.Witness != nil && (outlived || lacksRecord) {
		mustProve := outlived && e.Node.rulesOut(s) != nil
		e.Witness = new(q.query(ctx, q.nodes.Witness, s, outlived, mustProve))
	}
	e.Now = time.Now()
	return e
}

// seekLanding asks both nodes about a payment for which no expiry would count.
func (q *inquiry) seekLanding(ctx context.Context, s State) Evidence {
	withHorizon := s.Signed.Sponsored() // it says how much of the statement is worth reading
	e := Evidence{Payment: s, Node: q.query(ctx, q.nodes.Own, s, withHorizon, false)}
	if q.nodes.Witness != nil && e.Node.Receipt == nil {
		e.Witness = new(q.query(ctx, q.nodes.Witness, s, withHorizon, false))
	}
	e.Now = time.Now()
	return e
}

// query asks one node. It reads the finalized height first, so that "not seen" is
// an answer from after the expiry. With mustProve it reads all that a proof needs.
func (q *inquiry) query(ctx context.Context, node Node, s State, withHorizon, mustProve bool) NodeReport {
	r := NodeReport{Host: node.Host()}
	genesis, err := node.Cluster(ctx)
	if err != nil {
		r.Trouble = err
		return r
	}
	r.Genesis = genesis
	if r.serves(s.Asked.Network) != nil {
		return r
	}
	if withHorizon {
		horizon, err := node.Horizon(ctx)
		if err == nil {
			r.Horizon = horizon
		}
		r.Trouble = err
	}
	q.find(ctx, node, s, &r, mustProve)
	if r.seen() && r.Lookup.Final {
		r.Trouble = q.readReceipt(ctx, node, s, &r)
	}
	return r
}

// find looks for the payment under the signature that it should have, and then in the statement.
func (q *inquiry) find(ctx context.Context, node Node, s State, r *NodeReport, mustProve bool) {
	if s.PublicSignature() == nil { // it has not left the process, and to ask would give it away
		r.Lookup = new(Lookup)
		return
	}
	if s.Signed.Sponsored() {
		r.Lookup, r.Transaction = q.followHint(ctx, node, s)
	} else {
		r.askStatus(ctx, node, s.Signed.Signature)
	}
	proving := mustProve && s.Signed.Outlived(r.Horizon)
	if !r.seen() && (proving || s.Signed.Sponsored()) {
		q.search(ctx, node, s, r)
	}
}

func (r *NodeReport) askStatus(ctx context.Context, node Node, signature solana.Signature) {
	status, err := node.Status(ctx, signature)
	if err != nil {
		r.Trouble = err
		return
	}
	r.Lookup = &Lookup{status, signature}
}

// followHint tries the signature that the seller gave. A hint that leads nowhere,
// for whatever reason, leaves the statement to decide.
func (q *inquiry) followHint(ctx context.Context, node Node, s State) (*Lookup, *receipt.Transaction) {
	hint := s.Reply.Signature
	if hint.IsZero() || q.wrongHints[node.Host()] {
		return nil, nil
	}
	status, err := node.Status(ctx, hint)
	if err != nil || !status.Seen {
		return nil, nil
	}
	if !status.Final {
		// Its bytes can be compared once it is final. Until then it is only a reason to wait.
		return &Lookup{receipt.Status{Seen: true, Slot: status.Slot}, hint}, nil
	}
	tx, err := node.Transaction(ctx, hint)
	if err != nil {
		return nil, nil
	}
	if !s.Signed.isIn(tx.Bytes) {
		q.wrongHints[node.Host()] = true
		return nil, nil
	}
	return &Lookup{status, hint}, &tx
}

// search reads the statement, and looks for the payment in it.
func (q *inquiry) search(ctx context.Context, node Node, s State, r *NodeReport) {
	vetoer, _ := q.courier.(Vetoer)
	read := q.statements.read(ctx, node, s, r.Horizon, vetoer, max(q.since, q.used[r.Host]))
	q.used[r.Host] = read.number
	r.Statement, r.Veto = &read.Statement, read.veto
	if read.err != nil {
		r.Trouble = read.err
	}
	line, found := read.find(*s.Signed)
	switch {
	case found:
		status := receipt.Status{Seen: true, Confirmed: true, Final: true, Slot: line.Slot, Error: line.Error}
		r.Lookup, r.Transaction = &Lookup{status, line.Signature}, line.Record
	case s.Signed.Sponsored() && read.err == nil:
		r.Lookup = &Lookup{Status: receipt.Status{NodeSlot: read.After.Slot}}
	}
}

// readReceipt makes the two chain reads of a receipt, side by side.
func (q *inquiry) readReceipt(ctx context.Context, node Node, s State, r *NodeReport) error {
	var (
		reads   sync.WaitGroup
		after   receipt.Read
		readErr error
	)
	reads.Go(func() { after, readErr = node.ReadFinal(ctx, *s.Pin, r.Lookup.Slot) })
	defer reads.Wait()
	if r.Transaction == nil || !s.Signed.Matches(r.Transaction.Bytes) {
		tx, err := node.Transaction(ctx, r.Lookup.Signature)
		if err != nil {
			return err
		}
		r.Transaction = &tx
	}
	reads.Wait()
	if readErr != nil {
		return readErr
	}
	made, err := q.courier.Reconcile(s, *r.Transaction, after)
	if err != nil {
		return err
	}
	r.Receipt = &made
	return nil
}

// Find asks a node whether it knows a signed payment, as a settlement would. The
// horizon is one that the node has just given.
func (all *Statements) Find(ctx context.Context, node Node, s State, horizon receipt.Horizon) (Lookup, error) {
	r := NodeReport{Host: node.Host(), Horizon: horizon}
	newInquiry(Nodes{Own: node}, nil, all, 0).find(ctx, node, s, &r, false)
	if r.Lookup == nil {
		return Lookup{}, r.missing(errors.New("the node gave no answer"))
	}
	return *r.Lookup, nil
}
