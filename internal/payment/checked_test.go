package payment_test

import (
	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

// factsFor is a chain on which a pin can be bought.
func factsFor(p pin.Pin) verify.Facts {
	return verify.Facts{
		Menu: pin.Menu{
			Store: p.Store, Address: p.StoreAddress, Authority: p.Authority, PayMint: p.Mint,
			Products: []pin.Product{{Name: p.Product, PriceRaw: p.PriceRaw, Mint: p.Mint}},
		},
		Source:   verify.TokenAccount{Exists: true, Classic: true, Mint: p.Mint, Owner: p.Buyer, AmountRaw: funds},
		Lamports: solana.LAMPORTS_PER_SOL, BlockhashValid: true,
	}
}

// checkedPurchase returns real bytes that have passed the real check, since the engine signs no others.
func checkedPurchase(p pin.Pin, blockhash solana.Hash) verify.Checked {
	purchase := program.Purchase{
		Store: p.Store, Product: p.Product, Table: p.Table, Buyer: p.Buyer, Authority: p.Authority, Mint: p.Mint,
	}
	unsigned := must(program.Unsigned(p.Buyer, blockhash, purchase.Instruction()))
	checked, report := verify.Check(p, unsigned, factsFor(p), verify.Terms{Guarded: true})
	if len(report.Mismatches) > 0 {
		panic(report.Mismatches[0].Error())
	}
	return checked
}

func checkedGuard(purchase verify.Checked, blockhash solana.Hash, memo payment.Memo) verify.Checked {
	unsigned := must(program.Unsigned(tea.Buyer, blockhash, program.Guard(tea, string(memo))...))
	return must(verify.CheckGuard(purchase, unsigned))
}

func checkedRevoke(blockhash solana.Hash) verify.Checked {
	facts := factsFor(tea)
	facts.LatestBlockhash = blockhash
	facts.Source.Delegated, facts.Source.Delegate, facts.Source.DelegatedRaw = true, tea.Buyer, price
	return must(verify.CheckRevoke(tea, must(program.Unsigned(tea.Buyer, blockhash, program.RevokeAllowance(tea))), facts))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
