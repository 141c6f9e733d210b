package buyer

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment"
)

// recentRecords is how many records' files Resume checks once it has ended a purchase.
const recentRecords = 100

// Resume is Settle, and then writes the evidence files that are missing, in a
// Timeout of its own. So that recovery takes no longer in a large home, a run that
// has ended a purchase checks only the newest 100 records. Any other checks all.
func (b *Buyer) Resume(ctx context.Context, onNote func(Note)) ([]Outcome, error) {
	outcomes, err := b.Settle(ctx, onNote)
	if err != nil {
		return nil, err
	}
	limit := math.MaxInt
	if slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Kind != Pending }) {
		limit = recentRecords
	}
	ctx, cancel := context.WithTimeout(ctx, b.config.Timeout)
	defer cancel()
	all, err := b.engine.RepairFiles(ctx, limit, onNote)
	if err == nil && !all && onNote != nil {
		const partly = "not every record's evidence files were checked; resume again to write any that are missing"
		onNote(Note{Kind: payment.NoteInfo, Text: partly})
	}
	return outcomes, err
}

// Settle settles every open purchase and returns how each now stands: it sends
// the same bytes again, finishes the receipt or proves expiry, and it closes
// unsigned attempts whose process is gone. It also returns each abandoned purchase
// that has turned out to land. It reads only those, however long the history.
//
// It signs no payment, and needs the key only to revoke a guard that is left over.
// Purchases of another network stay pending.
// onNote, which may be nil, is told what is being waited for, from several goroutines.
func (b *Buyer) Settle(ctx context.Context, onNote func(Note)) ([]Outcome, error) {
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
