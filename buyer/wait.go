package buyer

import (
	"context"
	"errors"

	"github.com/pinbuy/pinbuy/internal/payment/journal"
)

// errWalletHeld names no id, which may be another agent's and so private.
var errWalletHeld = outage(errors.New("another purchase from this wallet is still open, and the price lock takes one at a time; " +
	"settle or abandon it with `buyer resume`"))

// awaitBlockhash waits out a twin: another request with the same bytes, which
// the chain would run only once for both.
func (r *run) awaitBlockhash(ctx context.Context) error {
	r.note("another request has these very bytes; waiting for a new blockhash")
	if !r.pause(ctx) {
		return outage(errors.New("no new blockhash came, and another request has already signed these very bytes"))
	}
	return r.refresh(ctx)
}

// walletBusy reports whether our own purchases may have moved the balances.
func (r *run) walletBusy() bool {
	rivals, turn, err := r.journal.Rivals(r.record)
	return err == nil && (len(rivals) > 0 || turn != r.turn)
}

// awaitWallet waits until no purchase from this wallet can upset the price
// lock's exact balances. A rival whose process has died is settled here.
func (r *run) awaitWallet(ctx context.Context) error {
	for {
		rivals, turn, err := r.journal.Rivals(r.record)
		if err != nil {
			return err
		}
		if len(rivals) == 0 {
			r.turn = turn
			return r.refresh(ctx)
		}
		r.note("waiting for another purchase from this wallet: the price lock takes one at a time")
		if err := r.settleOrphan(ctx, rivals[0]); err != nil {
			return err
		}
		if !r.pause(ctx) {
			return errWalletHeld
		}
	}
}

func (r *run) settleOrphan(ctx context.Context, key journal.Key) error {
	release, err := r.journal.Claim(key)
	if release == nil {
		return err
	}
	defer release()
	rival, err := r.resumed(ctx, journal.Record{Key: key}, Progress{OnNote: r.req.OnNote}).carryOn(ctx)
	if err == nil && rival.Kind == Pending && !rival.Abandoned {
		return errWalletHeld // settling it is hopeless, or has used up the time
	}
	return err
}

// refresh reads new balances and a new blockhash for locally built bytes.
func (r *run) refresh(ctx context.Context) (err error) {
	if r.record.Locked {
		r.facts, err = r.node.Facts(ctx, *r.record.Pin, nil)
	}
	return outage(err)
}
