package store

import (
	"context"
	"errors"
	"time"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/rail"
	"github.com/pinbuy/pinbuy/pin"
)

// check reads the chain and verifies the bytes against it. It reads again only
// for what passes by itself: a node that has not yet seen the blockhash, and a
// price lock built from balances that have since moved.
func (p *Purchase) check(ctx context.Context, t *payment.Trace) (_ payment.Proposal, err error) {
	const rebuilds = 2
	blockhash, wait := p.facts.LatestBlockhash, payment.Waiter{Poll: p.Poll}
	for reads := 1; ; reads++ {
		p.priceReadAt = time.Now() // the price may be read at once, and the last answer come late
		p.facts, err = p.Chain.Facts(ctx, p.pin, p.unsigned)
		if err != nil {
			return payment.Proposal{}, payment.Outage(err)
		}
		proposal, verdict := rail.Check(t, p.pin, p.unsigned, p.facts, p.Terms)
		if verdict == nil && p.Terms.Guarded {
			proposal.Guard, verdict = p.guardFor(proposal.Checked)
		}
		refused, isRefused := errors.AsType[*payment.Stop](verdict)
		if !isRefused {
			return proposal, verdict
		}
		first, unseen := refused.Mismatches[0].Field, rail.BlockhashUnseen(refused, p.facts)
		balancesMoved := p.Terms.Locked && !unseen && (first == pin.FieldInstructions || first == pin.FieldSimulation)
		refused.Contended = refused.Contended || balancesMoved
		switch {
		case balancesMoved && reads <= rebuilds:
			p.unsigned, err = p.build(blockhash)
			if err != nil {
				return proposal, err
			}
		case unseen && !p.hasOutwaited && p.rateLimited():
			p.hasOutwaited = true
			return proposal, errOutwaited
		case unseen && reads < p.blockhashReads() && wait.Pause(ctx):
		default:
			return proposal, refused
		}
	}
}

// errOutwaited asks for new bytes, since waiting for the node may have used up their blockhash.
var errOutwaited = errors.New("the blockhash may have expired while the node limited our calls")

// A LimitedChain is a Chain that can say whether its node is limiting our calls.
// With any other, bytes whose blockhash is unknown are refused and not replaced.
type LimitedChain interface{ Objection() *chain.Error }

func (p *Purchase) rateLimited() bool {
	node, ok := p.Chain.(LimitedChain)
	return ok && node.Objection() != nil
}

// blockhashReads gives the node about 4 s to catch up with Gecko's. Gecko takes
// its blockhash at confirmed, which finalized can trail by 13 s more.
func (p *Purchase) blockhashReads() int {
	if p.ReadsFinalized {
		return 20
	}
	return 6
}
