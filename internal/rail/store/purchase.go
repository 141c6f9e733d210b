// Package store is the rail that buys from a store of the let_me_buy program.
// Its bytes come from Gecko, which is not trusted, and land under a guard; or they
// are built here under the price lock. Package verify checks either against the pin.
package store

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

// NoChannel is the warning about a store whose Telegram channel cannot work.
const NoChannel = "the store has no Telegram @channel, so nobody is told of an order"

// A Chain is what the rail asks of the buyer's own node.
type Chain interface {
	Cluster(ctx context.Context) (solana.Hash, error)
	Menu(ctx context.Context, store string, mint solana.PublicKey) (pin.Menu, error)
	Facts(ctx context.Context, p pin.Pin, unsigned []byte) (verify.Facts, error)
	Send(ctx context.Context, signed []byte) error
}

// A Purchase is the rail for one request.
type Purchase struct {
	Courier
	Order   payment.Order
	Request pin.Request // but for its budget
	// Budget returns the cap on the purchase, in a mint with these decimals.
	Budget func(decimals uint8) (uint64, error)
	// Terms.Locked has the bytes built here. Otherwise Preparer proposes them.
	Terms    verify.Terms
	Preparer Preparer
	// ReadsFinalized says that the node is read at finalized, which trails Gecko's blockhash.
	ReadsFinalized bool

	pin          pin.Pin
	facts        verify.Facts // the latest read
	unsigned     []byte       // the latest proposal
	proposals    int
	hasOutwaited bool   // see errOutwaited
	endSession   func() // nil if the Preparer has none
}

var _ payment.Rail = (*Purchase)(nil)

// Pin reads the menu and fixes the purchase. It also does, side by side, all the
// slow work that needs no transaction: a blockhash lives for about half a minute.
func (p *Purchase) Pin(ctx context.Context, t *payment.Trace, _ *pin.Pin) (_ pin.Pin, err error) {
	if ctx.Err() != nil { // the node is not to blame
		return pin.Pin{}, payment.Outage(errors.New("the node had not been asked yet"))
	}
	var (
		asked   = p.Order.Asked
		reads   sync.WaitGroup
		noFacts error
	)
	if session, ok := p.Preparer.(SessionPreparer); ok {
		session.Warm(ctx)
		p.endSession = sync.OnceFunc(session.Release)
		context.AfterFunc(ctx, p.endSession)
	}
	if p.Terms.Locked {
		reads.Go(func() {
			p.facts, noFacts = p.Chain.Facts(ctx, pin.Pin{Store: asked.Seller, Buyer: asked.Buyer, Mint: asked.Mint}, nil)
		})
	}
	menu, err := ReadMenu(ctx, p.Chain, asked.Network, asked.Seller, asked.Mint)
	reads.Wait()
	if err != nil {
		return pin.Pin{}, err
	}
	if noFacts != nil {
		return pin.Pin{}, payment.Outage(noFacts)
	}
	// With no authority yet, the merchant's token account could not be read. A
	// store that has sold has one, most likely, and the check will tell.
	p.facts.Destination.Exists = menu.TotalPurchases > 0
	if program.CheckChannel(menu.Channel) != nil && p.Order.Source.Live() {
		t.Tell(payment.Note{Kind: payment.NoteOrderWarning, Text: NoChannel})
	}
	t.Done("%s on %s: %d products, authority %s", menu.Store, p.Order.Source, len(menu.Products), menu.Authority)

	t.Begin(payment.StepPin)
	p.Request.BudgetRaw, err = p.Budget(menu.PayDecimals)
	if err != nil {
		return pin.Pin{}, err
	}
	return pin.New(p.Request, menu)
}

// ReadMenu reads a store. It judges the cluster first: on another cluster, any
// store is the wrong one.
func ReadMenu(ctx context.Context, node Chain, network pin.Network, store string, mint solana.PublicKey) (pin.Menu, error) {
	var (
		reads     sync.WaitGroup
		genesis   solana.Hash
		noGenesis error
	)
	reads.Go(func() { genesis, noGenesis = node.Cluster(ctx) })
	menu, err := node.Menu(ctx, store, mint)
	reads.Wait()
	if noGenesis != nil {
		return pin.Menu{}, payment.Outage(noGenesis)
	}
	if err := network.Confirm(genesis); err != nil {
		return pin.Menu{}, err
	}
	if err != nil {
		return pin.Menu{}, payment.Outage(err)
	}
	return menu, nil
}

// Propose gets the unsigned bytes and checks them.
func (p *Purchase) Propose(
	ctx context.Context, t *payment.Trace, pinned pin.Pin, memo payment.Memo,
) (_ payment.Proposal, err error) {
	p.pin, p.Terms.Memo = pinned, string(memo)
	p.proposals++
	if p.Terms.Locked && p.proposals > 1 {
		p.facts, err = p.Chain.Facts(ctx, pinned, nil)
		if err != nil {
			return payment.Proposal{}, payment.Outage(err)
		}
	}
	from := "built here, under the price lock"
	if p.Terms.Locked {
		p.unsigned, err = p.build(p.facts.LatestBlockhash)
	} else {
		from = "from Gecko, not yet trusted"
		p.unsigned, err = p.prepare(ctx, t)
	}
	if err != nil {
		return payment.Proposal{}, err
	}
	if p.endSession != nil && p.Relay == nil {
		p.endSession() // beside the node's calls, so that it costs no round trip
	}
	t.Done("%d unsigned bytes %s", len(p.unsigned), from)

	t.Begin(payment.StepCheck)
	proposal, err := p.check(ctx, t)
	if errors.Is(err, errOutwaited) {
		t.Note("waiting for new bytes: %v", err)
		t.Begin(payment.StepPrepare)
		return p.Propose(ctx, t, pinned, memo)
	}
	return proposal, err
}

// BlockhashValid asks whether the latest proposal could still land.
func (p *Purchase) BlockhashValid(ctx context.Context) (bool, error) {
	facts, err := p.Chain.Facts(ctx, p.pin, p.unsigned)
	return facts.BlockhashValid, err
}

// within reports whether the caller has at least this long left.
func within(ctx context.Context, d time.Duration) bool {
	deadline, has := ctx.Deadline()
	return !has || time.Until(deadline) > d
}
