package cards

import (
	"context"
	"fmt"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/receipt"
)

// Replay runs a recording in the class's fixture format through the pipeline,
// on a sandbox seeded from it. It needs no key, network or settings. Evidence
// files go to the folder out, unless that is "". A file that cannot be replayed
// is a Result that does not match.
func Replay(ctx context.Context, path, out string) Result {
	var result Result
	r, err := loadRecording(path)
	if err == nil {
		result, err = replay(ctx, r, out)
	}
	if err != nil {
		result = newResult(Card{Ask: r.Ask}, receipt.Recorded)
		result.Got = "not replayed"
		result.findf("%s: %v", text.Quote(path), err)
	}
	result.Case = stem(path)
	return result
}

func replay(ctx context.Context, r recording, out string) (result Result, err error) {
	expected, err := text.DecodeJSONFile[Expected](r.Expected, false)
	if err != nil {
		return result, fmt.Errorf("its expected end: %w", err)
	}
	c := r.Context
	card, err := Card{
		Ask: r.Ask, Store: c.Store, Mint: c.PayMint, BudgetRaw: c.BudgetRaw, Fault: Fault(r.Card), Expected: expected,
	}.tidied()
	if err != nil {
		return result, err
	}
	if err := r.intact(); err != nil {
		return result, fmt.Errorf("it was altered after it was recorded: %w", err)
	}
	staged, key := r, (*wallet.Key)(nil)
	if c.Local && r.Signed != nil {
		staged, key = r.underNewKey()
	}
	err = staged.stage(key, func(config buyer.Config) error {
		config.Out = out
		before, err := takeSurvey(ctx, config, tillsOf([]Card{card}))
		if err != nil {
			return err
		}
		if result, err = (Runner{Config: config}).playOne(ctx, card, c.Table); err != nil {
			return err
		}
		if made := result.Outcome.Receipt; made != nil {
			if differs := staged.agrees(*made); differs != nil {
				result.findf("%v", differs)
			}
		}
		if pinned := result.Outcome.Pin; key != nil && pinned != nil {
			if differs := r.signedAsPinned(pinned.Pin); differs != nil {
				result.findf("%v", differs)
			}
		}
		if out == "" {
			result.Outcome.IntentPath, result.Outcome.RecordPath = nil, nil
		}
		after, err := takeSurvey(ctx, config, tillsOf([]Card{card}))
		result.concludeWith(losses(before, after, []Result{result}))
		return err
	})
	return result, err
}
