package buyer

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/rail/letmebuy/pricelock"
	"github.com/pinbuy/pinbuy/internal/solana/chain"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

const geckoPrefix = "gecko:"

func (r *run) prepare(ctx context.Context) (unsigned []byte, err error) {
	from := "built here, under the price lock"
	if r.record.Locked {
		unsigned, err = r.build(r.facts.LatestBlockhash)
	} else {
		from = "from Gecko, not yet trusted"
		unsigned, err = r.proposer.Prepare(ctx, *r.record.Pin)
	}
	if declined, ok := errors.AsType[*pin.Refusal](err); ok && strings.HasPrefix(string(declined.Field), geckoPrefix) {
		// A twin landed just before Gecko's own simulation. Its word costs no
		// more than asking again.
		if strings.Contains(declined.Note, "AlreadyProcessed") || strings.Contains(declined.Note, "already been processed") {
			return nil, journal.ErrDuplicate
		}
		return nil, r.explain(ctx, declined)
	} else if err != nil {
		return nil, outage(err)
	}
	r.step(StepPrepare, true, fmt.Sprintf("%d unsigned bytes %s", len(unsigned), from))
	return append([]byte{}, unsigned...), nil // never nil, which would skip the simulation
}

// build wraps the purchase in guards made from the latest balances.
func (r *run) build(blockhash solana.Hash) ([]byte, error) {
	balances := pricelock.Balances{TokenRaw: r.facts.Source.AmountRaw, Lamports: r.facts.Lamports}
	if !r.facts.Destination.Exists {
		balances.RentLamports = r.facts.AccountRent
	}
	return pricelock.Build(*r.record.Pin, balances, blockhash)
}

// explain looks for the reason behind a decline in our own read of the chain,
// because Gecko's seldom names the field or the amounts.
func (r *run) explain(ctx context.Context, declined *pin.Refusal) error {
	if facts, err := r.node.Facts(ctx, *r.record.Pin, nil); err == nil {
		if reasons := verify.Explain(*r.record.Pin, facts); len(reasons) > 0 {
			return mismatches{reasons, declined}
		}
	}
	return mismatches{[]pin.Refusal{*declined}, declined}
}

// check reads the chain and verifies the bytes against it. It looks again only
// for what passes by itself: a node that has not yet seen the blockhash, and
// guards built from balances that have since moved.
func (r *run) check(ctx context.Context, unsigned []byte) (verify.Checked, error) {
	const rebuilds = 2
	p, blockhash := *r.record.Pin, r.facts.LatestBlockhash
	terms := verify.Terms{Locked: r.record.Locked, MaxLamports: r.settings.MaxLamports, MaxFeeLamports: r.settings.MaxFeeLamports}
	for look := 1; ; look++ {
		var err error
		r.checkedAt = time.Now() // the price may be read at once, and the last answer come late
		if r.facts, err = r.node.Facts(ctx, p, unsigned); err != nil {
			return verify.Checked{}, outage(err)
		}
		checked, report := verify.Check(p, unsigned, r.facts, terms)
		r.record.Checks = report.Lines
		if len(report.Mismatches) == 0 {
			r.warnUnlocked()
			r.step(StepCheck, true, fmt.Sprintf("%d fields agree with the pin", len(report.Lines)))
			return checked, nil
		}
		first := report.Mismatches[0].Field
		// Behind one URL, the node that simulates may trail the one that knows the hash.
		unseen := first == pin.FieldBlockhash || first == pin.FieldSimulation && r.facts.SimulationError == "BlockhashNotFound"
		moved := terms.Locked && !unseen && (first == pin.FieldInstructions || first == pin.FieldSimulation)
		switch {
		case first == pin.FieldSimulation && strings.Contains(r.facts.SimulationError, "AlreadyProcessed"):
			return checked, journal.ErrDuplicate
		case moved && r.walletBusy():
			return checked, journal.ErrBusy
		case look <= rebuilds && moved:
			if unsigned, err = r.build(blockhash); err != nil {
				return checked, err
			}
		case unseen && look < r.blockhashLooks() && r.pause(ctx):
		default:
			return checked, mismatches{fields: report.Mismatches}
		}
	}
}

// blockhashLooks gives the node about 4 s to catch up with Gecko's. Gecko takes
// its blockhash at confirmed, which finalized can trail by 13 s more.
func (r *run) blockhashLooks() int {
	if chain.Commitment(r.settings.Commitment) == chain.Finalized {
		return 20
	}
	return 6
}

// warnUnlocked says when a merchant who re-prices could take real money far
// beyond the budget.
func (r *run) warnUnlocked() {
	const far = 3
	p, held := r.record.Pin, r.facts.Source.AmountRaw
	if p.Network == pin.Mainnet && !r.record.Locked && held/far > p.BudgetRaw {
		r.warn("the wallet holds %d against a budget of %d and these bytes have no price lock, so a merchant who re-prices could take it all; "+
			"use --preparer local, or keep less in the wallet", held, p.BudgetRaw)
	}
}
