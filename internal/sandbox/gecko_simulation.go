package sandbox

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
)

// diagnose gives a failed run Gecko's class, and a cause where Gecko has one.
func diagnose(p program.Purchase, run ledger.Result) (class, diagnosis string) {
	const (
		insufficientFunds     = 1    // in the Token and System programs
		accountNotInitialized = 3012 // in Anchor
	)
	switch {
	case run.Err.Reason == ledger.AccountNotFound:
		return "other", fmt.Sprintf("the buyer %s holds no SOL for the fee", p.Buyer)
	case run.Err.Reason != ledger.Custom:
		return "other", ""
	case run.Err.Code == accountNotInitialized:
		return "account_error", fmt.Sprintf("the buyer %s may have no token account for %s", p.Buyer, p.Mint)
	case run.Err.Code == insufficientFunds:
		return "insufficient_funds", ""
	}
	return fmt.Sprintf("custom_program_error:%d", run.Err.Code), ""
}

// effects says what a clean run takes from the fee payer.
func effects(node target, run ledger.Result) geckoObject {
	const solDecimals = 9
	payer := run.Changes[0]
	spent := payer.Before.Lamports - payer.After.Lamports
	answer := geckoObject{
		"fee_payer": payer.Address, "programs": []string{program.LetMeBuy.String()}, "origin": "simulated",
		"compute_units": run.Units, "observed_slot": run.Slot, "network": node.Network,
		"sol_delta": geckoObject{"lamports": -int64(spent), "sol": "-" + pin.FormatAmount(spent, solDecimals), "account": payer.Address},
	}
	for _, change := range run.Changes {
		before, after := change.Before.Token, change.After.Token
		if before == nil || after == nil || after.Amount >= before.Amount {
			continue
		}
		out := before.Amount - after.Amount
		answer["tokens_out"] = []geckoObject{{
			"mint": before.Mint, "owner": before.Owner, "decimals": before.Decimals,
			"amount": padded(out, before.Decimals), "amount_raw": strconv.FormatUint(out, 10),
		}}
	}
	return answer
}

// padded writes an amount with every decimal place.
func padded(raw uint64, decimals uint8) string {
	digits := fmt.Sprintf("%0*d", int(decimals)+1, raw)
	point := len(digits) - int(decimals)
	return strings.TrimSuffix(digits[:point]+"."+digits[point:], ".")
}
