package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/rail"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

// GeckoRefused ends an attempt that Gecko declined, where our own read cannot say why.
const GeckoRefused payment.Kind = "gecko-refused"

// declinePrefix starts the field of a refusal that is the preparer's own.
const declinePrefix = "gecko:"

// A Preparer proposes unsigned bytes, or declines with a *pin.Refusal.
type Preparer interface {
	Prepare(ctx context.Context, p pin.Pin) ([]byte, error)
}

// A SessionPreparer is a Preparer that can open its session while the menu is read,
// and end it once it is no longer needed. Any other is only asked to Prepare.
type SessionPreparer interface {
	Warm(ctx context.Context)
	Release()
}

// build puts the purchase under a price lock made from the latest balances.
func (p *Purchase) build(blockhash solana.Hash) ([]byte, error) {
	balances := program.LockBalances{
		TokenRaw: p.facts.Source.AmountRaw, Lamports: p.facts.Lamports, PriorityFee: p.Terms.PriorityFee,
	}
	if !p.facts.Destination.Exists {
		balances.RentLamports = p.facts.AccountRent
	}
	return program.BuildLocked(p.pin, program.NewLock(p.pin, balances, p.Terms.Memo), blockhash)
}

// prepare asks Gecko for bytes, and asks again where a decline will pass by itself.
func (p *Purchase) prepare(ctx context.Context, t *payment.Trace) ([]byte, error) {
	const mostProposals = 10
	// Gecko reads a store at finalized, so it learns of a new product after our node.
	// The sandbox's quick polls get the whole 20 s too, since it can play a slow chain.
	const catchUpPolls, longestCatchUp = 1400, 20 * time.Second
	patience := min(catchUpPolls*p.Poll, longestCatchUp)
	caughtUp := time.Now().Add(patience)
	for wait := (payment.Waiter{Poll: patience / 80}); ; {
		unsigned, err := p.Preparer.Prepare(ctx, p.pin)
		refusal, refused := errors.AsType[*pin.Refusal](err)
		if !refused || !strings.HasPrefix(string(refusal.Field), declinePrefix) {
			return append([]byte{}, unsigned...), payment.Outage(err) // never nil, which would skip the simulation
		}
		code := strings.TrimPrefix(string(refusal.Field), declinePrefix)
		stop := &payment.Stop{Kind: payment.Refused, Detail: refusal.Note, DeclineCode: code}
		declined, fromGecko := errors.AsType[*gecko.Declined](err)
		simulationFailed := fromGecko && declined.SimulationFailed()
		stop.Mismatches, stop.OnlyAGuard = p.explain(ctx, simulationFailed)
		// Gecko cannot simulate a dearer product while another purchase's guard
		// stands, and that guard may be gone by the time of our own read.
		stop.Contended = rail.Contended(stop.Mismatches) || len(stop.Mismatches) == 0 && simulationFailed
		switch {
		case len(stop.Mismatches) > 0:
			return nil, stop
		case fromGecko && declined.NeverRan() && p.proposals < mostProposals:
			// This is all that Gecko says when identical bytes have just landed.
			return nil, payment.ErrSameBytes
		case fromGecko && declined.Unlisted() && time.Now().Before(caughtUp) && within(ctx, 12*wait.Poll):
			t.Note("waiting for Gecko, which is behind: our node lists the product, and Gecko does not yet")
			if wait.Pause(ctx) {
				continue
			}
		}
		if fromGecko && declined.Unlisted() {
			t.Warn("Gecko is still behind our node; buy again later")
			refusal.Remedy = "--preparer local does not ask Gecko"
		}
		stop.Kind, stop.Mismatches = GeckoRefused, []pin.Refusal{*refusal}
		return nil, stop
	}
}

// explain finds the reasons behind a decline in our own read of the chain,
// because Gecko's seldom names the field or the amounts.
func (p *Purchase) explain(ctx context.Context, simulationFailed bool) (_ []pin.Refusal, onlyAGuard bool) {
	facts, err := p.Chain.Facts(ctx, p.pin, nil)
	if err != nil {
		return nil, false
	}
	explain := func(facts verify.Facts) []pin.Refusal { return verify.Explain(p.pin, facts, p.Terms) }
	reasons := explain(facts)
	if len(reasons) > 0 || !simulationFailed {
		rail.Advise(reasons, p.pin, facts, p.Terms)
		return reasons, rail.OnlyAGuard(reasons, facts, explain)
	}
	// Gecko takes the mint of the first product whose name matches in lower case.
	name, products := p.pin.Lines()[0].Product, facts.Menu.Products
	first := slices.IndexFunc(products, func(other pin.Product) bool { return strings.EqualFold(other.Name, name) })
	if first < 0 || products[first].Mint == p.pin.Mint {
		return nil, false
	}
	return []pin.Refusal{{
		Field: pin.FieldProduct, Asked: pin.Name(name), Found: pin.Name(products[first].Name), Where: pin.InGecko,
		Note: fmt.Sprintf("Gecko ignores letter case, so it takes %s for the earlier %s, which is priced in another token; "+
			"have the merchant rename one", text.Quote(name), text.Quote(products[first].Name)),
		Remedy: "--preparer local keeps to the exact name",
	}}, false
}
