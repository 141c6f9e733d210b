package buyer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/proof/evidence"
)

// recentRecords bounds a look back through the journal for what has just happened.
const recentRecords = 200

// Resume settles every open purchase and returns how each now stands: it sends
// the same bytes again, finishes the receipt or proves expiry, and it closes
// unsigned attempts whose process is gone. It never signs and needs no key.
// Purchases of another network stay pending. onNote, which may be nil, is told
// what is being waited for, from several goroutines.
func (b *Buyer) Resume(ctx context.Context, onNote func(note string)) ([]Outcome, error) {
	const together = 16
	ctx, cancel := context.WithTimeout(ctx, b.config.Timeout)
	defer cancel()
	open, err := b.journal.Within(ctx).Open()
	if err != nil {
		return nil, err
	}
	outcomes := make([]Outcome, len(open))
	var work errgroup.Group
	looks := make(chan struct{}, together)
	for i, record := range open {
		var progress Progress
		if onNote != nil {
			progress.OnNote = func(note string) { onNote(record.Key.String() + ": " + note) }
		}
		work.Go(func() (err error) {
			r := b.resumed(ctx, record, progress)
			r.looks = looks
			outcomes[i], err = r.resume(ctx)
			return err
		})
	}
	if err := work.Wait(); err != nil {
		return nil, err
	}
	return outcomes, b.restoreFiles(ctx, onNote)
}

func (r *run) resume(ctx context.Context) (Outcome, error) {
	release, _, err := r.claim(ctx)
	if release == nil {
		return r.pending("another process holds this request"), err
	}
	defer release()
	return r.carryOn(ctx)
}

// carryOn takes a claimed request as far as it can go with no new signature.
func (r *run) carryOn(ctx context.Context) (_ Outcome, err error) {
	switch r.record, err = r.journal.Latest(r.record.Key); {
	case err != nil:
		return Outcome{}, err
	case r.record.End != nil:
		return r.outcome(), nil
	case r.record.Signed != nil:
		return r.settle(ctx, false), nil
	default:
		return r.end(stopped())
	}
}

// restoreFiles writes the files that a crash kept from following their record.
// Only recent records can have lost theirs that way.
func (b *Buyer) restoreFiles(ctx context.Context, onNote func(string)) error {
	recent := recentRecords
	return b.journal.Within(ctx).Each(func(r journal.Record) bool {
		if r.End != nil && r.End.Receipt != nil {
			if err := evidence.Write(b.settings.Home, r); err != nil && onNote != nil {
				onNote(fmt.Sprintf("%s: its evidence files are not written: %v", r.Key, err))
			}
		}
		recent--
		return recent > 0
	})
}

// Abandon gives up on a pending purchase that nothing can settle. Its id is
// retired and its amount counts as spent, because it may have been. An agent's
// purchase is named "agent/id".
func (b *Buyer) Abandon(id string) (Outcome, error) {
	record, err := b.latest(id)
	if err != nil {
		return Outcome{}, err
	}
	if record.End != nil || record.Signed == nil {
		return Outcome{}, fmt.Errorf("%s is not a signed purchase that is still open, so there is nothing to abandon", record.Key)
	}
	release, err := b.journal.Claim(record.Key)
	if release == nil {
		return Outcome{}, errors.Join(err, fmt.Errorf("another process is still settling %s; wait for it", record.Key))
	}
	defer release()
	amount, _ := record.Pin.TotalRaw()
	err = b.journal.Finish(&record, journal.End{
		Kind: string(Pending), At: time.Now(), Abandoned: true, SpentRaw: amount,
		Detail: "abandoned with no proof either way; its amount counts as spent",
	})
	return outcomeOf(record), err
}
