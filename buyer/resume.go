package buyer

import (
	"context"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment"
)

// Resume settles every open purchase and returns how each now stands: it sends
// the same bytes again, finishes the receipt or proves expiry, and it closes
// unsigned attempts whose process is gone. It also writes any evidence file that
// is missing, and returns each abandoned purchase that has turned out to land.
//
// It signs nothing but the Revoke of a guard that is left over, and needs no key
// for anything else. Purchases of another network stay pending.
// onNote, which may be nil, is told what is being waited for, from several goroutines.
func (b *Buyer) Resume(ctx context.Context, onNote func(Note)) ([]Outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, b.config.Timeout)
	defer cancel()
	results, err := b.engine.Resume(ctx, onNote)
	if err != nil {
		return nil, err
	}
	outcomes := make([]Outcome, len(results))
	for i, result := range results {
		outcomes[i] = OutcomeOf(result)
	}
	return outcomes, nil
}

// Abandon gives up on a pending purchase that nothing can settle. Its id is
// retired and its amount counts as spent, because it may have been. An agent's
// purchase is named "agent/id".
func (b *Buyer) Abandon(id string) (Outcome, error) {
	state, err := b.latest(id)
	if err != nil {
		return Outcome{}, err
	}
	var chainTime time.Time
	if state.Phase() == payment.PhaseReleased && state.Asked.Network == b.settings.Network {
		chainTime = b.chainTime()
	}
	return outcomeOrError(b.engine.Abandon(context.Background(), state, chainTime))
}
