package verify_test

import (
	"encoding/base64"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

// prepared is a preparer's unsigned transaction for one espresso.
const prepared = `
AQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAABAAUKAzGIv02d
n1pwSuKrGoJWLlLID4Wl6t4j8VQhXmyHq44Fy3JbtADKVT2f4jP/GLwOGvDLMkDyNRhiJlPKmlh4T0uDFSq8k49FdFpbnD8MPKth
VUK1dxpudAnl1C1uoEvglGcUFvk6+Cq2+iHKtDnHnYqrZflk3ru3WPJMh8AKBR6/ZbuQxCUViliiZZpUp5B9QE6c3brYshrP2hRG
WpxsXQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAABt324ddloZPZy+FGzut5rBy0he1fWzeROoz1hX7/AKmMlyWPTiSJ
8bs9ECkUjg2DC1oTmdr/EIQEjnvY2+n4WZujoqH5qmMSSe9he9d1wqfnQJEtrOkWCGmXRggUJSSVzSeijTMGO83bO3oMPoKEusrg
S1qVOn3N6faxMH2tD9cBAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAEICQMABAkBAgYFBybBPuOIadTJFA0AAABkZXYz
cGFjay1jYWZlCAAAAEVzcHJlc3NvAA==`

func ExampleCheck() {
	address := solana.MustPublicKeyFromBase58
	wallet := address("DU2pWPxn1drBmu7ob2KtLPb8v52K4n4Mdgy5v7skzay")
	mint := address("Eoqdd43nFQ9HzGq8HjBRVLCV6aTqCFRiwHy1ZVQheYSi")

	// A program reads the menu and the facts from its own node.
	menu := pin.Menu{
		Store:     "dev3pack-cafe",
		Address:   address("AzJW94Hpu8wnNpQ9DyCvyann24tmdDKhfdKn9GxFYX5f"),
		Authority: address("Dt8quRFWgTMrrDgVa4GGFRJWksncskbs1tpYAQHkEPwJ"),
		PayMint:   mint, PayDecimals: 6,
		Products: []pin.Product{{Name: "Espresso", PriceRaw: 1_000_000, Decimals: 6, Mint: mint}},
	}
	facts := verify.Facts{
		Menu: menu, Lamports: solana.LAMPORTS_PER_SOL, BlockhashValid: true,
		Source:      verify.TokenAccount{Exists: true, Classic: true, Mint: mint, Owner: wallet, AmountRaw: 5_000_000},
		Destination: verify.TokenAccount{Exists: true, Classic: true, Mint: mint, Owner: menu.Authority},
	}
	p, err := pin.New(pin.Request{Ask: "one espresso", Network: pin.Devnet, Buyer: wallet, BudgetRaw: 2_000_000}, menu)
	if err != nil {
		fmt.Println(err)
		return
	}
	unsigned, _ := base64.StdEncoding.DecodeString(prepared)

	checked, report := verify.Check(p, unsigned, facts, verify.Terms{})
	_, err = checked.Message()
	fmt.Println("mismatches:", len(report.Mismatches), "| can be signed:", err == nil)

	// The same bytes do not pass for an order of two.
	p.Quantity = 2
	checked, report = verify.Check(p, unsigned, facts, verify.Terms{})
	_, err = checked.Message()
	fmt.Println(report.Mismatches[0].Error(), "| can be signed:", err == nil)
	// Output:
	// mismatches: 0 | can be signed: true
	// quantity: asked 2, found 1 | can be signed: false
}
