package ledger_test

import (
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

func TestAnAccountsHistoryExplainsItsBalance(t *testing.T) {
	w := open(t, ledger.Options{Manual: true})
	account := program.ATA(buyer.PublicKey(), program.ClassMint)
	w.do(buyer, espresso())
	for _, raw := range []uint64{startTokens, startTokens, 3} {
		ok(w.SetBalance(buyer.PublicKey(), program.ClassMint, raw))
	}
	history, head, err := w.History(account, ledger.Page{Limit: 10})
	ok(err)
	equal(t, "entries", len(history), 4)
	equal(t, "the first funding's slot", history[3].Landed.Slot, head.FirstSlot)
	equal(t, "sent", must(w.Count()), 1)
	balance, slot := w.tokens(buyer), head.Slot+1
	for _, entry := range history {
		tx := must(w.Transaction(entry.Landed.Signature))
		ok(must(solana.TransactionFromBytes(tx.Bytes)).VerifySignatures())
		equal(t, "older than the last", tx.Slot < slot, true)
		for _, change := range tx.Changes {
			if change.Address != account {
				continue
			}
			equal(t, "balance", change.After.Token.Amount, balance)
			balance, slot = 0, tx.Slot
			if change.Before.Token != nil {
				balance = change.Before.Token.Amount
			}
		}
	}
	equal(t, "opening balance", balance, 0)

	between, _, err := w.History(account, ledger.Page{Before: history[0].Landed.Signature, Until: history[3].Landed.Signature, Limit: 10})
	ok(err)
	equal(t, "between the first and the last", len(between), 2)
}
