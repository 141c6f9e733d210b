package cards

import (
	"bytes"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
)

// isUpkeep reports whether a call sends a guard or a Revoke, or asks about one.
func (w *world) isUpkeep(c fault.Call) (is bool) {
	if c.Method == send {
		return !fault.Payments()(c)
	}
	for signature := range w.upkeep.Range {
		named, _ := signature.(solana.Signature)
		is = is || len(c.Params) > 0 && c.Method == status && bytes.Contains(c.Params[0], []byte(named.String()))
	}
	return is
}

// paymentSends returns the calls that sent a payment, and not a guard or a Revoke.
func (w *world) paymentSends() []fault.Call {
	return slices.DeleteFunc(w.calls.Calls(send), w.isUpkeep)
}

// compareGuards holds on every card: Gecko's bytes land only after a guard, a
// refusal sends none, and a purchase that has ended leaves no allowance behind.
func (w *world) compareGuards(r *Result) {
	o := r.Outcome
	landed, err := w.Transactions()
	w.must(err)
	var guards int
	var feeLamports uint64
	for _, tx := range landed {
		if tx.Changes[0].Address != w.buyer {
			continue
		}
		feeLamports += tx.Fee
		switch {
		case fault.IsRevoke(tx.Bytes):
		case fault.IsGuard(tx.Bytes):
			guards++
		case w.fetch == nil && !o.Locked && guards == 0:
			r.findf("the purchase %s landed before any guard", tx.Signature)
		}
	}
	if !o.Sent && !r.Expected.afterExpiry {
		same(r, "guards on chain", 0, guards)
	}
	if o.Guard != nil && o.Kind != buyer.Pending {
		same(r, "the fees", feeLamports, o.FeeLamports)
		account, err := w.Account(w.source)
		w.must(err)
		tokens, _ := program.DecodeTokenAccount(account.Data)
		same(r, "an allowance is left", false, tokens.Delegate != nil)
	}
}
