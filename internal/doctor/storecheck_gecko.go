package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/gagliardetto/solana-go"
	"golang.org/x/sync/errgroup"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

// sideBySide is modest because Gecko's own node is a public one.
const sideBySide = 4

const lagRemedy = "Gecko is some seconds behind the chain, so check again in a minute; if it lasts, buy with --preparer local"

// list asks once for all the stores, under what their names begin with, and
// returns a function that waits for the answer.
func (c StoreChecker) list(ctx context.Context, subjects []*subject) func() (gecko.Listing, error) {
	var prefix string
	valid := slices.DeleteFunc(slices.Clone(subjects), func(s *subject) bool { return !program.ValidStoreName(s.Store) })
	for i, s := range valid {
		if i == 0 {
			prefix = s.Store
		}
		for !strings.HasPrefix(s.Store, prefix) {
			prefix = prefix[:len(prefix)-1]
		}
	}
	wait := sync.OnceValues(func() (gecko.Listing, error) { return c.Gecko.Stores(ctx, prefix) })
	go wait() //nolint:errcheck // whoever calls wait gets the error
	return wait
}

func (c StoreChecker) askGecko(ctx context.Context, open []*subject, listed func() (gecko.Listing, error)) {
	var (
		all  errgroup.Group
		mu   sync.Mutex
		done int
	)
	all.SetLimit(sideBySide)
	for _, s := range open {
		all.Go(func() error {
			listing, err := listed()
			if err == nil {
				err = c.checkListing(ctx, s, listing)
			}
			if err == nil {
				err = c.checkPurchase(ctx, s)
			}
			if err != nil {
				s.fail(CheckGecko, "the fault is not the store's; check again later, or check --gecko",
					"not tested against Gecko, which did not answer: %v", err)
			}
			mu.Lock()
			defer mu.Unlock()
			done++
			if c.Progress != nil {
				c.Progress(done, len(open))
			}
			return nil
		})
	}
	_ = all.Wait() // each store holds its own error
}

func (c StoreChecker) checkListing(ctx context.Context, s *subject, listing gecko.Listing) (err error) {
	listed, found := listing.Store(s.Store)
	if !found && listing.Truncated {
		if listing, err = c.Gecko.Stores(ctx, s.Store); err != nil {
			return err
		}
		listed, found = listing.Store(s.Store)
	}
	switch {
	case !found && listing.Truncated:
		s.skip(CheckListing, "a buyer who names the store is not affected",
			"Gecko's listing was not tested: it is cut short before this store")
	case !found:
		s.fail(CheckListing, lagRemedy, "Gecko does not list it")
	default:
		for _, difference := range listed.Differences(chain.MenuOf(*s.store, program.StoreAddress(s.Store))) {
			s.fail(CheckListing, lagRemedy, "%s", difference)
		}
	}
	return nil
}

// checkPurchase borrows a holder's address for unsigned bytes, and puts them to
// the buyer's own check. Nobody signs them, so the holder loses nothing.
func (c StoreChecker) checkPurchase(ctx context.Context, s *subject) error {
	if len(s.buyers) == 0 {
		return nil
	}
	p, product := c.pinFor(s, s.buyers[0]), text.Quote(s.cheapest.Name)
	unsigned, err := c.Gecko.Prepare(ctx, p)
	// The holder may have spent its tokens since the read, or have just sent these very bytes.
	if declined, ok := errors.AsType[*gecko.Declined](err); ok && declined.SimulationFailed() {
		if other := slices.IndexFunc(s.buyers, func(buyer solana.PublicKey) bool { return buyer != p.Buyer }); other >= 0 {
			p.Buyer = s.buyers[other]
		}
		unsigned, err = c.Gecko.Prepare(ctx, p)
	}
	if refusal, refused := errors.AsType[*pin.Refusal](err); refused {
		s.fail(CheckPurchase, lagRemedy, "Gecko gives no bytes for %s, with %s as the buyer: %s", product, p.Buyer,
			text.Cut(refusal.Error(), 300))
		return nil
	}
	if err != nil {
		return err
	}
	mismatches := verify.Inspect(p, unsigned, nil).Mismatches
	for _, m := range mismatches {
		s.fail(CheckPurchase, "sign nothing from this Gecko; check --gecko, and buy with --preparer local",
			"Gecko's bytes for %s are refused on %s", product, m.Error())
	}
	if len(mismatches) == 0 {
		s.Tested = s.cheapest.Name
	}
	return nil
}
