package letmebuy

import (
	"context"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/solana/chain"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

// check reads the chain and verifies the bytes against it. It reads again only
// for what passes by itself: a node that has not yet seen the blockhash, and
// guards built from balances that have since moved.
func (p *Purchase) check(ctx context.Context, t *payment.Trace) (_ verify.Checked, err error) {
	const rebuilds = 2
	blockhash, wait := p.facts.LatestBlockhash, payment.Waiter{Poll: p.Poll}
	for reads := 1; ; reads++ {
		p.priceReadAt = time.Now() // the price may be read at once, and the last answer come late
		if p.facts, err = p.Chain.Facts(ctx, p.pin, p.unsigned); err != nil {
			return verify.Checked{}, payment.Outage(err)
		}
		checked, report := verify.Check(p.pin, p.unsigned, p.facts, p.Terms)
		checks := make([]payment.Check, len(report.Lines))
		for i, line := range report.Lines {
			checks[i] = payment.Check(line)
		}
		t.Compared(checks)
		if len(report.Mismatches) == 0 {
			if p.facts.NoHistory != nil {
				return verify.Checked{}, payment.Outage(p.facts.NoHistory)
			}
			p.warnUnlocked(t)
			t.Done("%d fields agree with the pin", len(report.Lines))
			return checked, nil
		}
		first := report.Mismatches[0].Field
		// Behind one URL, the node that simulates may trail the one that knows the hash.
		unseen := first == pin.FieldBlockhash || first == pin.FieldSimulation && p.facts.SimulationError == chain.BlockhashNotFound
		moved := p.Terms.Locked && !unseen && (first == pin.FieldInstructions || first == pin.FieldSimulation)
		switch {
		case first == pin.FieldSimulation && p.facts.SimulationError == chain.AlreadyProcessed:
			return checked, payment.ErrSameBytes
		case moved && reads <= rebuilds:
			if p.unsigned, err = p.build(blockhash); err != nil {
				return checked, err
			}
		case unseen && reads < p.blockhashReads() && wait.Pause(ctx):
		default:
			return checked, &payment.Stop{Kind: payment.Refused, Mismatches: report.Mismatches, BalancesMoved: moved}
		}
	}
}

// blockhashReads gives the node about 4 s to catch up with Gecko's. Gecko takes
// its blockhash at confirmed, which finalized can trail by 13 s more.
func (p *Purchase) blockhashReads() int {
	if p.ReadsFinalized {
		return 20
	}
	return 6
}

// warnUnlocked says when a merchant who re-prices could take real money far
// beyond the budget.
func (p *Purchase) warnUnlocked(t *payment.Trace) {
	const far = 3
	if held := p.facts.Source.AmountRaw; p.pin.Network == pin.Mainnet && !p.Terms.Locked && held/far > p.pin.BudgetRaw {
		t.Warn("the wallet holds %d against a budget of %d and these bytes have no price lock, so a merchant who re-prices could take it all; "+
			"use --preparer local, or keep less in the wallet", held, p.pin.BudgetRaw)
	}
}
